/* lookup.c: see lookup.h. */
#include "core/store/lookup.h"

tsp_row_list tsp_table_rows_with(tsp_table *table, size_t column, tsp_cell cell, tsp_memory *memory,
                                 tsp_row_array *spare) {
  if (!table->row_count) return (tsp_row_list){0};
  const tsp_index *index = tsp_index_demand(table, column, table->row_count);
  if (index) return tsp_index_find(index, cell);
  spare->count = 0;
  for (tsp_row row = 0; row < table->row_count; row++)
    if (tsp_table_cell(table, column, row) == cell) *TSP_PUSH(memory, spare) = row;
  return (tsp_row_list){spare->items, spare->count};
}

void tsp_table_lineage(const tsp_table *table, size_t parent_column, tsp_row row,
                       tsp_memory *memory, tsp_row_array *out) {
  /* The count bounds a circle, which a damaged trace could hold. */
  for (out->count = 0; row != TSP_NO_ROW && out->count < table->row_count;) {
    *TSP_PUSH(memory, out) = row;
    row = tsp_table_follow(table, parent_column, row, table);
  }
}
