/* samples.h: reads the samples or slices that a user has chosen with SQL, and adds them to calls.
 *
 * The rows are summed as they come, a column at a time where the direct path knows the query. May
 * unwind (see memory.h). Threads: those of the catalog's session. */
#pragma once

#include "core/profile/calls.h"
#include "core/sql/catalog.h"

/* `choice` is a SELECT, or what may follow FROM. Its rows have `callsite_id` and optionally
 * `weight`, or else `slice_id` and `dur`. `side` is as for tsp_calls_add_samples(). */
tsp_status tsp_samples_read(tsp_catalog *catalog, tsp_str choice, tsp_calls *calls,
                            tsp_measure side, tsp_error *err);
