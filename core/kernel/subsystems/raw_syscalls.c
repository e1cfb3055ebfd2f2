/* raw_syscalls.c: the module for system calls that come as numbers. */
#include "core/kernel/module.h"
#include "core/kernel/syscalls.h"

enum { ARGUMENT_COUNT = 6 };

typedef struct raw_syscalls {
  tsp_syscalls *syscalls;
  tsp_arg_name arguments[ARGUMENT_COUNT], result;
} raw_syscalls;

static void init(void *state, tsp_trackers *trackers) {
  raw_syscalls *self = state;
  tsp_arg_writer *args = &trackers->draft.scribe.args;
  self->syscalls = tsp_syscalls_of(trackers);
  self->result = tsp_arg_named(args, "ret");
  for (size_t i = 0; i < ARGUMENT_COUNT; i++)
    self->arguments[i] = tsp_arg_element(args, tsp_arg_named(args, "args"), i);
}

static void on_enter(void *state, const tsp_kernel_event *event) {
  enum { NUMBER, ARGUMENTS };
  raw_syscalls *self = state;
  tsp_row utid = tsp_event_utid(event);
  tsp_strid name = tsp_syscall_name(self->syscalls, tsp_field_integer(event, NUMBER));
  if (!name) return;
  tsp_arg_writer *args = &event->trackers->draft.scribe.args;
  for (size_t i = 0; i < ARGUMENT_COUNT && tsp_field_exists(event, ARGUMENTS + i); i++)
    tsp_arg_add(args, self->arguments[i], TSP_ARG_UINT, tsp_field_integer(event, ARGUMENTS + i));
  tsp_syscall_enter(self->syscalls, event->ts, utid, name, tsp_arg_take(args));
}

static void on_exit_call(void *state, const tsp_kernel_event *event) {
  enum { NUMBER, RESULT };
  raw_syscalls *self = state;
  tsp_row utid = tsp_event_utid(event);
  tsp_strid name = tsp_syscall_name(self->syscalls, tsp_field_integer(event, NUMBER));
  if (!name) return;
  tsp_arg_writer *args = &event->trackers->draft.scribe.args;
  if (tsp_field_exists(event, RESULT))
    tsp_arg_add(args, self->result, TSP_ARG_INT, tsp_field_integer(event, RESULT));
  tsp_syscall_exit(self->syscalls, event->ts, utid, name, tsp_arg_take(args));
}

/* Runs before the module that makes the marker's slice. */
static void on_marker(void *state, const tsp_kernel_event *event) {
  tsp_syscall_cut_write(((raw_syscalls *)state)->syscalls, event->ts, event->tid);
}

static const tsp_kernel_handler handlers[] = {
    {"sys_enter", on_enter,
     .fields = {"id", "args[0]", "args[1]", "args[2]", "args[3]", "args[4]", "args[5]"}},
    {"sys_exit", on_exit_call, .fields = {"id", "ret"}},
    {"print", .handle = on_marker},
    {0},
};
static const tsp_tracker_type state = {.size = sizeof(raw_syscalls), .init = init};
static const tsp_stat *const stats[] = {&tsp_stat_truncated_sys_write_duration, NULL};

const tsp_kernel_module tsp_raw_syscalls_module = {handlers, &state, stats};
