/* frame_timeline.c: the module for SurfaceFlinger's account of when each frame should have been
 * drawn, and when it was.
 *
 * A frame of the display or of an app's surface is a slice, which a cookie ties to its end. Its
 * facts are args of the slice, and most are also columns of one of the two timeline tables. A flow
 * leads from each app frame to the display frame that showed it. */
#include <inttypes.h>

#include "core/import/proto/android/jank.h"
#include "core/import/proto/probe.h"

#define FRAME_STATS(X)                                                                         \
  X(frame_timeline_event_parser_errors, INFO, ANALYSIS, "Frame events that could not be read") \
  X(frame_timeline_unpaired_end_event, INFO, ANALYSIS, "Frame ends that have no start")
TSP_DEFINE_STATS(tsp_frame_timeline_stats, FRAME_STATS)

enum { PACKET_FRAME_TIMELINE = 76, COOKIE = 1, TOKEN = 2, SHOWN_IN = 3, PRESENT_DROPPED = 4 };

/* SurfaceFlinger stamps a fence that never signalled with about the largest time there is. */
static const int64_t NEVER = INT64_MAX - 10000000000;

typedef enum fact_form {
  INTEGER,
  FLAG,
  REAL,
  TEXT,
  PRESENT,
  PREDICTION,
  SEVERITY, /* `second_field` has the reasons, which stand in for a missing severity. */
  FENCE,
  YES_OR_NO,
  REASONS,
  DISPLAY_TAG,
  SURFACE_TAG, /* `second_field` says how the frame was presented. */
} fact_form;

typedef struct frame_fact {
  const char *key;
  fact_form form;
  uint32_t field, second_field;
  size_t column; /* 0 if it has none. */
  bool optional; /* If so, a missing field gives no arg. */
} frame_fact;

/* The columns of the expected table are the first ones of the actual table. */
#define COLUMN(name) TSP_COL_actual_frame_timeline_slice_##name
#define IN(name) .column = COLUMN(name)

static const frame_fact expected_display_facts[] = {
    {"Display frame token", INTEGER, TOKEN, IN(display_frame_token)},
    {0},
};

static const frame_fact actual_display_facts[] = {
    {"Display frame token", INTEGER, TOKEN, IN(display_frame_token)},
    {"Present Delay (ms)", REAL, .field = 10},
    {"Present type", PRESENT, 4, IN(present_type)},
    {"Present type (experimental)", PRESENT, .field = 13},
    {"On time finish", FLAG, 5, IN(on_time_finish)},
    {"GPU composition", FLAG, 6, IN(gpu_composition)},
    {"Jank type", REASONS, 7, IN(jank_type)},
    {"Jank type (experimental)", REASONS, .field = 12},
    {"Jank severity type", SEVERITY, 9, 7, IN(jank_severity_type)},
    {"Jank Severity Score", REAL, 11, IN(jank_score)},
    {"Prediction type", PREDICTION, 8, IN(prediction_type)},
    {"Jank tag", DISPLAY_TAG, 7, IN(jank_tag)},
    {"Jank tag (experimental)", DISPLAY_TAG, 12, IN(jank_tag_experimental)},
    {"Jank Metadata (debugging only)", REAL, .field = 14},
    {"Latched unsignaled count", INTEGER, 15, IN(latched_unsignaled_count), true},
    {"Addressable unsignaled latch count", INTEGER, 16, IN(addressable_unsignaled_latch_count),
     true},
    {0},
};

static const frame_fact expected_surface_facts[] = {
    {"Surface frame token", INTEGER, TOKEN, IN(surface_frame_token)},
    {"Display frame token", INTEGER, SHOWN_IN, IN(display_frame_token)},
    {"Layer name", TEXT, 5, IN(layer_name)},
    {0},
};

static const frame_fact actual_surface_facts[] = {
    {"Surface frame token", INTEGER, TOKEN, IN(surface_frame_token)},
    {"Display frame token", INTEGER, SHOWN_IN, IN(display_frame_token)},
    {"Animation Time (ms)", REAL, 20, .optional = true},
    {"Present Delay (ms)", REAL, .field = 13},
    {"Vsync Resynced Jitter (ms)", REAL, .field = 14},
    {"Layer name", TEXT, 5, IN(layer_name)},
    {"Present type", PRESENT, 6, IN(present_type)},
    {"Present type (experimental)", PRESENT, .field = 17},
    {"On time finish", FLAG, 7, IN(on_time_finish)},
    {"GPU composition", FLAG, 8, IN(gpu_composition)},
    {"Jank type", REASONS, 9, IN(jank_type)},
    {"Jank type (experimental)", REASONS, .field = 16},
    {"Jank severity type", SEVERITY, 12, 9, IN(jank_severity_type)},
    {"Jank Severity Score", REAL, 15, IN(jank_score)},
    {"Prediction type", PREDICTION, 10, IN(prediction_type)},
    {"Jank tag", SURFACE_TAG, 9, 6, IN(jank_tag)},
    {"Jank tag (experimental)", SURFACE_TAG, 16, 17, IN(jank_tag_experimental)},
    {"Is Buffer?", YES_OR_NO, .field = 11},
    {"Jank Metadata (debugging only)", REAL, .field = 18},
    {"Latched fence state", FENCE, 19, IN(latched_fence_state), true},
    {0},
};

/* The kinds of start, in the order of their fields in the event. */
static const struct frame_start {
  bool actual, of_surface;
  uint32_t pid_field;
  const frame_fact *facts;
} starts[] = {
    {false, false, 3, expected_display_facts},
    {true, false, 3, actual_display_facts},
    {false, true, 4, expected_surface_facts},
    {true, true, 4, actual_surface_facts},
};

/* Expected, then actual. */
static const tsp_track_kind timelines[] = {
    {"android_expected_frame_timeline", .name = "Expected Timeline", .dimensions = {{"upid"}}},
    {"android_actual_frame_timeline", .name = "Actual Timeline", .dimensions = {{"upid"}}},
};
static const tsp_table_id tables[] = {TSP_TABLE_expected_frame_timeline_slice,
                                      TSP_TABLE_actual_frame_timeline_slice};

typedef TSP_ARRAY(tsp_row) slice_list;

typedef struct frame_timeline {
  tsp_probe probe;
  tsp_map groups;   /* From the cookie of an open frame to its group of lanes, plus one. */
  tsp_map rows;     /* From an open slice and its timeline to its row in that table, plus one. */
  tsp_map expected; /* The upids and tokens of the app frames that have been expected. */
  tsp_map unshown;  /* From a display frame's token to the slice_list of its app frames. */
} frame_timeline;

static void count_bad_event(tsp_probe *probe, int64_t ts) {
  tsp_probe_problem(probe, &tsp_stat_frame_timeline_event_parser_errors, ts);
}

/* The name of an enum's value; that of 0 for one that is not listed. */
static const char *choose(tsp_probe *probe, int64_t ts, const char *const *names, uint64_t value) {
  for (size_t i = 0; names[i]; i++)
    if (i == value) return names[i];
  count_bad_event(probe, ts);
  return names[0];
}

static const char *fact_word(tsp_probe *probe, int64_t ts, const frame_fact *fact,
                             const tsp_message *frame) {
  static const char *const presents[] = {"Unspecified Present",
                                         "On-time Present",
                                         "Late Present",
                                         "Early Present",
                                         "Dropped Frame",
                                         "Unknown Present",
                                         NULL};
  static const char *const predictions[] = {"Unspecified Prediction", "Valid Prediction",
                                            "Expired Prediction", "Unknown Prediction", NULL};
  static const char *const severities[] = {"Unknown", "None", "Partial", "Full", NULL};
  static const char *const fences[] = {"Unknown", "Latched Signaled", "Latched Unsignaled",
                                       "Delayed Latch Fence Unsignaled", NULL};
  bool stated = tsp_has(frame, fact->field);
  uint64_t value = tsp_get_uint(frame, fact->field);
  uint64_t second = fact->second_field ? tsp_get_uint(frame, fact->second_field) : 0;
  switch (fact->form) {
    case PRESENT:
    case PREDICTION:
      if (stated && !value) count_bad_event(probe, ts);
      return choose(probe, ts, fact->form == PRESENT ? presents : predictions, value);
    case SEVERITY: return choose(probe, ts, severities, stated ? value : second == 1);
    case FENCE: return choose(probe, ts, fences, value);
    case DISPLAY_TAG: return tsp_display_jank_tag((uint32_t)value);
    case SURFACE_TAG: return tsp_surface_jank_tag((uint32_t)value, second == PRESENT_DROPPED);
    default: break;
  }
  if (!stated) return "Unspecified";
  return value ? "Yes" : "No";
}

/* Returns the fact's value as an arg holds it. */
static int64_t fact_value(tsp_probe *probe, int64_t ts, const frame_fact *fact,
                          const tsp_message *frame) {
  switch (fact->form) {
    case INTEGER: return tsp_get_int(frame, fact->field);
    case FLAG: return tsp_get_uint(frame, fact->field) != 0;
    case REAL: return tsp_real_cell(tsp_get_float(frame, fact->field));
    case TEXT: return tsp_probe_string(probe, frame, fact->field);
    case REASONS:
      probe->text.size = 0;
      tsp_jank_describe((uint32_t)tsp_get_uint(frame, fact->field), &probe->text);
      return tsp_intern(&probe->scribe->strings, tsp_buffer_str(&probe->text));
    default: return tsp_intern_text(&probe->scribe->strings, fact_word(probe, ts, fact, frame));
  }
}

/* Adds the frame's facts as args, and puts those that have a column in `cells`. */
static void read_facts(tsp_probe *probe, int64_t ts, const frame_fact *facts,
                       const tsp_message *frame, tsp_cell *cells) {
  for (const frame_fact *fact = facts; fact->key; fact++) {
    if (fact->optional && !tsp_has(frame, fact->field)) continue;
    int64_t value = fact_value(probe, ts, fact, frame);
    tsp_arg_type type = fact->form == REAL ? TSP_ARG_REAL : TSP_ARG_STRING;
    if (fact->form == INTEGER || fact->form == FLAG) type = TSP_ARG_INT;
    tsp_probe_arg(probe, fact->key, type, value);
    if (fact->column)
      cells[fact->column] = type == TSP_ARG_STRING ? tsp_string_cell((tsp_strid)value) : value;
  }
}

/* Begins the frame's slice, and gives it a row in its timeline's table. */
static tsp_row add_frame(frame_timeline *self, const struct frame_start *start,
                         tsp_slice_event event, tsp_row upid, const tsp_message *frame) {
  tsp_probe *probe = &self->probe;
  tsp_draft *draft = &probe->trackers->draft;
  tsp_cell cells[COLUMN(latched_fence_state) + 1];
  for (size_t i = 0; i < TSP_COUNT_OF(cells); i++) cells[i] = TSP_NULL;
  read_facts(probe, event.ts, start->facts, frame, cells);
  event.name = tsp_probe_format(probe, "%" PRId64, tsp_get_int(frame, TOKEN));
  event.args = tsp_arg_take(&probe->scribe->args);
  cells[COLUMN(arg_set_id)] = tsp_draft_store_args(draft, event.args);
  tsp_row slice = tsp_slice_begin(&probe->trackers->slices, &event);
  if (slice == TSP_NO_ROW) return slice;

  const tsp_builder *slices = &draft->tables[TSP_TABLE_slice];
  cells[COLUMN(id)] = slice;
  cells[COLUMN(ts)] = event.ts;
  cells[COLUMN(dur)] = -1;
  cells[COLUMN(track_id)] = event.track;
  cells[COLUMN(name)] = event.name;
  cells[COLUMN(depth)] = tsp_builder_get(slices, slice, TSP_COL_slice_depth);
  cells[COLUMN(parent_id)] = tsp_builder_get(slices, slice, TSP_COL_slice_parent_id);
  cells[COLUMN(upid)] = upid;
  tsp_builder *table = &draft->tables[tables[start->actual]];
  tsp_row row = tsp_builder_add(table);
  size_t count = table->def->column_count - 1; /* The last, input_id, is not stored. */
  for (size_t i = 0; i < count; i++) tsp_builder_set(table, row, i, cells[i]);
  tsp_map_set(&self->rows, slice, start->actual, (uint64_t)row + 1);
  return slice;
}

static void copy_duration(frame_timeline *self, tsp_row slice) {
  tsp_builder *all = self->probe.trackers->draft.tables;
  for (size_t i = 0; i < TSP_COUNT_OF(tables); i++) {
    uint64_t row = tsp_map_get(&self->rows, slice, i);
    if (!row) continue;
    tsp_map_set(&self->rows, slice, i, 0);
    tsp_builder_set(&all[tables[i]], (tsp_row)(row - 1), COLUMN(dur),
                    tsp_builder_get(&all[TSP_TABLE_slice], slice, TSP_COL_slice_dur));
  }
}

static void await_display(frame_timeline *self, uint64_t token, tsp_row slice) {
  slice_list *waiting = tsp_map_get_pointer(&self->unshown, token, 0);
  if (!waiting) {
    waiting = TSP_NEW(self->unshown.memory, slice_list);
    tsp_map_set_pointer(&self->unshown, token, 0, waiting);
  }
  *TSP_PUSH(self->unshown.memory, waiting) = slice;
}

static void link_to_display(frame_timeline *self, uint64_t token, tsp_row slice) {
  slice_list *waiting = tsp_map_get_pointer(&self->unshown, token, 0);
  if (!waiting) return;
  for (size_t i = 0; i < waiting->count; i++)
    tsp_flow_link(&self->probe.trackers->flows, waiting->items[i], slice);
  tsp_map_set(&self->unshown, token, 0, 0);
  tsp_release(self->unshown.memory, waiting->items);
  tsp_release(self->unshown.memory, waiting);
}

static void start_frame(frame_timeline *self, int64_t ts, const struct frame_start *start,
                        const tsp_message *frame) {
  tsp_trackers *trackers = self->probe.trackers;
  for (uint32_t field = COOKIE; field <= start->pid_field; field++) {
    if (tsp_has(frame, field)) continue;
    count_bad_event(&self->probe, ts);
    return;
  }
  uint64_t cookie = tsp_get_uint(frame, COOKIE), token = tsp_get_uint(frame, TOKEN);
  tsp_row upid =
      tsp_process_of(&trackers->processes, (uint32_t)tsp_get_uint(frame, start->pid_field));
  tsp_row group = tsp_lane_group_of(&trackers->lanes, &timelines[start->actual], (int64_t[]){upid});
  tsp_map_set(&self->groups, cookie, 0, (uint64_t)group + 1);
  if (start->of_surface && !start->actual) {
    /* An app frame is expected once for each layer that it draws, but is shown once. */
    if (tsp_map_get(&self->expected, upid, token)) return;
    tsp_map_set(&self->expected, upid, token, true);
  }
  tsp_slice_event event = {.ts = ts};
  event.track = tsp_lane_for_cookie(&trackers->lanes, group, (int64_t)cookie, TSP_LANE_BEGIN, NULL);
  tsp_row slice = add_frame(self, start, event, upid, frame);
  if (slice == TSP_NO_ROW || !start->actual) return;
  if (start->of_surface)
    await_display(self, tsp_get_uint(frame, SHOWN_IN), slice);
  else
    link_to_display(self, token, slice);
}

static void end_frame(frame_timeline *self, int64_t ts, int64_t cookie) {
  tsp_trackers *trackers = self->probe.trackers;
  uint64_t group = tsp_map_get(&self->groups, (uint64_t)cookie, 0);
  if (!group) {
    tsp_probe_problem(&self->probe, &tsp_stat_frame_timeline_unpaired_end_event, ts);
    return;
  }
  tsp_map_set(&self->groups, (uint64_t)cookie, 0, 0);
  tsp_slice_event event = {.ts = ts};
  event.track =
      tsp_lane_for_cookie(&trackers->lanes, (tsp_row)(group - 1), cookie, TSP_LANE_END, NULL);
  if (tsp_slice_innermost(&trackers->slices, event.track) != TSP_NO_ROW)
    copy_duration(self, tsp_slice_end(&trackers->slices, &event));
}

static void handle_event(void *module, int64_t ts, const tsp_message *event) {
  enum { END = 5 };
  frame_timeline *self = module;
  uint32_t field = 1;
  while (field < END && !tsp_has(event, field)) field++;
  tsp_message frame;
  tsp_get_message(event, field, &frame);
  if (ts >= NEVER || !tsp_has(&frame, COOKIE))
    count_bad_event(&self->probe, ts);
  else if (field == END)
    end_frame(self, ts, tsp_get_int(&frame, COOKIE));
  else
    start_frame(self, ts, &starts[field - 1], &frame);
}

static void *open_frame_timeline(tsp_proto *proto) {
  frame_timeline *self = TSP_PROBE_OPEN(proto, frame_timeline, handle_event);
  self->groups.memory = self->expected.memory = self->unshown.memory = proto->import->memory;
  self->rows.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_FRAME_TIMELINE, .read = tsp_probe_defer}, {0}};

const tsp_proto_module tsp_frame_timeline_module = {claims, tsp_frame_timeline_stats,
                                                    open_frame_timeline};
