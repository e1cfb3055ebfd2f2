#include "core/import/perf/tasks.h"

#include "core/track/sched.h"

enum { IDLE_UTID = 0, OPEN = -1, AHEAD_OF_SAMPLES = -1, SAME_FORK_NS = 1000000 };

typedef struct tsp_perf_run {
  tsp_perf_stretch stretch;
  tsp_row utid;
} run;

void tsp_perf_add_task_event(tsp_events *events, tsp_event_kind kind, int64_t ts,
                             const tsp_perf_task_event *event) {
  const uint64_t fields[] = {event->step,
                             event->pid,
                             event->tid,
                             event->parent_pid,
                             event->parent_tid,
                             event->name,
                             event->cpu == TSP_NULL ? 0 : (uint64_t)event->cpu + 1};
  tsp_buffer *payload = tsp_event_start(events, kind, ts, AHEAD_OF_SAMPLES);
  for (size_t i = 0; i < TSP_COUNT_OF(fields); i++) tsp_buffer_varint(payload, fields[i]);
}

static tsp_perf_task_event unpack(const uint8_t *payload) {
  uint32_t fields[7];
  for (size_t i = 0; i < TSP_COUNT_OF(fields); i++) fields[i] = (uint32_t)tsp_varint_take(&payload);
  return (tsp_perf_task_event){fields[0],
                               fields[1],
                               fields[2],
                               fields[3],
                               fields[4],
                               fields[5],
                               fields[6] ? (tsp_cell)fields[6] - 1 : TSP_NULL};
}

static void name_thread(tsp_processes *processes, tsp_row utid, tsp_strid name,
                        tsp_thread_name_source source) {
  tsp_thread_name(processes, utid, name, source);
  const tsp_thread *thread = tsp_thread_at(processes, utid);
  if (utid != IDLE_UTID && thread->is_main_thread == 1)
    tsp_process_name(processes, thread->upid, thread->name, TSP_PROCESS_NAME_SYSTEM);
}

/* Whether another capture of the same boot has just told of this fork. */
static bool has_just_started(tsp_trackers *trackers, int64_t ts, uint32_t tid) {
  tsp_row utid = tsp_thread_find(&trackers->processes, tid);
  if (utid == TSP_NO_ROW) return false;
  const tsp_thread *thread = tsp_thread_at(&trackers->processes, utid);
  return thread->start_ts != TSP_NULL && thread->end_ts == TSP_NULL &&
         tsp_saturated_difference(tsp_draft_trace_time(&trackers->draft, ts), thread->start_ts) <
             SAME_FORK_NS;
}

/* At time 0 it describes a thread that was there before the recording. */
static void fork_thread(tsp_perf_tasks *tasks, int64_t ts, const tsp_perf_task_event *event) {
  tsp_processes *processes = &tasks->trackers->processes;
  bool has_parent = event->parent_tid != UINT32_MAX && (event->parent_tid || ts);
  bool is_process = event->pid == event->tid && event->pid != event->parent_pid;
  tsp_row parent =
      has_parent ? tsp_perf_utid_of(tasks, event->parent_pid, event->parent_tid) : TSP_NO_ROW;
  if (event->tid == 0) return;
  bool is_new = ts && !has_just_started(tasks->trackers, ts, event->tid);
  if (is_new && is_process)
    tsp_process_start(processes, ts, event->pid);
  else if (is_new)
    tsp_thread_start(processes, ts, event->tid);
  tsp_row utid = tsp_perf_utid_of(tasks, event->pid, event->tid);
  if (!has_parent) return;
  if (is_process) tsp_process_forked_by(processes, tsp_thread_at(processes, utid)->upid, parent);
  if (!tsp_thread_at(processes, utid)->name)
    name_thread(processes, utid, tsp_thread_at(processes, parent)->name, TSP_THREAD_NAME_GUESSED);
}

static void close_stretch(tsp_perf_tasks *tasks, tsp_perf_stretch *stretch, tsp_table_id table,
                          size_t column, int64_t ts) {
  if (stretch->is_open)
    tsp_builder_set(&tasks->trackers->draft.tables[table], stretch->row, column,
                    ts - stretch->since);
  stretch->is_open = false;
}

void tsp_perf_end_off_cpu(tsp_perf_tasks *tasks, tsp_perf_thread *thread, int64_t ts) {
  close_stretch(tasks, &thread->off_cpu, TSP_TABLE_profile_sample, TSP_COL_profile_sample_weight,
                ts);
}

static tsp_row start_state(tsp_perf_tasks *tasks, int64_t ts, tsp_row utid, const char *state) {
  tsp_perf_stretch *stretch = &tsp_perf_thread_at(tasks, utid)->state;
  close_stretch(tasks, stretch, TSP_TABLE_thread_state, TSP_COL_thread_state_dur, ts);
  tsp_thread_state row = {ts, OPEN, utid,
                          tsp_intern_text(&tasks->trackers->draft.scribe.strings, state),
                          .io_wait = TSP_NULL};
  *stretch = (tsp_perf_stretch){true, tsp_sched_add_state(tsp_sched_of(tasks->trackers), &row), ts};
  return stretch->row;
}

static run *run_on(tsp_perf_tasks *tasks, tsp_cell cpu) {
  return cpu == TSP_NULL ? NULL : TSP_REACH(tasks->trackers->draft.memory, &tasks->runs, cpu);
}

/* A run whose end was not recorded stays open. */
static void switch_in(tsp_perf_tasks *tasks, int64_t ts, tsp_row utid, tsp_cell cpu) {
  tsp_builder *tables = tasks->trackers->draft.tables;
  tsp_perf_end_off_cpu(tasks, tsp_perf_thread_at(tasks, utid), ts);
  if (!tasks->fills_sched) return;
  if (utid != IDLE_UTID)
    tsp_builder_set(&tables[TSP_TABLE_thread_state], start_state(tasks, ts, utid, "Running"),
                    TSP_COL_thread_state_cpu, cpu);
  run *current = run_on(tasks, cpu);
  if (!current) return;
  tsp_row row = tsp_sched_add_run(tsp_sched_of(tasks->trackers), ts, OPEN, (uint64_t)cpu, utid);
  tsp_builder_set(&tables[TSP_TABLE_sched], row, TSP_COL_sched_priority, TSP_NULL);
  *current = (run){{true, row, ts}, utid};
}

static void switch_out(tsp_perf_tasks *tasks, int64_t ts, tsp_row utid, tsp_cell cpu,
                       const char *state) {
  tsp_draft *draft = &tasks->trackers->draft;
  if (!tasks->fills_sched) return;
  if (utid != IDLE_UTID) start_state(tasks, ts, utid, state);
  run *current = run_on(tasks, cpu);
  if (!current || !current->stretch.is_open || current->utid != utid) return;
  tsp_builder_set(&draft->tables[TSP_TABLE_sched], current->stretch.row, TSP_COL_sched_end_state,
                  tsp_intern_text(&draft->scribe.strings, state));
  close_stretch(tasks, &current->stretch, TSP_TABLE_sched, TSP_COL_sched_dur, ts);
}

/* The thread keeps its tid until a fork takes it, since it is still sampled on its way out. */
static void exit_thread(tsp_perf_tasks *tasks, int64_t ts, tsp_row utid, tsp_cell cpu) {
  tsp_processes *processes = &tasks->trackers->processes;
  tsp_thread *thread = tsp_thread_at(processes, utid);
  if (ts == 0 || utid == IDLE_UTID) return;
  thread->end_ts = tsp_draft_trace_time(&tasks->trackers->draft, ts);
  if (thread->is_main_thread == 1) tsp_process_at(processes, thread->upid)->end_ts = thread->end_ts;
  if (tsp_perf_thread_at(tasks, utid)->state.is_open) switch_out(tasks, ts, utid, cpu, "X");
}

void tsp_perf_handle_task_event(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  (void)size;
  tsp_perf_tasks *tasks = context;
  tsp_perf_task_event event = unpack(payload);
  if (event.tid == UINT32_MAX) return; /* A thread that has gone. */
  if (event.step == TSP_PERF_FORKED) {
    fork_thread(tasks, ts, &event);
    return;
  }
  tsp_row utid = tsp_perf_utid_of(tasks, event.pid, event.tid);
  switch (event.step) {
    case TSP_PERF_NAMED:
      name_thread(&tasks->trackers->processes, utid, event.name, TSP_THREAD_NAME_PROCESS_TREE);
      break;
    case TSP_PERF_EXITED: exit_thread(tasks, ts, utid, event.cpu); break;
    case TSP_PERF_SWITCHED_IN: switch_in(tasks, ts, utid, event.cpu); break;
    case TSP_PERF_SWITCHED_OUT: switch_out(tasks, ts, utid, event.cpu, "S"); break;
    case TSP_PERF_PREEMPTED: switch_out(tasks, ts, utid, event.cpu, "R+"); break;
    default: break;
  }
}
