/* module.h: what a group of kernel events means, whichever format they came in.
 *
 * A module names the events that it handles and the fields that it wants of each:
 *
 *   static void on_cpu_idle(void *state, const tsp_kernel_event *event) {
 *     int64_t cpu = tsp_field_integer(event, 0);
 *     ...
 *   }
 *   static const tsp_kernel_handler handlers[] = {{"cpu_idle", on_cpu_idle, {"cpu_id", "state"}},
 * {0}};
 *
 * Events and fields have the names that `ftrace_event` shows for a Perfetto trace. A field may have
 * several, for other kernels and recorders: "ret|retval". Several modules may handle one event.
 * Handlers run in time order, under a guard (see memory.h), with the draft's arg writer empty. */
#pragma once

#include "core/track/trackers.h"

enum { TSP_MOST_HANDLER_FIELDS = 12 };

typedef struct tsp_kernel_field {
  tsp_arg_type type; /* NULL if the event lacks the field. */
  int64_t value;     /* As in tsp_arg. */
} tsp_kernel_field;

typedef struct tsp_kernel_event {
  tsp_trackers *trackers;
  int64_t ts;
  tsp_strid name;
  uint32_t cpu;
  int64_t tid;  /* Of the thread that was running. */
  tsp_str args; /* All of its fields, packed. */
  int variant;  /* The handler's, as is `data`. */
  const void *data;
  tsp_kernel_field fields[TSP_MOST_HANDLER_FIELDS];
} tsp_kernel_event;

typedef struct tsp_kernel_handler {
  const char *event;
  void (*handle)(void *state, const tsp_kernel_event *event);
  const char *fields[TSP_MOST_HANDLER_FIELDS];
  int variant;      /* Lets one function serve events that differ only a little. */
  const void *data; /* The same, where a number is not enough. */
} tsp_kernel_handler;

typedef struct tsp_kernel_module {
  const tsp_kernel_handler *handlers; /* Ends with one of no event. */
  const tsp_tracker_type *state;      /* Optional. Made when the first of its events comes. */
  const tsp_stat *const *stats;       /* Optional. Ends with NULL. */
} tsp_kernel_module;

static inline bool tsp_field_exists(const tsp_kernel_event *event, size_t index) {
  return event->fields[index].type != TSP_ARG_NULL;
}

/* 0 for a field that is missing or is not an integer, since recorders leave out zeros. */
static inline int64_t tsp_field_integer(const tsp_kernel_event *event, size_t index) {
  tsp_arg_type type = event->fields[index].type;
  return type == TSP_ARG_STRING || type == TSP_ARG_JSON || type == TSP_ARG_REAL
             ? 0
             : event->fields[index].value;
}

/* 0 for a field that is missing or is not text. */
static inline tsp_strid tsp_field_string(const tsp_kernel_event *event, size_t index) {
  return event->fields[index].type == TSP_ARG_STRING ? (tsp_strid)event->fields[index].value : 0;
}

static inline tsp_str tsp_field_text(const tsp_kernel_event *event, size_t index) {
  return tsp_pool_text(&event->trackers->draft.trace->strings, tsp_field_string(event, index));
}

/* A pid or tid, which the kernel keeps in 32 bits. */
static inline int64_t tsp_field_tid(const tsp_kernel_event *event, size_t index) {
  return (uint32_t)tsp_field_integer(event, index);
}

/* The thread that was running. */
static inline tsp_row tsp_event_utid(const tsp_kernel_event *event) {
  return tsp_thread_of(&event->trackers->processes, event->tid);
}

/* A slice with no args on the running thread's own track, at the event's time. */
static inline tsp_slice_event tsp_event_slice(const tsp_kernel_event *event, tsp_strid category,
                                              tsp_strid name) {
  tsp_row track = tsp_track_of_thread(&event->trackers->tracks, tsp_event_utid(event));
  return (tsp_slice_event){event->ts, track, category, name, TSP_NO_ARGS};
}

/* Adds a value to the counter track of this kind and these dimensions. Returns its row. */
static inline tsp_row tsp_event_count(const tsp_kernel_event *event, const tsp_track_kind *kind,
                                      const int64_t *dimensions, double value) {
  tsp_row track = tsp_track_of(&event->trackers->tracks, kind, dimensions, NULL);
  return tsp_draft_add_counter(&event->trackers->draft, event->ts, track, value);
}
