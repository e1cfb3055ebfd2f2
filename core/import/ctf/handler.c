/* An event's payload is its class, its CPU and its packed fields.
 *
 * A kernel event names its thread only if the session asked for that context. Otherwise it is the
 * one that the CPU last switched to or, before any switch, the one that the first switches from. */
#include "core/import/ctf/handler.h"

#include "core/base/take.h"
#include "core/import/ctf/stats.h"
#include "core/kernel/event_rows.h"
#include "core/kernel/scheduler/lttng_tasks.h"

enum { UNKNOWN = -1 };

typedef enum role { PLAIN, SWITCH, CALL_ENTRY, CALL_EXIT } role;

/* The fields that are read here. */
enum { TID, PID, INNER_TID, INNER_PID, NAME, PREV_TID, NEXT_TID, FIELD_COUNT };
static const char *const field_keys[FIELD_COUNT] = {
    "context.tid",      "context.pid", "context.vtid", "context.vpid",
    "context.procname", "prev_tid",    "next_tid",
};

struct tsp_ctf_class {
  size_t id;
  const tsp_ctf_trace *trace;
  tsp_strid name, known_as; /* The second is 0 if no module wants it. */
  role role;
  tsp_strid call;  /* The name of its slice. 0 in an exit from any call. */
  uint32_t shape;  /* The last that was met. */
  bool has_fields; /* Whether that has any of those read here. */
  tsp_strid keys[FIELD_COUNT];
};

typedef struct tsp_ctf_cpu {
  bool has_switch;
  int64_t first_switch_ts, tid;
} cpu_state;

static tsp_draft *draft_of(const tsp_ctf_handler *self) {
  return &self->import->trackers->draft;
}

/* Until LTTng 2.6, an entry was sys_NAME, and every exit was exit_syscall. */
static role role_of(tsp_str *name) {
  if (tsp_str_is(*name, "sched_switch")) return SWITCH;
  tsp_str call = *name;
  tsp_take(&call, TSP_STR("compat_"));
  role found = PLAIN;
  if (tsp_take(&call, TSP_STR("syscall_entry_")) || tsp_take(&call, TSP_STR("sys_")))
    found = CALL_ENTRY;
  else if (tsp_take(&call, TSP_STR("syscall_exit_")) || tsp_take(&call, TSP_STR("exit_syscall")))
    found = CALL_EXIT;
  if (found != PLAIN) *name = call;
  return found;
}

static tsp_strid own_name(tsp_interner *strings, tsp_str name) {
  tsp_strid own = tsp_intern_printf(strings, "lttng_%.*s", TSP_STR_ARGS(name));
  return tsp_kernel_handles(tsp_interned_text(strings, own)) ? own : 0;
}

/* LTTng puts the subsystem before a name that lacks it. */
static tsp_strid known_name(tsp_interner *strings, tsp_str name) {
  static const char *const subsystems[] = {"", "irq_", "timer_", "power_", "x86_irq_vectors_"};
  tsp_strid own = own_name(strings, name);
  if (own) return own;
  for (size_t i = 0; i < TSP_COUNT_OF(subsystems); i++) {
    tsp_str rest = name;
    if (tsp_take(&rest, tsp_str_of(subsystems[i])) && tsp_kernel_handles(rest))
      return tsp_intern(strings, rest);
  }
  return 0;
}

tsp_ctf_class *tsp_ctf_class_of(tsp_ctf_handler *handler, const tsp_ctf_trace *trace,
                                tsp_str name) {
  tsp_interner *strings = &draft_of(handler)->scribe.strings;
  tsp_strid id = tsp_intern(strings, name);
  tsp_ctf_class *made = tsp_map_get_pointer(&handler->classes_by_name, id, (uintptr_t)trace);
  if (made) return made;
  made = TSP_NEW(handler->import->memory, tsp_ctf_class);
  *made = (tsp_ctf_class){handler->classes.count, trace, .name = id};
  *TSP_PUSH(handler->import->memory, &handler->classes) = made;
  tsp_map_set_pointer(&handler->classes_by_name, id, (uintptr_t)trace, made);
  for (size_t i = 0; i < FIELD_COUNT; i++) made->keys[i] = tsp_intern_text(strings, field_keys[i]);
  if (!trace->is_kernel) return made;
  made->role = role_of(&name);
  if (made->role == CALL_ENTRY || (made->role == CALL_EXIT && name.size))
    made->call = tsp_intern_printf(strings, "sys_%.*s", TSP_STR_ARGS(name));
  if (made->role == CALL_ENTRY)
    made->known_as = own_name(strings, tsp_interned_text(strings, made->call));
  else if (made->role != CALL_EXIT)
    made->known_as = known_name(strings, name);
  return made;
}

/* A field that the event lacks is UNKNOWN. */
static void read_fields(const tsp_ctf_handler *self, tsp_ctf_class *event_class, tsp_str packed,
                        int64_t out[FIELD_COUNT]) {
  for (size_t i = 0; i < FIELD_COUNT; i++) out[i] = UNKNOWN;
  if (!packed.size) return;
  tsp_arg_reader reader = tsp_args_unpack(&draft_of(self)->trace->args, packed.data);
  if (reader.shape == event_class->shape && !event_class->has_fields) return;
  event_class->shape = reader.shape;
  event_class->has_fields = false;
  for (tsp_arg field; tsp_args_next(&reader, &field);) {
    for (size_t i = 0; i < FIELD_COUNT; i++) {
      if (field.name.key != event_class->keys[i] || (field.type == TSP_ARG_STRING) != (i == NAME))
        continue;
      out[i] = (uint32_t)field.value;
      event_class->has_fields = true;
    }
  }
}

void tsp_ctf_add_event(tsp_ctf_handler *handler, tsp_events *events, tsp_ctf_class *event_class,
                       int64_t ts, uint32_t cpu) {
  tsp_buffer *payload = tsp_event_start(events, handler->kind, ts, 0);
  tsp_buffer_varint(payload, event_class->id);
  tsp_buffer_varint(payload, cpu);
  size_t start = payload->size;
  tsp_arg_pack(&draft_of(handler)->scribe.args, payload);
  if (event_class->role != SWITCH) return;
  cpu_state *state = TSP_REACH(handler->import->memory, &handler->cpus, cpu);
  if (state->has_switch && state->first_switch_ts <= ts) return;
  int64_t fields[FIELD_COUNT];
  read_fields(handler, event_class, tsp_str_skip(tsp_buffer_str(payload), start), fields);
  *state = (cpu_state){true, ts, fields[PREV_TID]};
}

/* The tid of the event's thread, which learns its process and name from the contexts. An id in a
 * namespace means the running thread, if that is known to have it. */
static int64_t identify(tsp_ctf_handler *self, const tsp_ctf_trace *trace,
                        const int64_t fields[FIELD_COUNT], int64_t running) {
  tsp_processes *processes = &self->import->trackers->processes;
  int64_t tid = fields[TID];
  int64_t pid = fields[PID];
  int64_t inner_pid = fields[INNER_PID] == UNKNOWN && trace->pid ? trace->pid : fields[INNER_PID];
  int64_t inner_tid = fields[INNER_TID];
  if (tid == UNKNOWN && running != UNKNOWN &&
      (trace->is_kernel || inner_tid == UNKNOWN ||
       tsp_inner_tid_of(self->import->trackers, running) == inner_tid))
    tid = running;
  if (tid == UNKNOWN) tid = inner_tid == UNKNOWN ? inner_pid : inner_tid;
  if (tid == UNKNOWN) return tid;
  if (pid == UNKNOWN && (tid == inner_tid || tid == inner_pid)) pid = inner_pid;
  if (tid == 0 || (pid == UNKNOWN && fields[NAME] == UNKNOWN)) return tid;

  tsp_row utid = tsp_thread_of(processes, tid);
  tsp_row upid = tsp_thread_at(processes, utid)->upid;
  if (pid > 0 && (upid == TSP_NO_ROW || tsp_process_at(processes, upid)->pid != pid)) {
    utid = tsp_thread_in(processes, pid, tid);
    upid = tsp_thread_at(processes, utid)->upid;
  }
  tsp_strid name = fields[NAME] == UNKNOWN ? 0 : (tsp_strid)fields[NAME];
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_FTRACE);
  if (upid == TSP_NO_ROW || tsp_process_at(processes, upid)->name) return tid;
  if (!name && *trace->process_name)
    name = tsp_intern_text(&draft_of(self)->scribe.strings, trace->process_name);
  tsp_process_name(processes, upid, name, TSP_PROCESS_NAME_GUESSED);
  return tid;
}

static void count(const tsp_ctf_handler *self, const tsp_stat *stat, int64_t ts) {
  tsp_stats_at_time(&draft_of(self)->scribe.stats, stat, ts);
}

/* A thread is in one call at a time, so any event of calls ends the one that is open. Only the exit
 * that matches it has its result. */
static void handle_call(tsp_ctf_handler *self, const tsp_ctf_class *event_class,
                        tsp_kernel_event event, tsp_row utid) {
  tsp_strid *open = TSP_REACH(self->import->memory, &self->open_calls, utid);
  bool is_exit = event_class->role == CALL_EXIT;
  bool matches = is_exit && *open && (!event_class->call || event_class->call == *open);
  tsp_str args = event.args;
  if (*open) {
    if (!matches) count(self, &tsp_stat_ctf_syscall_without_exit, event.ts);
    event.name = self->call_exit;
    event.args = matches ? args : TSP_NO_ARGS;
    tsp_syscall_exit(self->syscalls, event.ts, utid, *open, event.args);
    tsp_kernel_dispatch(self->kernel, &event);
    *open = 0;
  }
  if (!is_exit && tsp_syscall_enter(self->syscalls, event.ts, utid, event_class->call, args))
    *open = event_class->call;
  if (is_exit && !matches) count(self, &tsp_stat_ctf_syscall_without_entry, event.ts);
}

static void handle_event(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_ctf_handler *self = context;
  const uint8_t *at = payload;
  tsp_ctf_class *event_class = self->classes.items[tsp_varint_take(&at)];
  uint32_t cpu = (uint32_t)tsp_varint_take(&at);
  tsp_str args = {(const char *)at, size - (size_t)(at - payload)};
  int64_t fields[FIELD_COUNT];
  read_fields(self, event_class, args, fields);
  int64_t running = UNKNOWN;
  if (cpu < self->cpus.count && cpu != TSP_CTF_NO_CPU && self->cpus.items[cpu].has_switch) {
    bool is_switch = event_class->role == SWITCH;
    running = is_switch ? fields[PREV_TID] : self->cpus.items[cpu].tid;
    if (is_switch) self->cpus.items[cpu].tid = fields[NEXT_TID];
  }
  int64_t tid = identify(self, event_class->trace, fields, running);

  tsp_trackers *trackers = self->import->trackers;
  tsp_row utid = tid == UNKNOWN ? 0 : tsp_thread_of(&trackers->processes, tid);
  tsp_cpu_of(&trackers->tracks, cpu);
  tsp_event_row row = {ts, event_class->name, tid == UNKNOWN ? TSP_NO_ROW : utid,
                       .cpu = (uint16_t)TSP_MIN(cpu, TSP_MOST_CPUS)};
  tsp_event_row_add(tsp_event_rows_of(trackers), row, args);

  bool is_call = event_class->role == CALL_ENTRY || event_class->role == CALL_EXIT;
  if (!is_call && !event_class->known_as) return;
  if (is_call && tid <= 0) {
    if (event_class->role == CALL_ENTRY) count(self, &tsp_stat_ctf_syscall_without_thread, ts);
    return;
  }
  tsp_kernel_event event = {trackers,        ts,          event_class->known_as, cpu,
                            TSP_MAX(tid, 0), .args = args};
  if (is_call) handle_call(self, event_class, event, utid);
  if (event_class->known_as) tsp_kernel_dispatch(self->kernel, &event);
}

tsp_ctf_handler *tsp_ctf_handler_new(const tsp_import *import) {
  tsp_ctf_handler *self = TSP_NEW(import->memory, tsp_ctf_handler);
  self->import = import;
  self->kernel = tsp_kernel_of(import->trackers);
  self->syscalls = tsp_syscalls_of(import->trackers);
  self->kind = tsp_sorter_add_handler(import->sorter, handle_event, self);
  self->call_exit = tsp_intern_text(&draft_of(self)->scribe.strings, "lttng_syscall_exit");
  self->classes_by_name.memory = import->memory;
  return self;
}
