/* atrace.c: the module for the markers that programs write (see marker.h), and for the events by
 * which vendors' drivers write the same. */
#include <stdio.h>

#include "core/kernel/android/marker.h"
#include "core/kernel/module.h"
#include "core/track/shared_tracks.h"

#define ATRACE_STATS(X)                      \
  X(systrace_parse_failure, ERROR, ANALYSIS, \
    "Atrace markers and lines of ftrace text that could not be read")
TSP_DEFINE_STATS(tsp_atrace_stats, ATRACE_STATS)

#define PROCESS_AND_NAME .dimensions = {{"upid"}, {"name", TSP_ARG_STRING}}
static const tsp_track_kind async_track = {"atrace_async_slice", .name = "{1}", PROCESS_AND_NAME};
static const tsp_track_kind named_track = {"atrace_async_slice_for_track", .name = "{1}",
                                           PROCESS_AND_NAME};
static const tsp_track_kind counter_track = {"atrace_counter", true, "{1}", PROCESS_AND_NAME};
static const tsp_track_kind kill_track = {"android_lmk", .name = "LMK", .dimensions = {{"upid"}}};

/* Most markers begin or end a plain slice, and the same few texts come again and again. */
typedef struct known_text {
  tsp_strid name; /* END for an end, and 0 for a text that must be read. */
  uint32_t pid;
} known_text;
#define END UINT32_MAX

typedef struct atrace {
  tsp_trackers *trackers;
  tsp_scribe *scribe;
  TSP_ARRAY(known_text) by_text;
  tsp_buffer scratch;
  tsp_arg_name cookie, utid, end_utid;
} atrace;

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_scribe *scribe = &trackers->draft.scribe;
  *(atrace *)tracker = (atrace){trackers,
                                scribe,
                                .scratch.memory = trackers->draft.memory,
                                .cookie = tsp_arg_named(&scribe->args, "cookie"),
                                .utid = tsp_arg_named(&scribe->args, "utid"),
                                .end_utid = tsp_arg_named(&scribe->args, "end_utid")};
}

static tsp_str text_of(const atrace *self, tsp_strid id) {
  return tsp_interned_text(&self->scribe->strings, id);
}

static tsp_str one_arg(atrace *self, tsp_arg_name name, tsp_arg_type type, int64_t value) {
  tsp_arg_add(&self->scribe->args, name, type, value);
  return tsp_arg_take(&self->scribe->args);
}

/* A marker also says which process its thread is in, unless its pid is 0. */
static TSP_ALWAYS_INLINE tsp_slice_event thread_slice(const tsp_kernel_event *event, uint32_t pid,
                                                      tsp_strid name) {
  tsp_processes *processes = &event->trackers->processes;
  tsp_row utid = tsp_event_utid(event);
  tsp_row upid = tsp_thread_at(processes, utid)->upid;
  if (pid && TSP_UNLIKELY(upid == TSP_NO_ROW || tsp_process_at(processes, upid)->pid != pid))
    utid = tsp_thread_in(processes, pid, event->tid);
  return (tsp_slice_event){event->ts, tsp_track_of_thread(&event->trackers->tracks, utid),
                           .name = name};
}

static TSP_ALWAYS_INLINE void begin_or_end(const tsp_kernel_event *event, known_text marker) {
  tsp_slice_event slice = thread_slice(event, marker.pid, marker.name == END ? 0 : marker.name);
  if (marker.name == END)
    tsp_slice_end(&event->trackers->slices, &slice);
  else
    tsp_slice_begin(&event->trackers->slices, &slice);
}

static void add_kill(atrace *self, int64_t ts, tsp_row upid) {
  tsp_slice_event slice = {
      ts, tsp_track_of(&self->trackers->tracks, &kill_track, (int64_t[]){upid}, NULL),
      .name = tsp_intern_text(&self->scribe->strings, "mem.lmk")};
  tsp_slice_complete(&self->trackers->slices, &slice, 0, NULL);
}

/* The low memory killer wraps each kill in a slice called "lmk,PID,REASON,OOM_SCORE,...". */
static bool is_kill(const atrace *self, tsp_strid name) {
  return tsp_str_starts_with(text_of(self, name), TSP_STR("lmk,"));
}

static void read_kill(atrace *self, const tsp_kernel_event *event, tsp_strid name) {
  unsigned pid = 0;
  int score = 0;
  // NOLINTNEXTLINE(cert-err34-c): the widths keep both numbers in range.
  if (sscanf(text_of(self, name).data, "lmk,%9u,%*[^,],%9d", &pid, &score) != 2) return;
  tsp_row upid = tsp_process_of(&self->trackers->processes, pid);
  tsp_event_count(event, &tsp_oom_score_track, (int64_t[]){upid}, score);
  add_kill(self, event->ts, upid);
}

static tsp_row group_of(atrace *self, const tsp_track_kind *kind, uint32_t pid, tsp_strid name) {
  int64_t dimensions[] = {tsp_process_of(&self->trackers->processes, pid), name};
  return tsp_lane_group_of(&self->trackers->lanes, kind, dimensions);
}

/* These never nest: Android begins a wake lock many times over, and ends it once. */
static void add_async(atrace *self, const tsp_kernel_event *event, const tsp_marker *marker) {
  bool begins = marker->phase == 'S';
  tsp_row group = group_of(self, &async_track, marker->pid, marker->name);
  tsp_slice_event slice = {event->ts, .track = tsp_lane_for_cookie(
                                          &self->trackers->lanes, group, marker->value,
                                          begins ? TSP_LANE_BEGIN_UNNESTED : TSP_LANE_END, NULL)};
  if (!begins) {
    tsp_slice_end(&self->trackers->slices, &slice);
    return;
  }
  slice.name = marker->name;
  slice.args = one_arg(self, self->cookie, TSP_ARG_INT, marker->value);
  tsp_slice_begin_unnested(&self->trackers->slices, &slice);
}

static void add_on_track(atrace *self, const tsp_kernel_event *event, const tsp_marker *marker) {
  tsp_trackers *trackers = self->trackers;
  tsp_slice_event slice = {event->ts, .name = marker->name};
  if (marker->phase == 'N' && tsp_str_is(text_of(self, marker->track), "DeviceStateChanged")) {
    slice.track = tsp_track_of(&trackers->tracks, &tsp_device_state_track, NULL, NULL);
    tsp_slice_complete(&trackers->slices, &slice, 0, NULL);
    return;
  }
  tsp_row group = group_of(self, &named_track, marker->pid, marker->track);
  slice.track =
      marker->phase == 'N'
          ? tsp_lane_for_instants(&trackers->lanes, group)
          : tsp_lane_for_cookie(&trackers->lanes, group, marker->value,
                                marker->phase == 'G' ? TSP_LANE_BEGIN : TSP_LANE_END, NULL);
  slice.args = one_arg(self, marker->phase == 'H' ? self->end_utid : self->utid, TSP_ARG_UINT,
                       tsp_event_utid(event));
  if (marker->phase == 'N')
    tsp_slice_complete(&trackers->slices, &slice, 0, NULL);
  else if (marker->phase == 'G')
    tsp_slice_begin(&trackers->slices, &slice);
  else
    tsp_slice_end(&trackers->slices, &slice);
}

/* A counter belongs to the process that it names, which need not be the writer's. */
static void add_counter(atrace *self, const tsp_kernel_event *event, const tsp_marker *marker) {
  tsp_processes *processes = &self->trackers->processes;
  tsp_str name = text_of(self, marker->name);
  double value = (double)marker->value;
  if (tsp_str_is(name, "ScreenState")) {
    tsp_event_count(event, &tsp_screen_state_track, NULL, value);
    return;
  }
  if (tsp_str_starts_with(name, TSP_STR("battery_stats."))) {
    tsp_event_count(event, &tsp_battery_stats_track, (int64_t[]){marker->name}, value);
    return;
  }
  /* Older low memory killers set this counter to the victim's pid, and then back to 0. */
  if (tsp_str_is(name, "kill_one_process") && (uint32_t)marker->value)
    add_kill(self, event->ts, tsp_process_of(processes, (uint32_t)marker->value));
  int64_t dimensions[] = {tsp_process_of(processes, marker->pid), marker->name};
  tsp_row row = tsp_event_count(event, &counter_track, dimensions, value);
  tsp_row utid = tsp_thread_find(processes, event->tid);
  if (utid == TSP_NO_ROW) return;
  tsp_draft *draft = &self->trackers->draft;
  tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], row, TSP_COL_counter_arg_set_id,
                        one_arg(self, self->utid, TSP_ARG_UINT, utid));
}

static void add_marker(atrace *self, const tsp_kernel_event *event, const tsp_marker *marker) {
  switch (marker->phase) {
    case 'B':
      begin_or_end(event, (known_text){marker->name, marker->pid});
      if (is_kill(self, marker->name)) read_kill(self, event, marker->name);
      break;
    case 'E': begin_or_end(event, (known_text){END, marker->pid}); break;
    case 'I': {
      tsp_slice_event slice = thread_slice(event, marker->pid, marker->name);
      tsp_slice_complete(&self->trackers->slices, &slice, 0, NULL);
      break;
    }
    case 'S':
    case 'F': add_async(self, event, marker); break;
    case 'G':
    case 'H':
    case 'N': add_on_track(self, event, marker); break;
    case 'C': add_counter(self, event, marker); break;
    default: break;
  }
}

static void count_failure(atrace *self, const tsp_kernel_event *event) {
  tsp_stats_at_time(&self->scribe->stats, &tsp_stat_systrace_parse_failure, event->ts);
}

static __attribute__((noinline)) void read_text(atrace *self, const tsp_kernel_event *event,
                                                tsp_strid text) {
  tsp_marker marker;
  if (!tsp_marker_read(&self->scribe->strings, &self->scratch, text, &marker)) {
    count_failure(self, event);
    return;
  }
  if (marker.phase == 'E' || (marker.phase == 'B' && !is_kill(self, marker.name)))
    *TSP_REACH(self->trackers->draft.memory, &self->by_text, text) =
        (known_text){marker.phase == 'E' ? END : marker.name, marker.pid};
  add_marker(self, event, &marker);
}

static void on_print(void *state, const tsp_kernel_event *event) {
  atrace *self = state;
  tsp_strid text = tsp_field_string(event, 0);
  if (TSP_LIKELY(text < self->by_text.count && self->by_text.items[text].name))
    begin_or_end(event, self->by_text.items[text]);
  else
    read_text(self, event, text);
}

/* The fields of a driver's event. It gives its phase as a letter, as a flag or as bits. */
enum { PID, NAME, VALUE, LETTER, BEGINS, BITS };

/* Marks a driver that claims threads for processes that they are not in. */
enum { PID_IS_UNTRUE = 1 };

static char phase_of(const tsp_kernel_event *event) {
  enum { BEGIN_BIT = 1, END_BIT = 2, COUNTER_BIT = 4 };
  int64_t bits = tsp_field_integer(event, BITS);
  char letter = (char)tsp_field_integer(event, LETTER);
  if (letter) return strchr("BECI", letter) ? letter : '\0';
  if (tsp_field_integer(event, BEGINS) || bits & BEGIN_BIT) return 'B';
  if (tsp_field_exists(event, BEGINS) || bits & END_BIT) return 'E';
  return bits & COUNTER_BIT ? 'C' : '\0';
}

static void on_driver_marker(void *state, const tsp_kernel_event *event) {
  atrace *self = state;
  tsp_marker marker = {phase_of(event), (uint32_t)tsp_field_tid(event, PID),
                       tsp_field_string(event, NAME), .value = tsp_field_integer(event, VALUE)};
  if (!marker.name) marker.name = tsp_intern_text(&self->scribe->strings, "");
  if (event->variant == PID_IS_UNTRUE && marker.phase != 'C') marker.pid = 0;
  if (!marker.phase) count_failure(self, event);
  add_marker(self, event, &marker);
}

static const tsp_kernel_handler handlers[] = {
    {"print", on_print, .fields = {"buf"}},
    {"zero", on_driver_marker, .fields = {"pid", "name", "value", "", "", "flag"}},
    {"tracing_mark_write", on_driver_marker,
     .fields = {"pid", "trace_name", "", "", "trace_begin"}},
    {"sde_tracing_mark_write", on_driver_marker,
     .fields = {"pid", "trace_name", "value", "trace_type", "trace_begin"}},
    {"samsung_tracing_mark_write", on_driver_marker,
     .fields = {"pid", "trace_name", "value", "trace_type"}},
    {"dpu_tracing_mark_write", on_driver_marker, .fields = {"pid", "name", "value", "type"},
     .variant = PID_IS_UNTRUE},
    {"g2d_tracing_mark_write", on_driver_marker, .fields = {"pid", "name", "value", "type"}},
    {"mali_tracing_mark_write", on_driver_marker, .fields = {"pid", "name", "value", "type"}},
    {"lwis_tracing_mark_write", on_driver_marker, .fields = {"pid", "func_name", "value", "type"}},
    {0},
};

static const tsp_tracker_type state_type = {sizeof(atrace), .init = init};

const tsp_kernel_module tsp_atrace_module = {handlers, &state_type, tsp_atrace_stats};
