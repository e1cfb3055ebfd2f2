/* flow.h: the FROM and WHERE of a SELECT, as a scan of one table with filters.
 *
 * Every other table is joined on a column whose values are unique, so a result row is known by its
 * row of the scanned table, and all that follows works on lists of those. See planner.h for
 * failures. */
#pragma once

#include "core/direct/plan/compile.h"
#include "core/sql/scan/scan.h"

typedef struct tsp_flow {
  tsp_compiler compiler;
  TSP_ARRAY(tsp_filter) scan_terms; /* What the scan tests by itself. */
  TSP_ARRAY(const tsp_node *) filters;
  tsp_scan scan; /* Started, and then only copied. */
} tsp_flow;

/* Every range must have its table. At most `wanted_rows` will be read. */
tsp_flow *tsp_flow_plan(tsp_planner *planner, const tsp_bound *bound, uint64_t wanted_rows,
                        tsp_memory *memory);

/* One for the session's own thread. */
tsp_evaluator tsp_flow_evaluator(const tsp_flow *flow);

/* One thread's way through the rows. */
typedef struct tsp_reader {
  const tsp_flow *flow;
  tsp_scan scan;
  tsp_evaluator evaluator; /* Is on the rows of the last batch. */
} tsp_reader;

tsp_reader *tsp_reader_new(const tsp_flow *flow, tsp_memory *memory);

/* Finds the next batch, which may be empty though the scan is not done. */
size_t tsp_reader_next(tsp_reader *reader);

/* What is given every batch. It may unwind. */
typedef void tsp_consumer(void *context, size_t worker, tsp_evaluator *batch);

size_t tsp_flow_workers(const tsp_flow *flow);

/* Reads all the rows on tsp_flow_workers() threads, each of which gets its batches in order. */
bool tsp_flow_run(tsp_flow *flow, tsp_consumer *consume, void *context);

/* For after an evaluator has been used: false if its results, or the statement, are void. */
bool tsp_flow_check(const tsp_flow *flow, const tsp_evaluator *evaluator);

typedef TSP_ARRAY(tsp_row) tsp_rows;

/* The first `limit` rows in that order, in the flow's scope. */
bool tsp_flow_sorted(tsp_flow *flow, const tsp_sort_terms *order, uint64_t limit, tsp_rows *out);
