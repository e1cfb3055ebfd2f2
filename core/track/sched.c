#include "core/track/sched.h"

enum { IDLE_UTID = 0, OPEN = -1 };

typedef enum activity { UNSEEN, RUNNING, RUNNABLE, ASLEEP } activity;

/* A thread's open row of `thread_state`. */
typedef struct thread_now {
  int64_t since;
  tsp_row row;
  tsp_row sleep; /* Its last sleep, plus one, if it has not run since. */
  activity activity;
} thread_now;

/* A CPU's open row of `sched`. */
typedef struct cpu_now {
  tsp_sched_task task;
  int64_t since;
  tsp_row row;
} cpu_now;

struct tsp_sched {
  tsp_tracks *tracks;
  tsp_builder *runs, *states;
  tsp_memory *memory;
  tsp_strid running, runnable;
  TSP_ARRAY(thread_now) threads;
  TSP_ARRAY(cpu_now) cpus;
};

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_draft *draft = &trackers->draft;
  *(tsp_sched *)tracker = (tsp_sched){
      .tracks = &trackers->tracks,
      .runs = &draft->tables[TSP_TABLE_sched],
      .states = &draft->tables[TSP_TABLE_thread_state],
      .memory = draft->memory,
      .running = tsp_intern_text(&draft->scribe.strings, "Running"),
      .runnable = tsp_intern_text(&draft->scribe.strings, "R"),
  };
}

tsp_sched *tsp_sched_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {.size = sizeof(tsp_sched), .init = init};
  return tsp_tracker_of(trackers, &type);
}

static inline tsp_row add_state(tsp_builder *table, int64_t ts, int64_t dur, tsp_row utid,
                                tsp_strid state) {
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set_new(table, row, TSP_COL_thread_state_ts, ts);
  tsp_builder_set_new(table, row, TSP_COL_thread_state_dur, dur);
  tsp_builder_set_new(table, row, TSP_COL_thread_state_utid, utid);
  tsp_builder_set_new(table, row, TSP_COL_thread_state_state, tsp_string_cell(state));
  return row;
}

static inline tsp_row add_run(tsp_builder *table, int64_t ts, int64_t dur, uint32_t cpu,
                              tsp_sched_task task) {
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set_new(table, row, TSP_COL_sched_ts, ts);
  tsp_builder_set_new(table, row, TSP_COL_sched_dur, dur);
  tsp_builder_set_new(table, row, TSP_COL_sched_cpu, cpu);
  tsp_builder_set_new(table, row, TSP_COL_sched_utid, task.utid);
  tsp_builder_set_new(table, row, TSP_COL_sched_priority, task.priority);
  return row;
}

tsp_row tsp_sched_add_state(tsp_sched *sched, const tsp_thread_state *state) {
  tsp_builder *table = sched->states;
  tsp_row row = add_state(table, state->ts, state->dur, state->utid, state->state);
  tsp_builder_set(table, row, TSP_COL_thread_state_io_wait, state->io_wait);
  tsp_builder_set_string(table, row, TSP_COL_thread_state_blocked_function,
                         state->blocked_function);
  return row;
}

tsp_row tsp_sched_add_run(tsp_sched *sched, int64_t ts, int64_t dur, uint64_t cpu, tsp_row utid) {
  if (!tsp_cpu_of(sched->tracks, cpu)) return TSP_NO_ROW;
  return add_run(sched->runs, ts, dur, (uint32_t)cpu, (tsp_sched_task){.utid = utid});
}

static __attribute__((noinline)) void add_cpus(tsp_sched *sched, uint32_t last) {
  tsp_cpu_of(sched->tracks, last);
  while (sched->cpus.count <= last)
    *TSP_PUSH(sched->memory, &sched->cpus) = (cpu_now){.task.utid = TSP_NO_ROW, .row = TSP_NO_ROW};
}

static inline cpu_now *cpu_at(tsp_sched *sched, uint32_t cpu) {
  if (TSP_UNLIKELY(cpu >= sched->cpus.count)) add_cpus(sched, cpu);
  return &sched->cpus.items[cpu];
}

/* It moves when a newer thread is asked for. */
static inline thread_now *thread_at(tsp_sched *sched, tsp_row utid) {
  return TSP_LIKELY(utid < sched->threads.count) ? &sched->threads.items[utid]
                                                 : TSP_REACH(sched->memory, &sched->threads, utid);
}

static inline void close_state(tsp_sched *sched, const thread_now *thread, int64_t ts) {
  if (thread->activity != UNSEEN)
    tsp_builder_set(sched->states, thread->row, TSP_COL_thread_state_dur, ts - thread->since);
}

static inline void start_state(tsp_sched *sched, thread_now *thread, int64_t ts, tsp_row utid,
                               tsp_strid state, activity doing) {
  thread->since = ts;
  thread->row = add_state(sched->states, ts, OPEN, utid, state);
  thread->activity = doing;
  if (doing != RUNNABLE) thread->sleep = doing == ASLEEP ? thread->row + 1 : 0;
}

tsp_sched_task *tsp_sched_current(tsp_sched *sched, uint32_t cpu) {
  return &cpu_at(sched, cpu)->task;
}

void tsp_sched_end_run(tsp_sched *sched, int64_t ts, uint32_t cpu, tsp_strid end_state) {
  const cpu_now *now = cpu_at(sched, cpu);
  if (now->row == TSP_NO_ROW) return;
  tsp_builder_set(sched->runs, now->row, TSP_COL_sched_dur, ts - now->since);
  tsp_builder_set_string(sched->runs, now->row, TSP_COL_sched_end_state, end_state);
}

void tsp_sched_switch(tsp_sched *sched, int64_t ts, uint32_t cpu, tsp_row prev, tsp_strid end_state,
                      tsp_sched_task next) {
  *cpu_at(sched, cpu) = (cpu_now){next, ts, add_run(sched->runs, ts, OPEN, cpu, next)};
  if (prev != IDLE_UTID) {
    thread_now *thread = thread_at(sched, prev);
    /* If it was not running then events were lost, and when that state ended is not known. */
    if (thread->activity == RUNNING) close_state(sched, thread, ts);
    start_state(sched, thread, ts, prev, end_state,
                end_state == sched->runnable ? RUNNABLE : ASLEEP);
  }
  if (next.utid != IDLE_UTID) {
    thread_now *thread = thread_at(sched, next.utid);
    close_state(sched, thread, ts);
    start_state(sched, thread, ts, next.utid, sched->running, RUNNING);
    tsp_builder_set_new(sched->states, thread->row, TSP_COL_thread_state_cpu, cpu);
  }
}

void tsp_sched_wake(tsp_sched *sched, int64_t ts, tsp_row utid, tsp_row waker, tsp_cell in_irq) {
  const thread_now by = *thread_at(sched, waker);
  thread_now *thread = thread_at(sched, utid);
  if (utid == IDLE_UTID || thread->activity == RUNNING || thread->activity == RUNNABLE) return;
  close_state(sched, thread, ts);
  start_state(sched, thread, ts, utid, sched->runnable, RUNNABLE);
  tsp_builder_set_new(sched->states, thread->row, TSP_COL_thread_state_waker_utid, waker);
  tsp_builder_set_new(sched->states, thread->row, TSP_COL_thread_state_waker_id,
                      by.activity == RUNNING ? by.row : TSP_NULL);
  tsp_builder_set_new(sched->states, thread->row, TSP_COL_thread_state_irq_context, in_irq);
}

void tsp_sched_explain_sleep(tsp_sched *sched, tsp_row utid, bool io_wait, tsp_strid function) {
  tsp_row sleep = thread_at(sched, utid)->sleep;
  if (!sleep) return;
  tsp_builder_set(sched->states, sleep - 1, TSP_COL_thread_state_io_wait, io_wait);
  if (function)
    tsp_builder_set(sched->states, sleep - 1, TSP_COL_thread_state_blocked_function, function);
}
