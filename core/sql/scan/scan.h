/* scan.h: finds the rows of a table that pass a filter, a batch at a time, in the order of the
 * rows. Both the direct path and the virtual tables read through it.
 *
 *   tsp_scan_start(&scan, table, terms, term_count, false);
 *   while (!tsp_scan_done(&scan)) use(scan.rows, tsp_scan_next(&scan));
 *
 * Sorted columns narrow the range of rows, an index may replace the range with a list, block
 * summaries settle whole blocks, and only what is left is tested cell by cell.
 *
 * Start one as `{.memory = memory}`; it may be started again and again. Starting unwinds when
 * memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/sql/scan/predicate.h"
#include "core/store/table.h"

typedef struct tsp_filter {
  tsp_predicate predicate;
  bool settled; /* The scan's own note that it visits only rows that pass this term. */
} tsp_filter;

typedef struct tsp_scan {
  tsp_memory *memory;
  tsp_table *table;
  tsp_filter *terms;
  size_t term_count;
  bool backward;
  const tsp_row *list; /* The rows to visit, or NULL for a plain range. */
  size_t first, end;   /* What is left: rows, or positions in the list. */
  size_t batch_size;
  TSP_ARRAY(tsp_row) merged;
  tsp_row rows[TSP_BLOCK_ROWS];
} tsp_scan;

/* A row must pass all of the terms, which the scan borrows. */
void tsp_scan_start(tsp_scan *scan, tsp_table *table, tsp_filter *terms, size_t term_count,
                    bool backward);

static inline bool tsp_scan_done(const tsp_scan *scan) {
  return scan->first >= scan->end;
}

/* Examines at most a block's worth of rows, leaves those that pass in `rows`, and returns their
 * number, which may be 0 though more will follow. */
size_t tsp_scan_next(tsp_scan *scan);

/* Writes the cells of up to TSP_BLOCK_ROWS rows, which are in ascending order. */
void tsp_scan_gather(const tsp_column *column, const tsp_row *rows, size_t count, tsp_cell *out);
