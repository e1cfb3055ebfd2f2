/* tasks.c: the module for the births, names and ends of threads and processes. */
#include "core/kernel/module.h"
#include "core/track/sched.h"

static void on_new_task(void *state, const tsp_kernel_event *event) {
  (void)state;
  enum { TID, NAME, FLAGS };
  enum { SAME_PROCESS = 0x10000 }; /* The kernel's CLONE_THREAD. */
  tsp_processes *processes = &event->trackers->processes;
  int64_t tid = tsp_field_tid(event, TID);
  tsp_strid name = tsp_field_string(event, NAME);
  if (tid == 0) return; /* Each CPU's idle task is forked at boot, and all are one thread here. */
  tsp_row creator = TSP_NO_ROW;
  tsp_row utid = TSP_NO_ROW;
  if (tsp_field_integer(event, FLAGS) & SAME_PROCESS) {
    creator = tsp_event_utid(event);
    utid = tsp_thread_clone(processes, event->ts, tid, creator);
  } else {
    tsp_row upid = tsp_process_start(processes, event->ts, tid);
    creator = tsp_event_utid(event);
    utid = tsp_thread_of(processes, tid);
    tsp_process_name(processes, upid, name, TSP_PROCESS_NAME_SYSTEM);
    tsp_process_forked_by(processes, upid, creator);
  }
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_FTRACE);
  tsp_sched_wake(tsp_sched_of(event->trackers), event->ts, utid, creator, false);
}

static void on_rename(void *state, const tsp_kernel_event *event) {
  (void)state;
  enum { TID, NAME };
  tsp_processes *processes = &event->trackers->processes;
  /* Some kernels leave out the pid: the thread renames itself. */
  int64_t tid = tsp_field_exists(event, TID) ? tsp_field_tid(event, TID) : event->tid;
  tsp_row utid = tsp_thread_of(processes, tid);
  tsp_strid name = tsp_field_string(event, NAME);
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_FTRACE);
  tsp_row upid = tsp_thread_at(processes, utid)->upid;
  if (upid != TSP_NO_ROW && tsp_process_at(processes, upid)->pid == tid)
    tsp_process_name(processes, upid, name, TSP_PROCESS_NAME_SYSTEM);
}

static void on_free(void *state, const tsp_kernel_event *event) {
  (void)state;
  tsp_thread_end(&event->trackers->processes, event->ts, tsp_field_tid(event, 0));
}

static const tsp_kernel_handler handlers[] = {
    {"task_newtask", on_new_task, .fields = {"pid", "comm", "clone_flags"}},
    {"task_rename", on_rename, .fields = {"pid", "newcomm"}},
    {"sched_process_free", on_free, .fields = {"pid|tid"}},
    {0},
};

const tsp_kernel_module tsp_tasks_module = {.handlers = handlers};
