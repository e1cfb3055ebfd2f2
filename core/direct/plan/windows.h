/* windows.h: lead, lag, row_number, rank and dense_rank, whose results depend on no frame. Each is
 * worked out for all of a flow's rows, and becomes a map from a row to its result. */
#pragma once

#include "core/direct/plan/flow.h"

/* Defines the SELECT's windows in the flow's compiler, and gives the rows in the order of the
 * first, which is how SQLite gives them. See planner.h for failures. */
bool tsp_compile_windows(tsp_flow *flow, const tsp_bound *bound, tsp_rows *out);
