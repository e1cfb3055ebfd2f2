/* processes.h: turns the system's pids and tids, which it reuses, into upids and utids, which are
 * rows of `process` and `thread`.
 *
 * Row 0 of both is the idle task. Pid 0 and tid 0 mean it only after tsp_processes_claim_idle(),
 * because formats other than the kernel's use 0 as an id like any other.
 *
 * Calls unwind when memory runs out (see memory.h), and move the structs. */
#pragma once

#include "core/track/draft.h"

/* A name replaces one whose source is no better. */
typedef enum tsp_thread_name_source {
  TSP_THREAD_NAME_GUESSED,
  TSP_THREAD_NAME_FTRACE,
  TSP_THREAD_NAME_PROCESS_TREE,
  TSP_THREAD_NAME_THREAD_TYPE,
  TSP_THREAD_NAME_DESCRIPTOR,
  TSP_THREAD_NAME_FIXED,
} tsp_thread_name_source;

typedef enum tsp_process_name_source {
  TSP_PROCESS_NAME_GUESSED,
  TSP_PROCESS_NAME_LABEL,
  TSP_PROCESS_NAME_DESCRIPTOR,
  TSP_PROCESS_NAME_RENDERER_LABEL,
  TSP_PROCESS_NAME_SYSTEM,
} tsp_process_name_source;

/* Importers may set the cells, here and in tsp_thread, directly; times by tsp_draft_trace_time().
 */
typedef struct tsp_process {
  int64_t pid;
  tsp_cell start_ts, end_ts, uid;
  tsp_row parent;
  tsp_strid name, cmdline;
  tsp_process_name_source name_source;
  bool replaced;      /* It has ended, or another process has its pid. */
  tsp_row next_child; /* See `first_child` in tsp_thread. */
  tsp_input_id input; /* The capture that first met it. */
  tsp_buffer args;
} tsp_process;

typedef struct tsp_thread {
  int64_t tid;
  tsp_cell start_ts, end_ts, is_main_thread;
  tsp_row upid;
  tsp_row older, newer; /* Among the threads that its tid may still mean. */
  tsp_strid name;
  tsp_thread_name_source name_source;
  bool listed;
  /* While its process is not known: the next in a ring of threads that share it, and a list of the
   * processes that it has forked. 0, the idle task's row, stands for none. */
  tsp_row sibling, first_child;
  tsp_input_id input;
  tsp_buffer args;
} tsp_thread;

enum { TSP_RECENT_THREADS = 4096 };

typedef struct tsp_processes {
  tsp_draft *draft;
  TSP_ARRAY(tsp_process) processes;
  TSP_ARRAY(tsp_thread) threads;
  /* Each to a row, plus one. */
  tsp_map by_pid;
  tsp_map by_tid; /* The newest of the tid's list. */
  tsp_map by_tid_and_upid;
  tsp_map namespace_depths; /* By pid. */
  tsp_map outer_ids;        /* From a pid and an id in its namespace to the tid outside. */
  /* What tids have lately meant, by their low bits. An entry holds only in the era that made it,
   * and a new era starts whenever a process goes. */
  struct tsp_recent_thread {
    int64_t tid;
    tsp_row utid;
    uint32_t era;
  } recent[TSP_RECENT_THREADS];
  uint32_t era;
} tsp_processes;

void tsp_processes_init(tsp_processes *tracker, tsp_draft *draft);
void tsp_processes_claim_idle(tsp_processes *tracker);
void tsp_processes_finish(tsp_processes *tracker);

static inline tsp_process *tsp_process_at(const tsp_processes *tracker, tsp_row upid) {
  return &tracker->processes.items[upid];
}

static inline tsp_thread *tsp_thread_at(const tsp_processes *tracker, tsp_row utid) {
  return &tracker->threads.items[utid];
}

/* The living process or thread with this id, or TSP_NO_ROW. */
tsp_row tsp_process_find(const tsp_processes *tracker, int64_t pid);
tsp_row tsp_thread_find(tsp_processes *tracker, int64_t tid);

/* The same, but made if there is none. A new process gets a main thread. */
tsp_row tsp_process_of(tsp_processes *tracker, int64_t pid);
tsp_row tsp_thread_look_up(tsp_processes *tracker, int64_t tid);
static inline tsp_row tsp_thread_of(tsp_processes *tracker, int64_t tid) {
  const struct tsp_recent_thread *recent = &tracker->recent[(uint64_t)tid % TSP_RECENT_THREADS];
  return TSP_LIKELY(recent->tid == tid && recent->era == tracker->era)
             ? recent->utid
             : tsp_thread_look_up(tracker, tid);
}

/* The thread `tid` of process `pid`. One whose process was not known joins this one; one that is
 * known to be in another process is a different thread. */
tsp_row tsp_thread_in(tsp_processes *tracker, int64_t pid, int64_t tid);

/* The id now means a new process (with a new main thread) or a new thread. `ts` may be NULL. */
tsp_row tsp_process_start(tsp_processes *tracker, tsp_cell ts, int64_t pid);
tsp_row tsp_thread_start(tsp_processes *tracker, tsp_cell ts, int64_t tid);

/* A new thread in the process of `creator`, whether that is known now or later. */
tsp_row tsp_thread_clone(tsp_processes *tracker, int64_t ts, int64_t tid, tsp_row creator);

/* The parent of a new process is that of `creator`, whether that is known now or later. */
void tsp_process_forked_by(tsp_processes *tracker, tsp_row upid, tsp_row creator);

/* The end of a main thread ends its process too. An unknown tid is ignored. */
void tsp_thread_end(tsp_processes *tracker, int64_t ts, int64_t tid);

/* Puts a thread that has no process into one, with those known to share it. */
void tsp_thread_join(tsp_processes *tracker, tsp_row utid, tsp_row upid);

/* Notes the id that a thread has `depth` pid namespaces down, counting from 1. Give all of its ids,
 * outermost first. A process's ids are its main thread's, and come before those of its other
 * threads: false if they have not. */
bool tsp_thread_inner_id(tsp_processes *tracker, uint32_t pid, uint32_t tid, uint32_t depth,
                         uint32_t id);

/* The tid of the thread that process `pid` knows as `id` in its namespace, or 0. */
static inline int64_t tsp_outer_id(const tsp_processes *tracker, uint32_t pid, uint32_t id) {
  uint64_t depth = tsp_map_get(&tracker->namespace_depths, pid, 0);
  return (int64_t)tsp_map_get(&tracker->outer_ids, pid, depth << 32 | id);
}

/* Name 0 is ignored. */
void tsp_process_name(tsp_processes *tracker, tsp_row upid, tsp_strid name,
                      tsp_process_name_source source);
static inline void tsp_thread_name(tsp_processes *tracker, tsp_row utid, tsp_strid name,
                                   tsp_thread_name_source source) {
  tsp_thread *thread = tsp_thread_at(tracker, utid);
  if (!name || source < thread->name_source) return;
  thread->name = name;
  thread->name_source = source;
}
