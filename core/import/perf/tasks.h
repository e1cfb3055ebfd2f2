/* tasks.h: the records of what happens to threads, from events into `thread`, `process`, `sched`
 * and `thread_state`.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/import/perf/spaces.h"
#include "core/track/events.h"

typedef enum tsp_perf_task_step {
  TSP_PERF_SEEN,
  TSP_PERF_NAMED,
  TSP_PERF_FORKED,
  TSP_PERF_EXITED,
  TSP_PERF_SWITCHED_IN,
  TSP_PERF_SWITCHED_OUT,
  TSP_PERF_PREEMPTED,
} tsp_perf_task_step;

typedef struct tsp_perf_task_event {
  tsp_perf_task_step step;
  uint32_t pid, tid;
  uint32_t parent_pid, parent_tid; /* If FORKED. */
  tsp_strid name;                  /* If NAMED. */
  tsp_cell cpu;
} tsp_perf_task_event;

/* An open row of `sched`, `thread_state` or `profile_sample`. */
typedef struct tsp_perf_stretch {
  bool is_open;
  tsp_row row;
  int64_t since;
} tsp_perf_stretch;

typedef struct tsp_perf_thread {
  tsp_perf_space space;
  int64_t space_until; /* 0 when it is new. */
  tsp_perf_stretch state, off_cpu;
} tsp_perf_thread;

/* Start one as `{trackers}`. */
typedef struct tsp_perf_tasks {
  tsp_trackers *trackers;
  bool fills_sched; /* From switches. Otherwise a tracepoint does it. */
  TSP_ARRAY(tsp_perf_thread) threads;
  TSP_ARRAY(struct tsp_perf_run) runs; /* By CPU. */
} tsp_perf_tasks;

/* It goes ahead of the samples of its time. */
void tsp_perf_add_task_event(tsp_events *events, tsp_event_kind kind, int64_t ts,
                             const tsp_perf_task_event *event);

/* The handler of those events, whose context is a tsp_perf_tasks. */
void tsp_perf_handle_task_event(void *context, int64_t ts, const uint8_t *payload, size_t size);

static inline tsp_row tsp_perf_utid_of(tsp_perf_tasks *tasks, uint32_t pid, uint32_t tid) {
  tsp_processes *processes = &tasks->trackers->processes;
  tsp_row utid = tsp_thread_of(processes, tid);
  tsp_row upid = tsp_thread_at(processes, utid)->upid;
  return TSP_LIKELY(upid != TSP_NO_ROW && tsp_process_at(processes, upid)->pid == pid)
             ? utid
             : tsp_thread_in(processes, pid, tid);
}

/* It moves when a newer thread is asked for. */
static inline tsp_perf_thread *tsp_perf_thread_at(tsp_perf_tasks *tasks, tsp_row utid) {
  return TSP_REACH(tasks->trackers->draft.memory, &tasks->threads, utid);
}

/* The thread is seen to run again: that gives its sample of going off the CPU a weight. */
void tsp_perf_end_off_cpu(tsp_perf_tasks *tasks, tsp_perf_thread *thread, int64_t ts);
