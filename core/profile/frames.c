#include "core/profile/frames.h"

tsp_row_list tsp_frame_symbols(tsp_trace *trace, tsp_row frame, tsp_memory *memory,
                               tsp_row_array *spare) {
  tsp_cell set = tsp_table_cell(&trace->tables[TSP_TABLE_stack_profile_frame],
                                TSP_COL_stack_profile_frame_symbol_set_id, frame);
  if (set == TSP_NULL) return (tsp_row_list){0};
  return tsp_table_rows_with(&trace->tables[TSP_TABLE_stack_profile_symbol],
                             TSP_COL_stack_profile_symbol_symbol_set_id, set, memory, spare);
}

tsp_str tsp_frame_function_name(const tsp_trace *trace, tsp_row frame, tsp_row symbol,
                                tsp_demangled *room) {
  const tsp_table *frames = &trace->tables[TSP_TABLE_stack_profile_frame];
  tsp_str name = {0};
  if (symbol != TSP_NO_ROW)
    name = tsp_table_text(&trace->tables[TSP_TABLE_stack_profile_symbol],
                          TSP_COL_stack_profile_symbol_name, symbol);
  if (!name.size)
    name = tsp_table_text(frames, TSP_COL_stack_profile_frame_deobfuscated_name, frame);
  if (!name.size) name = tsp_table_text(frames, TSP_COL_stack_profile_frame_name, frame);
  return tsp_demangle(name.data, room) ? (tsp_str){room->text, room->size} : name;
}
