/* sched.h: fills `sched`, which says who ran on each CPU, and `thread_state`.
 *
 * A call returns the row that it made, so that the importer can set further columns.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_sched tsp_sched;

typedef struct tsp_thread_state {
  int64_t ts, dur;
  tsp_row utid;
  tsp_strid state, blocked_function;
  tsp_cell io_wait;
} tsp_thread_state;

tsp_sched *tsp_sched_of(tsp_trackers *trackers);

/* A stretch of known length in one state. */
tsp_row tsp_sched_add_state(tsp_sched *sched, const tsp_thread_state *state);

/* A stretch of known length on a CPU. TSP_NO_ROW if `cpu` is not below TSP_MOST_CPUS. */
tsp_row tsp_sched_add_run(tsp_sched *sched, int64_t ts, int64_t dur, uint64_t cpu, tsp_row utid);
