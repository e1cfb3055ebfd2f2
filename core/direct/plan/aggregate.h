/* aggregate.h: groups a flow's rows and sums them up, on all cores. See planner.h for failures.
 *
 * Each group keeps one of its rows, from which its keys and any other columns are read afterwards.
 * Sums of integers are exact, and sums of reals nearly so, whichever thread gets which rows. */
#pragma once

#include "core/direct/plan/flow.h"

typedef enum tsp_accumulation {
  TSP_COUNT,
  TSP_COUNT_DISTINCT,
  TSP_SUM,
  TSP_TOTAL,
  TSP_MEAN,
  TSP_LEAST,
  TSP_GREATEST,
} tsp_accumulation;

typedef struct tsp_aggregate {
  tsp_accumulation accumulation;
  const tsp_node *node;    /* NULL to count every row. Rows where it is NULL are left out. */
  tsp_sort_terms distinct; /* What tells values apart. */
} tsp_aggregate;

typedef struct tsp_grouping {
  /* Given. */
  tsp_sort_terms keys;
  TSP_ARRAY(tsp_aggregate) aggregates;
  size_t chooser; /* The least or greatest whose row stands for a group, plus one. Else the first
                     does. */

  /* Found. */
  size_t count;
  tsp_row *rows;      /* TSP_NO_ROW for the one group of no rows. */
  tsp_cell **results; /* For each aggregate, by group. */
} tsp_grouping;

bool tsp_flow_group(tsp_flow *flow, tsp_grouping *grouping);

static inline tsp_type tsp_aggregate_type(const tsp_aggregate *aggregate) {
  if (aggregate->accumulation <= TSP_COUNT_DISTINCT) return TSP_INTEGER;
  bool is_real = aggregate->accumulation == TSP_TOTAL || aggregate->accumulation == TSP_MEAN;
  return is_real ? TSP_REAL : aggregate->node->type;
}
