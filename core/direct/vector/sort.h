/* sort.h: orders rows by the values of nodes, as SQLite would: NULL first, and text by its bytes.
 */
#pragma once

#include "core/direct/vector/evaluator.h"

typedef struct tsp_sort_term {
  const tsp_node *node; /* Of reals, one that gives no -0.0. */
  bool descending;
} tsp_sort_term;

typedef TSP_ARRAY(tsp_sort_term) tsp_sort_terms;

/* The positions of `rows` in sorted order, with ties in the order of the rows' numbers. The result
 * is in the evaluator's scope. The order is of no use if its pulse has said to stop.
 * Unwinds when memory runs out (see memory.h). */
uint32_t *tsp_sort_positions(tsp_evaluator *evaluator, const tsp_sort_terms *terms,
                             const tsp_row *rows, size_t count);

/* The same, but it moves the rows. */
void tsp_sort_rows(tsp_evaluator *evaluator, const tsp_sort_terms *terms, tsp_row *rows,
                   size_t count);
