/* frames.h: the functions that a frame of a finished trace stands for, and their names.
 *
 * A frame with symbols is one function for each, since some were inlined. Threads: any. */
#pragma once

#include "core/store/lookup.h"
#include "core/store/trace.h"
#include "core/symbols/demangle.h"

/* Its rows of stack_profile_symbol, innermost first. May use `spare`, and unwind (see memory.h). */
tsp_row_list tsp_frame_symbols(tsp_trace *trace, tsp_row frame, tsp_memory *memory,
                               tsp_row_array *spare);

/* The programmer's name for one of its symbols or, given TSP_NO_ROW, for the frame. Empty if it has
 * none. The text may lie in `room`. */
tsp_str tsp_frame_function_name(const tsp_trace *trace, tsp_row frame, tsp_row symbol,
                                tsp_demangled *room);

/* Its row of stack_profile_mapping, or TSP_NO_ROW. */
static inline tsp_row tsp_frame_mapping(const tsp_trace *trace, tsp_row frame) {
  return tsp_table_follow(&trace->tables[TSP_TABLE_stack_profile_frame],
                          TSP_COL_stack_profile_frame_mapping, frame,
                          &trace->tables[TSP_TABLE_stack_profile_mapping]);
}
