/* index.h: what is learnt about a table's columns on first use and then shared by every session:
 * the rows that hold each cell, and how many rows hold a typical one.
 *
 * Ownership: all of it lives in the scope of the table's heap. Nothing here unwinds.
 * Threads: any number, and none waits: while one builds an index, the others go on without it. */
#pragma once

#include "core/store/table.h"

typedef struct tsp_index tsp_index;

/* Rows in ascending order. Borrowed. */
typedef struct tsp_row_list {
  const tsp_row *rows;
  size_t count;
} tsp_row_list;

/* The column's index. NULL tells the caller to scan `scan_rows` rows instead: an index is built
 * only once such scans have cost about as much as building it would, and memory allows. */
const tsp_index *tsp_index_demand(tsp_table *table, size_t column, size_t scan_rows);

/* The rows that hold `cell`, which may be NULL. */
tsp_row_list tsp_index_find(const tsp_index *index, tsp_cell cell);

/* An estimate, at least 1, of how many rows share one of the column's values other than NULL. */
double tsp_index_rows_per_value(tsp_table *table, size_t column);

/* What rows are sorted by: a column's cells or, with `ranks`, the ranks of its strings. */
typedef struct tsp_sort_key {
  const tsp_column *column;
  bool descending;
  bool zeros_tie;  /* -0.0 equals 0.0. */
  uint32_t *ranks; /* By string id, and 0 for NULL. */
  uint32_t highest_rank;
} tsp_sort_key;

/* The stable sort that indexes are made with. `spare` has room for `count` rows. */
void tsp_index_sort_rows(const tsp_sort_key *key, tsp_row *rows, tsp_row *spare, size_t count);

void tsp_index_sort_cells(tsp_cell *cells, size_t count);
