/* select.h: runs a bound SELECT, in one of two ways. See planner.h for failures.
 *
 * One that only filters, joins, computes and sorts sends its rows. One that groups, or keeps the
 * first few rows, is reduced: its groups or rows go into an intermediate table, and a remainder in
 * SQL reads that. So SQLite does whatever comes after the large part, with all its functions. */
#pragma once

#include "core/direct/plan/flow.h"
#include "core/sql/table_maker.h"

/* If it gives up, and the planner's status is good, the sink has had no rows. */
bool tsp_select_send(tsp_planner *planner, tsp_bound *bound, tsp_sink *sink);

/* The remainder, which names no table but intermediate ones, and gives the same columns. */
const char *tsp_select_reduce(tsp_planner *planner, tsp_bound *bound);

/* Sends the rows of a remainder, if they are so many that SQLite should not be left to. */
bool tsp_remainder_send(tsp_planner *planner, const char *remainder, tsp_sink *sink);

/* Puts the SELECT's rows, or at least the first `most_rows`, into an intermediate table. */
bool tsp_select_store(tsp_planner *planner, tsp_bound *bound, uint64_t most_rows);

/* The rest is what those share. */

typedef struct tsp_limits {
  uint64_t offset, end; /* The rows of the result are from the one to the other. */
} tsp_limits;

/* Runs `work` on the SELECT's flow, in a scope that ends with it. */
typedef bool tsp_flow_work(tsp_flow *flow, tsp_bound *bound, tsp_limits limits, void *context);
bool tsp_select_with_flow(tsp_planner *planner, tsp_bound *bound, uint64_t most_rows,
                          tsp_flow_work *work, void *context);

bool tsp_compile_order(tsp_flow *flow, const tsp_bound *bound, tsp_sort_terms *out);

/* Cells as a sink takes them. `room` is for TSP_BLOCK_ROWS values, in case they are of several
 * types. */
tsp_vector tsp_vector_of(const tsp_graph *graph, tsp_variant variant, const tsp_cell *const *cells,
                         size_t count, tsp_value **room);

/* A maker of an intermediate table, whose columns are c0, c1 and so on. */
tsp_table_maker *tsp_intermediate_maker(tsp_planner *planner, size_t width);
