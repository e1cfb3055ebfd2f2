/* A payload is six varints, in the order of tsp_ftrace_text_add(), and then the packed fields. */
#include "core/import/ftrace_text/events.h"

#include "core/kernel/kernel.h"

enum { TYPE, TID, PID_PLUS_ONE, CPU, TASK, NAME, HEADER_COUNT };

typedef struct handler {
  tsp_trackers *trackers;
  tsp_kernel *kernel;      /* NULL until the first event. */
  tsp_strid recorded_name; /* Of the only event that Perfetto puts in `ftrace_event` for text. */
  bool records;
} handler;

tsp_buffer *tsp_ftrace_text_add(tsp_events *events, tsp_event_kind kind, int64_t ts,
                                const tsp_ftrace_text_event *event) {
  const uint64_t header[HEADER_COUNT] = {
      event->type, event->tid,  event->has_pid ? event->pid + 1ULL : 0,
      event->cpu,  event->task, event->name};
  tsp_buffer *payload = tsp_event_start(events, kind, ts, 0);
  uint8_t *at = tsp_buffer_reserve(payload, (size_t)HEADER_COUNT * TSP_VARINT_MAX);
  for (size_t i = 0; i < HEADER_COUNT; i++) at = tsp_varint_put(at, header[i]);
  tsp_buffer_commit(payload, at);
  return payload;
}

static void list_process(tsp_processes *processes, int64_t pid, int64_t parent_pid,
                         tsp_strid name) {
  tsp_row parent = tsp_process_of(processes, parent_pid);
  tsp_row upid = tsp_process_of(processes, pid);
  if (upid != parent) tsp_process_at(processes, upid)->parent = parent;
  tsp_process_name(processes, upid, name, TSP_PROCESS_NAME_SYSTEM);
}

static void handle(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  handler *self = context;
  if (TSP_UNLIKELY(!self->kernel)) self->kernel = tsp_kernel_of(self->trackers);
  const uint8_t *end = payload + size;
  uint64_t header[HEADER_COUNT];
  for (size_t i = 0; i < HEADER_COUNT; i++) header[i] = tsp_varint_take(&payload);
  int64_t tid = (int64_t)header[TID];
  int64_t pid = (int64_t)header[PID_PLUS_ONE] - 1;

  tsp_processes *processes = &self->trackers->processes;
  if (header[TYPE] == TSP_FTRACE_TEXT_LISTED_PROCESS) {
    list_process(processes, tid, pid, (tsp_strid)header[TASK]);
    return;
  }
  tsp_row utid = tsp_thread_of(processes, tid);
  tsp_row upid = tsp_thread_at(processes, utid)->upid;
  if (pid >= 0 && (upid == TSP_NO_ROW || tsp_process_at(processes, upid)->pid != pid))
    utid = tsp_thread_in(processes, pid, tid);
  tsp_thread_name(
      processes, utid, (tsp_strid)header[TASK],
      header[TYPE] == TSP_FTRACE_TEXT_EVENT ? TSP_THREAD_NAME_FTRACE : TSP_THREAD_NAME_GUESSED);
  if (!header[NAME]) return;

  tsp_kernel_event event = {.ts = ts,
                            .name = (tsp_strid)header[NAME],
                            .cpu = (uint32_t)header[CPU],
                            .tid = tid,
                            .args = {(const char *)payload, (size_t)(end - payload)}};
  if (self->records && event.name == self->recorded_name) tsp_kernel_record(self->kernel, &event);
  tsp_kernel_dispatch(self->kernel, &event);
}

tsp_event_kind tsp_ftrace_text_add_handler(const tsp_import *import) {
  handler *self = TSP_NEW(import->memory, handler);
  self->trackers = import->trackers;
  self->recorded_name = tsp_intern_text(&import->trackers->draft.scribe.strings, "sched_switch");
  self->records = !import->options->no_ftrace_raw;
  return tsp_sorter_add_handler(import->sorter, handle, self);
}
