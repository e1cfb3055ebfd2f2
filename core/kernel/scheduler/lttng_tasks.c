#include "core/kernel/scheduler/lttng_tasks.h"

#include "core/kernel/module.h"
#include "core/track/sched.h"

enum { NAME_BYTES = 15 }; /* Of a thread, in the kernel. */

typedef struct lttng_tasks {
  tsp_map inner_tids;
} lttng_tasks;

static void init(void *state, tsp_trackers *trackers) {
  ((lttng_tasks *)state)->inner_tids.memory = trackers->draft.memory;
}

static const tsp_tracker_type type = {.size = sizeof(lttng_tasks), .init = init};

int64_t tsp_inner_tid_of(tsp_trackers *trackers, int64_t tid) {
  const lttng_tasks *self = tsp_tracker_of(trackers, &type);
  uint64_t inner = tsp_map_get(&self->inner_tids, (uint64_t)tid, 0);
  return inner ? (int64_t)inner : tid;
}

static void set_inner_tid(lttng_tasks *self, int64_t tid, int64_t inner) {
  tsp_map_set(&self->inner_tids, (uint64_t)tid, 0, inner == tid ? 0 : (uint64_t)inner);
}

static void name_task(tsp_processes *processes, tsp_row utid, tsp_strid name) {
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_FTRACE);
  const tsp_thread *thread = tsp_thread_at(processes, utid);
  if (thread->is_main_thread == 1)
    tsp_process_name(processes, thread->upid, name, TSP_PROCESS_NAME_SYSTEM);
}

/* Until LTTng 2.12 it comes once for each namespace of the thread, from the innermost out. */
static void on_state(void *state, const tsp_kernel_event *event) {
  enum { TID, PID, PARENT, NAME, INNER_TID };
  tsp_processes *processes = &event->trackers->processes;
  int64_t tid = tsp_field_tid(event, TID);
  if (tid == 0 || tsp_field_tid(event, PID) == 0) return;
  tsp_row utid = tsp_thread_in(processes, tsp_field_tid(event, PID), tid);
  name_task(processes, utid, tsp_field_string(event, NAME));
  if (tsp_field_exists(event, INNER_TID) && tsp_inner_tid_of(event->trackers, tid) == tid)
    set_inner_tid(state, tid, tsp_field_tid(event, INNER_TID));
  if (tsp_field_tid(event, PARENT) == 0 || tid != tsp_field_tid(event, PID)) return;
  tsp_row parent = tsp_process_of(processes, tsp_field_tid(event, PARENT));
  tsp_process_at(processes, tsp_thread_at(processes, utid)->upid)->parent = parent;
}

static void on_namespace(void *state, const tsp_kernel_event *event) {
  enum { TID, INNER_TID };
  int64_t tid = tsp_field_tid(event, TID);
  if (tsp_inner_tid_of(event->trackers, tid) == tid)
    set_inner_tid(state, tid, tsp_field_tid(event, INNER_TID));
}

/* Early versions give no pids, so whether the child is a process is not known. */
static void on_fork(void *state, const tsp_kernel_event *event) {
  enum { PARENT_TID, PARENT_PID, PARENT_NAME, TID, PID, NAME, INNER_TID };
  tsp_processes *processes = &event->trackers->processes;
  int64_t tid = tsp_field_tid(event, TID);
  int64_t parent_tid = tsp_field_tid(event, PARENT_TID);
  int64_t parent_pid = tsp_field_tid(event, PARENT_PID);
  if (tid == 0) return;
  tsp_row creator = parent_pid ? tsp_thread_in(processes, parent_pid, parent_tid)
                               : tsp_thread_of(processes, parent_tid);
  name_task(processes, creator, tsp_field_string(event, PARENT_NAME));
  if (!tsp_field_exists(event, PID))
    tsp_thread_start(processes, event->ts, tid);
  else if (tsp_field_tid(event, PID) != tid)
    tsp_thread_clone(processes, event->ts, tid, creator);
  else
    tsp_process_forked_by(processes, tsp_process_start(processes, event->ts, tid), creator);
  tsp_row utid = tsp_thread_of(processes, tid);
  name_task(processes, utid, tsp_field_string(event, NAME));
  set_inner_tid(state, tid, tsp_field_tid(event, INNER_TID));
  tsp_sched_wake(tsp_sched_of(event->trackers), event->ts, utid, creator, false);
}

/* Whichever thread runs a program becomes the main one. */
static void on_exec(void *state, const tsp_kernel_event *event) {
  (void)state;
  enum { TID, PATH };
  tsp_processes *processes = &event->trackers->processes;
  tsp_interner *strings = &event->trackers->draft.scribe.strings;
  int64_t tid = tsp_field_tid(event, TID);
  tsp_str name = tsp_field_text(event, PATH);
  if (tid == 0 || name.size == 0) return;
  const char *slash = memrchr(name.data, '/', name.size);
  if (slash) name = tsp_str_skip(name, (size_t)(slash + 1 - name.data));
  name.size = TSP_MIN(name.size, NAME_BYTES);
  tsp_row utid = tsp_thread_in(processes, tid, tid);
  name_task(processes, utid, tsp_intern(strings, name));
  tsp_process_at(processes, tsp_thread_at(processes, utid)->upid)->cmdline =
      tsp_field_string(event, PATH);
}

static const tsp_kernel_handler handlers[] = {
    {"lttng_statedump_process_state", on_state, .fields = {"tid", "pid", "ppid", "name", "vtid"}},
    {"lttng_statedump_process_pid_ns", on_namespace, .fields = {"tid", "vtid"}},
    {"lttng_sched_process_fork", on_fork,
     .fields = {"parent_tid", "parent_pid", "parent_comm", "child_tid", "child_pid", "child_comm",
                "vtids[0]|vtids[1]|vtids[2]|vtids[3]|vtids[4]"}},
    {"lttng_sched_process_exec", on_exec, .fields = {"tid", "filename"}},
    {0},
};

const tsp_kernel_module tsp_lttng_tasks_module = {handlers, .state = &type};
