/* sched.h: fills `sched`, which says who ran on each CPU, and `thread_state`.
 *
 * An importer gives either stretches of known length, and may set further columns of the rows that
 * it gets back, or the scheduler's events in time order. The idle task has runs but no states.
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

typedef struct tsp_sched_task {
  int64_t tid;
  tsp_row utid;
  int32_t priority;
} tsp_sched_task;

/* Who is on a CPU; the utid is TSP_NO_ROW until that is known. An importer that learns it from an
 * event that starts no run may set it. Here and below, `cpu` is below TSP_MOST_CPUS. */
tsp_sched_task *tsp_sched_current(tsp_sched *sched, uint32_t cpu);

/* Ends the CPU's run, if it has one. Comes before a switch, unless events were lost. */
void tsp_sched_end_run(tsp_sched *sched, int64_t ts, uint32_t cpu, tsp_strid end_state);

/* Leaves `prev` in `end_state`, and starts a run of `next`. */
void tsp_sched_switch(tsp_sched *sched, int64_t ts, uint32_t cpu, tsp_row prev, tsp_strid end_state,
                      tsp_sched_task next);

/* Makes a thread runnable, unless it is so already, or is running. */
void tsp_sched_wake(tsp_sched *sched, int64_t ts, tsp_row utid, tsp_row waker, tsp_cell in_irq);

/* Says why a thread slept, which it may do until it runs again. `function` may be 0. */
void tsp_sched_explain_sleep(tsp_sched *sched, tsp_row utid, bool io_wait, tsp_strid function);
