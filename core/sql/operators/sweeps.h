/* sweeps.h: the passes that the library makes over one set of intervals or of counter samples.
 *
 * Each takes a partition at a time, in order of time. A result has ts, dur, the values that are
 * listed below from column TSP_INTERSECT_ID on, and the partition's keys.
 *
 *   merge    What the intervals cover. Those at most `argument` apart are joined.
 *   count    At each start and end: how many are open.
 *   flatten  Each stretch that one is the innermost for: its id, and that of the outermost.
 *   cut      At each start and end, a row for each that is open or ends there: its id, the number
 *            of the moment, and whether it ends.
 *   hold     From each sample to the next, or to the time `argument`: its id, its value, the next
 *            value, and the change from the one before. */
#pragma once

#include "core/sql/operators/intersect.h"

/* In a set of samples, the column that holds their values. */
enum { TSP_SAMPLE_VALUE = TSP_INTERSECT_ID + 1 };

/* Fails for an unknown name, and when it is cancelled. May unwind (see memory.h). */
tsp_status tsp_sweep(tsp_str name, const tsp_intervals *set, int64_t argument, tsp_pulse *pulse,
                     tsp_rowset *out, tsp_error *err);
