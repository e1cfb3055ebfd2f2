/* lttng_tasks.h: the module for threads and processes as LTTng describes them.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/track/trackers.h"

/* The id that a thread has in its own pid namespace: `tid`, unless the trace has stated another. */
int64_t tsp_inner_tid_of(tsp_trackers *trackers, int64_t tid);
