/* switches.c: the module for threads that start running, stop, and are woken. */
#include "core/kernel/module.h"
#include "core/kernel/scheduler/task_state.h"
#include "core/track/sched.h"

static TSP_DEFINE_STAT(mismatched_sched_switch_tids, ERROR, ANALYSIS,
                       "Switches from another thread than the one that was running")

    typedef struct switches {
  tsp_sched *sched;
  tsp_task_states *states;
} switches;

static void init(void *state, tsp_trackers *trackers) {
  *(switches *)state = (switches){tsp_sched_of(trackers), tsp_task_states_of(trackers)};
}

static tsp_row named_thread(const tsp_kernel_event *event, size_t tid, size_t name) {
  tsp_processes *processes = &event->trackers->processes;
  tsp_row utid = tsp_thread_of(processes, tsp_field_tid(event, tid));
  tsp_thread_name(processes, utid, tsp_field_string(event, name), TSP_THREAD_NAME_FTRACE);
  return utid;
}

static void on_switch(void *state, const tsp_kernel_event *event) {
  enum { PREV_NAME, PREV_TID, PREV_STATE, NEXT_NAME, NEXT_TID, NEXT_PRIORITY };
  switches *self = state;
  int64_t ts = event->ts;
  if (event->cpu >= TSP_MOST_CPUS) return;
  tsp_sched_task next = {
      tsp_field_tid(event, NEXT_TID), named_thread(event, NEXT_TID, NEXT_NAME),
      (int32_t)((uint32_t)tsp_field_integer(event, NEXT_PRIORITY) + (uint32_t)event->variant)};
  tsp_row prev = named_thread(event, PREV_TID, PREV_NAME);
  tsp_strid end_state =
      tsp_field_string(event, PREV_STATE)
          ? tsp_task_state_of_letters(self->states, ts, tsp_field_text(event, PREV_STATE))
          : tsp_task_state_of_number(self->states, ts, tsp_field_integer(event, PREV_STATE));

  const tsp_sched_task *current = tsp_sched_current(self->sched, event->cpu);
  if (current->tid == tsp_field_tid(event, PREV_TID))
    tsp_sched_end_run(self->sched, ts, event->cpu, end_state);
  else if (current->utid != TSP_NO_ROW)
    tsp_stats_at_time(&event->trackers->draft.scribe.stats, &tsp_stat_mismatched_sched_switch_tids,
                      ts);
  tsp_sched_switch(self->sched, ts, event->cpu, prev, end_state, next);
}

static void on_waking(void *state, const tsp_kernel_event *event) {
  enum { NAME, TID };
  switches *self = state;
  tsp_row utid = named_thread(event, TID, NAME);
  tsp_sched_wake(self->sched, event->ts, utid, tsp_event_utid(event), TSP_NULL);
}

static void on_blocked_reason(void *state, const tsp_kernel_event *event) {
  enum { TID, IO_WAIT, FUNCTION };
  switches *self = state;
  tsp_sched_explain_sleep(
      self->sched, tsp_thread_of(&event->trackers->processes, tsp_field_tid(event, TID)),
      tsp_field_integer(event, IO_WAIT) != 0, tsp_field_string(event, FUNCTION));
}

/* sched_wakeup is left out, as in Perfetto: it may run on the CPU of the thread that wakes, so it
 * does not name the waker. LTTng often records it alone, and takes 100 off each priority. */
static const tsp_kernel_handler handlers[] = {
    {"sched_switch", on_switch,
     .fields = {"prev_comm", "prev_pid|prev_tid", "prev_state", "next_comm", "next_pid|next_tid",
                "next_prio"}},
    {"lttng_sched_switch",
     on_switch,
     {"prev_comm", "prev_tid", "prev_state", "next_comm", "next_tid", "next_prio"},
     .variant = 100},
    {"lttng_sched_wakeup", on_waking, .fields = {"comm", "tid"}},
    {"lttng_sched_wakeup_new", on_waking, .fields = {"comm", "tid"}},
    {"sched_waking", on_waking, .fields = {"comm", "pid|tid"}},
    {"sched_blocked_reason", on_blocked_reason, .fields = {"pid", "io_wait|iowait", "caller"}},
    {0},
};
static const tsp_tracker_type state = {.size = sizeof(switches), .init = init};
static const tsp_stat *const stats[] = {&tsp_stat_mismatched_sched_switch_tids,
                                        &tsp_stat_task_state_invalid, NULL};

const tsp_kernel_module tsp_switches_module = {handlers, &state, stats};
