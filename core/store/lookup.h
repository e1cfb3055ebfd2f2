/* lookup.h: reads a finished table a row at a time: its cells, its references and its parents. */
#pragma once

#include <inttypes.h>

#include "core/base/array.h"
#include "core/store/index.h"

typedef TSP_ARRAY(tsp_row) tsp_row_array;

static inline tsp_cell tsp_table_cell(const tsp_table *table, size_t column, tsp_row row) {
  return tsp_column_get(&table->columns[column], row);
}

/* Empty for NULL. */
static inline tsp_str tsp_table_text(const tsp_table *table, size_t column, tsp_row row) {
  return tsp_pool_text(table->strings, tsp_cell_string(tsp_table_cell(table, column, row)));
}

/* The row of `target` that a column points at, or TSP_NO_ROW. */
static inline tsp_row tsp_table_follow(const tsp_table *table, size_t column, tsp_row row,
                                       const tsp_table *target) {
  uint64_t id = (uint64_t)tsp_table_cell(table, column, row);
  return id < target->row_count ? (tsp_row)id : TSP_NO_ROW;
}

/* Checks an id that a user gave to a function. */
static inline tsp_status tsp_table_check_id(const tsp_table *table, int64_t id,
                                            const char *function, tsp_error *err) {
  if ((uint64_t)id < table->row_count) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "%s: no row with id %" PRId64 " in %s", function, id,
                  table->def->name);
}

/* The rows that hold a cell: from the column's index or, until it has one, scanned into `spare`.
 * This and the next may unwind (see memory.h). */
tsp_row_list tsp_table_rows_with(tsp_table *table, size_t column, tsp_cell cell, tsp_memory *memory,
                                 tsp_row_array *spare);

/* Sets `out` to a row, its parent, and so on up to the root. */
void tsp_table_lineage(const tsp_table *table, size_t parent_column, tsp_row row,
                       tsp_memory *memory, tsp_row_array *out);
