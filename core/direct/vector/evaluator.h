/* evaluator.h: works out nodes for a batch of rows, each when it is first asked for.
 *
 * Start one as `{graph, pulse, memory}`. Calls unwind when memory runs out (see memory.h).
 * Threads: each has its own. */
#pragma once

#include "core/direct/vector/nodes.h"
#include "core/sql/pulse.h"

typedef struct tsp_evaluator {
  const tsp_graph *graph;
  tsp_pulse *pulse; /* Of its thread. */
  tsp_memory *memory;
  bool failed; /* Its cells are wrong: one could not hold its value, or the pulse said to stop. */

  const tsp_row *rows;
  size_t count;
  bool ascending;
  uint64_t batch;
  TSP_ARRAY(struct tsp_node_vector) vectors;
} tsp_evaluator;

/* Borrows up to TSP_BLOCK_ROWS rows. It is quicker if they are known to be in ascending order. */
static inline void tsp_evaluator_start(tsp_evaluator *self, const tsp_row *rows, size_t count,
                                       bool ascending) {
  self->rows = rows;
  self->count = count;
  self->ascending = ascending;
  self->batch++;
}

/* A cell for each row. They last until the next batch starts. */
const tsp_cell *tsp_evaluate(tsp_evaluator *self, const tsp_node *node);

/* Of a test's cell. */
static inline bool tsp_is_true(tsp_cell cell) {
  return (uint64_t)cell << 1 != 0;
}
