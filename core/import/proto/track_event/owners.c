/* owners.c: makes and names the threads and processes that descriptors describe, in time order. */
#include "core/import/proto/track_event/chrome_names.h"
#include "core/import/proto/track_event/fields.h"
#include "core/import/proto/track_event/layout.h"

enum { CHROME_TYPE = 1 };

/* `chrome` is Chrome's addition to the descriptor, here and below; it may have no fields. */
static void add_thread(tsp_trackers *trackers, const tsp_message *thread,
                       const tsp_message *chrome) {
  enum { NAME = 5 };
  tsp_processes *processes = &trackers->processes;
  tsp_interner *strings = &trackers->draft.scribe.strings;
  int64_t pid = tsp_get_int32(thread, TSP_OWNER_PID), tid = tsp_get_int(thread, TSP_OWNER_TID);
  if (tsp_get_uint(chrome, TSP_CHROME_THREAD_SANDBOXED)) tid = tsp_sandboxed_tid(pid, tid);
  tsp_row utid = tsp_thread_in(processes, pid, tid);
  const char *type_name = tsp_chrome_thread_name(tsp_get_uint(thread, TSP_OWNER_CHROME_TYPE));
  tsp_strid name = tsp_get_bytes(thread, NAME).size ? tsp_get_string(strings, thread, NAME)
                                                    : tsp_intern_text(strings, type_name);
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_DESCRIPTOR);
  type_name = tsp_chrome_thread_name(tsp_get_uint(chrome, CHROME_TYPE));
  tsp_thread_name(processes, utid, tsp_intern_text(strings, type_name),
                  TSP_THREAD_NAME_THREAD_TYPE);
}

/* Renderers all have the executable's name, so their type says more. */
static tsp_strid name_by_type(tsp_trackers *trackers, tsp_row upid, uint64_t type) {
  tsp_strid name = tsp_intern_text(&trackers->draft.scribe.strings, tsp_chrome_process_name(type));
  bool renderer = type == TSP_CHROME_RENDERER || type == TSP_CHROME_EXTENSION_RENDERER;
  tsp_process_name(&trackers->processes, upid, name,
                   renderer ? TSP_PROCESS_NAME_RENDERER_LABEL : TSP_PROCESS_NAME_LABEL);
  return name;
}

static void keep_args(tsp_trackers *trackers, tsp_row upid) {
  tsp_arg_writer *args = &trackers->draft.scribe.args;
  tsp_arg_merge(args, &tsp_process_at(&trackers->processes, upid)->args, tsp_arg_take(args));
}

static tsp_row add_process(tsp_trackers *trackers, const tsp_message *process) {
  enum { NAME = 6, START_TS = 7, LABEL = 8 };
  tsp_processes *processes = &trackers->processes;
  tsp_scribe *scribe = &trackers->draft.scribe;
  tsp_row upid = tsp_process_of(processes, (uint32_t)tsp_get_uint(process, TSP_OWNER_PID));
  if (tsp_get_bytes(process, NAME).size)
    tsp_process_name(processes, upid, tsp_get_string(&scribe->strings, process, NAME),
                     TSP_PROCESS_NAME_DESCRIPTOR);
  tsp_cell *start_ts = &tsp_process_at(processes, upid)->start_ts;
  if (*start_ts == TSP_NULL && tsp_get_int(process, START_TS) > 0)
    *start_ts = tsp_draft_trace_time(processes->draft, tsp_get_int(process, START_TS));
  name_by_type(trackers, upid, tsp_get_uint(process, TSP_OWNER_CHROME_TYPE));

  tsp_fields labels = tsp_get_all(process, LABEL);
  size_t index = 0;
  for (tsp_str label; tsp_next_bytes(&labels, LABEL, &label); index++) {
    tsp_arg_name list = tsp_arg_named(&scribe->args, "chrome.process_label");
    tsp_arg_add_text(&scribe->args, tsp_arg_element(&scribe->args, list, index), label);
  }
  keep_args(trackers, upid);
  return upid;
}

static void add_chrome_process(tsp_trackers *trackers, tsp_row upid, const tsp_message *chrome) {
  enum { HOST_PACKAGE = 4, CRASH_ID = 5 };
  tsp_arg_writer *args = &trackers->draft.scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, "chrome.process_type"), TSP_ARG_STRING,
              name_by_type(trackers, upid, tsp_get_uint(chrome, CHROME_TYPE)));
  if (tsp_has(chrome, HOST_PACKAGE))
    tsp_arg_add_text(args, tsp_arg_named(args, "chrome.host_app_package_name"),
                     tsp_get_bytes(chrome, HOST_PACKAGE));
  if (tsp_has(chrome, CRASH_ID))
    tsp_arg_add(args, tsp_arg_named(args, "chrome.crash_trace_id"), TSP_ARG_UINT,
                tsp_get_int(chrome, CRASH_ID));
  keep_args(trackers, upid);
}

void tsp_handle_track_descriptor(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_track_events *self = module;
  const uint8_t *end = payload + size;
  if (!tsp_layout_find_owner(self, self->tracks.items[tsp_varint_take(&payload)], ts)) {
    tsp_stats_at_time(&self->trackers->draft.scribe.stats, &tsp_stat_track_event_parser_errors, ts);
    return;
  }
  tsp_message descriptor, owner, chrome;
  tsp_message_read(&descriptor, (tsp_str){(const char *)payload, (size_t)(end - payload)});
  if (tsp_has(&descriptor, TSP_DESCRIPTOR_THREAD)) {
    tsp_get_message(&descriptor, TSP_DESCRIPTOR_THREAD, &owner);
    tsp_get_message(&descriptor, TSP_DESCRIPTOR_CHROME_THREAD, &chrome);
    add_thread(self->trackers, &owner, &chrome);
  } else if (tsp_has(&descriptor, TSP_DESCRIPTOR_PROCESS)) {
    tsp_get_message(&descriptor, TSP_DESCRIPTOR_PROCESS, &owner);
    tsp_row upid = add_process(self->trackers, &owner);
    if (!tsp_has(&descriptor, TSP_DESCRIPTOR_CHROME_PROCESS)) return;
    tsp_get_message(&descriptor, TSP_DESCRIPTOR_CHROME_PROCESS, &chrome);
    add_chrome_process(self->trackers, upid, &chrome);
  }
}

void tsp_handle_thread_descriptor(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  (void)ts;
  static const tsp_message none;
  tsp_message thread;
  tsp_message_read(&thread, (tsp_str){(const char *)payload, size});
  add_thread(((tsp_track_events *)module)->trackers, &thread, &none);
}

void tsp_handle_process_descriptor(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  (void)ts;
  tsp_message process;
  tsp_message_read(&process, (tsp_str){(const char *)payload, size});
  add_process(((tsp_track_events *)module)->trackers, &process);
}
