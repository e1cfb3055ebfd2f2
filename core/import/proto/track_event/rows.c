/* rows.c: turns the records of track events into slices, counters, flows and logs, in time order.
 *
 * A legacy event has one of Chrome's phase letters, and any other is given the letter that suits
 * its type and track. The functions that return a bool return false for an event that is invalid.
 */
#include <inttypes.h>

#include "core/import/proto/track_event/args.h"
#include "core/import/proto/track_event/layout.h"
#include "core/track/instants.h"

enum { GLOBAL_INSTANT = 1, PROCESS_INSTANT = 2 };
enum { FLOW_IN = 1, FLOW_OUT = 2, FLOW_THROUGH = 3 };

typedef struct record {
  tsp_track_events *self;
  tsp_trackers *trackers;
  tsp_slice_event slice;
  tsp_record_type type;
  int64_t phase;
  const tsp_event_writer *writer;
  tsp_event_track *track; /* NULL if the event is on its thread's own. */
  tsp_row utid, upid;
  tsp_row writing_utid; /* The thread that wrote an event which is not on a track of its own. */
  const uint8_t *lists;
  tsp_details details;
} record;

static bool has(const record *event, tsp_detail which) {
  return tsp_has_detail(&event->details, which);
}

static int64_t detail(const record *event, tsp_detail which) {
  return tsp_detail_of(&event->details, which);
}

static void count(const record *event, const tsp_stat *stat) {
  tsp_stats_at_time(&event->trackers->draft.scribe.stats, stat, event->slice.ts);
}

static bool is_async(int64_t phase) {
  return phase == 'b' || phase == 'e' || phase == 'n' || phase == 'S' || phase == 'T' ||
         phase == 'p' || phase == 'F';
}

static void set_thread(record *event, tsp_row utid) {
  event->utid = utid;
  event->upid = tsp_thread_at(&event->trackers->processes, utid)->upid;
}

static bool find_owner_by_track(record *event) {
  const tsp_event_track *track = event->track;
  const tsp_event_writer *writer = event->writer;
  if (!tsp_layout_find_owner(event->self, event->track, event->slice.ts)) return false;
  if (track->utid != TSP_NO_ROW) {
    set_thread(event, track->utid);
    return true;
  }
  event->upid = track->upid;
  if (!writer->has_thread) return true;
  tsp_processes *processes = &event->trackers->processes;
  tsp_row utid = tsp_thread_in(processes, (uint32_t)writer->pid, (uint32_t)writer->tid);
  if (track->upid == TSP_NO_ROW || track->upid == tsp_thread_at(processes, utid)->upid)
    event->writing_utid = utid;
  return true;
}

/* An event with no track is on its sequence's thread, or on one that it names. */
static bool find_owner_by_ids(record *event) {
  const tsp_event_writer *writer = event->writer;
  bool wants_thread = !has(event, TSP_DETAIL_ON_DEFAULT_TRACK) || has(event, TSP_DETAIL_TID);
  if (!has(event, TSP_DETAIL_PID) && !(writer->has_thread && wants_thread))
    return tsp_layout_find_owner(event->self, event->track, event->slice.ts);
  int64_t pid = (uint32_t)writer->pid, tid = writer->tid;
  if (has(event, TSP_DETAIL_PID)) {
    pid = (uint32_t)detail(event, TSP_DETAIL_PID);
    tid = -1;
  }
  if (has(event, TSP_DETAIL_TID)) {
    tid = (uint32_t)detail(event, TSP_DETAIL_TID);
    if (writer->tid >> 32) tid = tsp_sandboxed_tid(pid, tid);
  }
  if (!pid || !tid) return false;
  event->track = NULL;
  set_thread(event, tsp_thread_in(&event->trackers->processes, pid, tid));
  return true;
}

/* The scope of a legacy instant that is wider than its thread, or else 0. */
static int64_t instant_scope(const record *event) {
  int64_t phase = detail(event, TSP_DETAIL_PHASE), scope = detail(event, TSP_DETAIL_INSTANT_SCOPE);
  bool wide = scope == GLOBAL_INSTANT || scope == PROCESS_INSTANT;
  return wide && (phase == 'i' || phase == 'I') ? scope : 0;
}

static bool find_owner(record *event) {
  event->utid = event->upid = event->writing_utid = TSP_NO_ROW;
  if (!(event->track->uuid ? find_owner_by_track(event) : find_owner_by_ids(event))) return false;
  int64_t phase = detail(event, TSP_DETAIL_PHASE), scope = instant_scope(event);
  if (is_async(phase) || scope) event->writing_utid = event->utid;
  if (!scope) return (phase != 'i' && phase != 'I') || event->utid != TSP_NO_ROW;
  event->utid = TSP_NO_ROW;
  return scope == GLOBAL_INSTANT || event->upid != TSP_NO_ROW;
}

static void add_thread_counter(record *event, tsp_detail which, const tsp_track_kind *kind) {
  if (!has(event, which) || event->utid == TSP_NO_ROW) return;
  tsp_row track = tsp_track_of(&event->trackers->tracks, kind, (int64_t[]){event->utid}, NULL);
  tsp_draft_add_counter(&event->trackers->draft, event->slice.ts, track,
                        (double)detail(event, which));
}

static int64_t to_integer(double value) {
  return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : 0;
}

/* Adds the counters that ride on the event. A thread's time and instructions also go to its slice.
 */
static void add_extra_counters(record *event) {
  static const tsp_track_kind time = {"thread_time", true, "thread_time", .dimensions = {{"utid"}}};
  static const tsp_track_kind instructions = {"thread_instructions", true,
                                              "thread_instruction_count", .dimensions = {{"utid"}}};
  add_thread_counter(event, TSP_DETAIL_THREAD_TS, &time);
  add_thread_counter(event, TSP_DETAIL_INSTRUCTIONS, &instructions);
  tsp_track_events *self = event->self;
  for (int64_t left = detail(event, TSP_DETAIL_EXTRA_COUNT); left > 0; left--) {
    tsp_event_track *track = self->tracks.items[tsp_varint_take(&event->lists)];
    double value = tsp_record_real_value(tsp_varint_take(&event->lists));
    if (!tsp_layout_find_owner(self, track, event->slice.ts)) continue;
    tsp_layout_place(self, track, 0, event->writer->sequence);
    tsp_draft_add_counter(&event->trackers->draft, event->slice.ts, track->row, value);
    if (track->name == self->thread_time)
      tsp_set_detail(&event->details, TSP_DETAIL_THREAD_TS, to_integer(value));
    else if (track->name == self->instruction_count)
      tsp_set_detail(&event->details, TSP_DETAIL_INSTRUCTIONS, to_integer(value));
  }
}

/* Which detail is the id of a legacy async event. */
static tsp_detail async_id(const record *event) {
  if (has(event, TSP_DETAIL_UNSCOPED_ID)) return TSP_DETAIL_UNSCOPED_ID;
  return has(event, TSP_DETAIL_GLOBAL_ID) ? TSP_DETAIL_GLOBAL_ID : TSP_DETAIL_LOCAL_ID;
}

static tsp_row find_async_lane(const record *event, tsp_lane_step step) {
  tsp_detail id = async_id(event);
  bool local = id == TSP_DETAIL_LOCAL_ID;
  if (!has(event, id) || (local && event->upid == TSP_NO_ROW)) return TSP_NO_ROW;
  bool nestable = event->phase == 'b' || event->phase == 'e' || event->phase == 'n';
  tsp_async_event async = {
      .name = local ? tsp_process_track_name(event->self, event->slice.name) : event->slice.name,
      .scope = nestable ? event->slice.category : event->slice.name,
      .upid = event->upid == TSP_NO_ROW ? 0 : event->upid,
      .id = detail(event, id),
      .process_scoped = local,
      .step = step,
  };
  if (has(event, TSP_DETAIL_ID_SCOPE)) async.scope = (tsp_strid)detail(event, TSP_DETAIL_ID_SCOPE);
  return tsp_lane_for_async(&event->trackers->lanes, &async);
}

static void place_track(const record *event) {
  tsp_layout_place(event->self, event->track, event->slice.name,
                   event->track->uuid ? event->writer->sequence : NULL);
}

static bool find_row(record *event, tsp_lane_step step) {
  tsp_row *row = &event->slice.track;
  if (event->track) {
    place_track(event);
    *row = tsp_layout_lane(event->self, event->track, step);
  }
  if (is_async(detail(event, TSP_DETAIL_PHASE)))
    *row = find_async_lane(event, step);
  else if (instant_scope(event))
    *row = tsp_track_of_instants(&event->trackers->tracks,
                                 instant_scope(event) == GLOBAL_INSTANT ? TSP_NO_ROW : event->upid);
  else if (!event->track)
    *row = tsp_track_of_thread(&event->trackers->tracks, event->utid);
  return *row != TSP_NO_ROW;
}

/* For the events that take no lane, and so cannot be on a track that shares them. */
static bool find_whole_row(record *event) {
  if (event->track) place_track(event);
  return (!event->track || event->track->row != TSP_NO_ROW) && find_row(event, TSP_LANE_INSTANT);
}

static void add_detail_arg(const record *event, const char *key, tsp_arg_type type,
                           tsp_detail which) {
  tsp_arg_writer *args = &event->trackers->draft.scribe.args;
  if (has(event, which)) tsp_arg_add(args, tsp_arg_named(args, key), type, detail(event, which));
}

static void add_log(const record *event) {
  enum { PRIORITY_INFO = 4 };
  if (event->utid == TSP_NO_ROW) {
    count(event, &tsp_stat_track_event_parser_errors);
    return;
  }
  add_detail_arg(event, "track_event.log_message.message", TSP_ARG_STRING, TSP_DETAIL_LOG_BODY);
  add_detail_arg(event, "track_event.log_message.file_name", TSP_ARG_STRING, TSP_DETAIL_LOG_FILE);
  add_detail_arg(event, "track_event.log_message.function_name", TSP_ARG_STRING,
                 TSP_DETAIL_LOG_FUNCTION);
  add_detail_arg(event, "track_event.log_message.line_number", TSP_ARG_INT, TSP_DETAIL_LOG_LINE);
  add_detail_arg(event, "track_event.priority", TSP_ARG_INT, TSP_DETAIL_LOG_PRIORITY);

  tsp_interner *strings = &event->trackers->draft.scribe.strings;
  tsp_builder *logs = &event->trackers->draft.tables[TSP_TABLE_android_logs];
  tsp_row row = tsp_builder_add(logs);
  tsp_builder_set(logs, row, TSP_COL_android_logs_ts, event->slice.ts);
  tsp_builder_set(logs, row, TSP_COL_android_logs_utid, event->utid);
  tsp_builder_set(
      logs, row, TSP_COL_android_logs_prio,
      has(event, TSP_DETAIL_LOG_PRIORITY) ? detail(event, TSP_DETAIL_LOG_PRIORITY) : PRIORITY_INFO);
  tsp_builder_set(logs, row, TSP_COL_android_logs_msg, detail(event, TSP_DETAIL_LOG_BODY));
  if (!has(event, TSP_DETAIL_LOG_FILE)) return;
  tsp_str file = tsp_interned_text(strings, (tsp_strid)detail(event, TSP_DETAIL_LOG_FILE));
  tsp_builder_set(logs, row, TSP_COL_android_logs_tag,
                  tsp_intern_printf(strings, "%.*s:%" PRId64, TSP_STR_ARGS(file),
                                    detail(event, TSP_DETAIL_LOG_LINE)));
}

/* Adds the args that were not known in the ordered step. */
static void finish_args(record *event) {
  tsp_arg_writer *args = &event->trackers->draft.scribe.args;
  int64_t phase = detail(event, TSP_DETAIL_PHASE);
  bool shows_phase = phase == 'R' || phase == 'S' || phase == 'T' || phase == 'p';
  if (has(event, TSP_DETAIL_LOG_BODY)) add_log(event);
  size_t late_bytes = (size_t)detail(event, TSP_DETAIL_LATE_BYTES);
  if (late_bytes)
    tsp_add_late_args(event->self, event->slice.ts,
                      (tsp_str){event->slice.args.data - late_bytes, late_bytes});
  if (is_async(phase))
    tsp_arg_add(args, event->self->source_id, TSP_ARG_INT, detail(event, async_id(event)));
  if (!tsp_arg_count(args) && !shows_phase && event->writing_utid == TSP_NO_ROW) return;
  tsp_arg_add_packed(args, event->slice.args);
  if (event->writing_utid != TSP_NO_ROW)
    tsp_arg_add(args, event->self->passthrough_utid, TSP_ARG_UINT, event->writing_utid);
  if (shows_phase)
    tsp_arg_add_text(args, tsp_arg_named(args, "legacy_event.phase"),
                     (tsp_str){&(char){(char)phase}, 1});
  /* The slice tracker uses the writer's own bytes. */
  tsp_buffer *packed = &event->self->text;
  packed->size = 0;
  tsp_arg_pack(args, packed);
  event->slice.args = tsp_buffer_str(packed);
}

static void bind_flow(const record *event, tsp_row slice) {
  tsp_flows *flows = &event->trackers->flows;
  uint64_t id = (uint64_t)detail(event, TSP_DETAIL_BIND_ID);
  switch (detail(event, TSP_DETAIL_FLOW_DIRECTION)) {
    case FLOW_OUT: tsp_flow_begin(flows, event->slice.ts, id, slice); break;
    case FLOW_THROUGH: tsp_flow_step(flows, event->slice.ts, id, slice); break;
    case FLOW_IN: tsp_flow_end(flows, event->slice.ts, id, slice, false); break;
    default: count(event, &tsp_stat_flow_without_direction);
  }
}

static void add_flows(record *event, tsp_row slice) {
  tsp_flows *flows = &event->trackers->flows;
  if (has(event, TSP_DETAIL_BIND_ID)) bind_flow(event, slice);
  for (int64_t left = detail(event, TSP_DETAIL_FLOW_COUNT); left > 0; left--) {
    uint64_t id = tsp_varint_take(&event->lists);
    (tsp_flow_is_open(flows, id) ? tsp_flow_step : tsp_flow_begin)(flows, event->slice.ts, id,
                                                                   slice);
  }
  for (int64_t left = detail(event, TSP_DETAIL_ENDING_FLOW_COUNT); left > 0; left--) {
    uint64_t id = tsp_varint_take(&event->lists);
    if (tsp_flow_is_open(flows, id)) tsp_flow_end(flows, event->slice.ts, id, slice, true);
  }
}

/* Notes a thread's time or instructions in the slice's `start` column, or in the one after it,
 * which holds how much the slice used: `used`, if the event has a length of its own. */
static void set_thread_usage(const record *event, tsp_row slice, tsp_detail which, size_t start,
                             int64_t used) {
  if (!has(event, which)) return;
  tsp_builder *slices = event->trackers->slices.table;
  if (event->phase != 'E') {
    tsp_builder_set(slices, slice, start, detail(event, which));
    if (event->phase != 'B') tsp_builder_set(slices, slice, start + 1, used);
    return;
  }
  tsp_cell first = tsp_builder_get(slices, slice, start);
  if (first == TSP_NULL || __builtin_sub_overflow(detail(event, which), first, &used)) return;
  /* Writers sample the thread's clock, so an unchanged time is one that was not read. */
  if (used || which != TSP_DETAIL_THREAD_TS) tsp_builder_set(slices, slice, start + 1, used);
}

static bool add_slice(record *event, tsp_lane_step step) {
  tsp_slices *slices = &event->trackers->slices;
  bool complete = event->phase == 'X';
  int64_t dur = complete ? tsp_us_to_ns(detail(event, TSP_DETAIL_DURATION_US)) : 0;
  if (dur < 0 || !(complete ? find_whole_row(event) : find_row(event, step))) return false;
  /* A slice that one thread begins and another ends names the first. */
  if (step == TSP_LANE_END && event->writing_utid != TSP_NO_ROW &&
      tsp_slice_has_arg(slices, &event->slice, event->self->passthrough_utid.key))
    event->writing_utid = TSP_NO_ROW;
  finish_args(event);
  tsp_row slice = step == TSP_LANE_BEGIN ? tsp_slice_begin(slices, &event->slice)
                  : step == TSP_LANE_END ? tsp_slice_end(slices, &event->slice)
                                         : tsp_slice_complete(slices, &event->slice, dur, NULL);
  if (slice == TSP_NO_ROW || !event->details.mask) return true;
  if (event->utid != TSP_NO_ROW && !is_async(event->phase)) {
    set_thread_usage(event, slice, TSP_DETAIL_THREAD_TS, TSP_COL_slice_thread_ts,
                     complete ? tsp_us_to_ns(detail(event, TSP_DETAIL_THREAD_DURATION_US)) : 0);
    set_thread_usage(event, slice, TSP_DETAIL_INSTRUCTIONS, TSP_COL_slice_thread_instruction_count,
                     complete ? detail(event, TSP_DETAIL_INSTRUCTION_DELTA) : 0);
  }
  add_flows(event, slice);
  return true;
}

static bool add_counter(record *event) {
  if (!find_whole_row(event)) return false;
  finish_args(event);
  tsp_draft *draft = &event->trackers->draft;
  double value = tsp_record_real_value((uint64_t)detail(event, TSP_DETAIL_VALUE));
  tsp_row row = tsp_draft_add_counter(draft, event->slice.ts, event->slice.track, value);
  if (event->slice.args.size)
    tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], row, TSP_COL_counter_arg_set_id,
                          event->slice.args);
  return true;
}

/* A flow event of its own, which binds to a slice near it. */
static bool add_legacy_flow(record *event) {
  if (!has(event, TSP_DETAIL_UNSCOPED_ID)) {
    count(event, &tsp_stat_flow_invalid_id);
    return false;
  }
  tsp_flows *flows = &event->trackers->flows;
  const tsp_slice_event *at = &event->slice;
  uint64_t id = tsp_flow_legacy_id(flows, (uint64_t)detail(event, TSP_DETAIL_UNSCOPED_ID),
                                   at->category, at->name);
  if (!find_whole_row(event)) return false;
  tsp_row slice = tsp_slice_innermost(&event->trackers->slices, at->track);
  if (event->phase == 's')
    tsp_flow_begin(flows, at->ts, id, slice);
  else if (event->phase == 't')
    tsp_flow_step(flows, at->ts, id, slice);
  else if (detail(event, TSP_DETAIL_BINDS_ENCLOSING))
    tsp_flow_end(flows, at->ts, id, slice, false);
  else
    tsp_flow_end_at_next(flows, id, at->track);
  return true;
}

static bool add_metadata(const record *event) {
  tsp_processes *processes = &event->trackers->processes;
  tsp_str what = tsp_interned_text(&event->trackers->draft.scribe.strings, event->slice.name);
  tsp_strid name = (tsp_strid)detail(event, TSP_DETAIL_GIVEN_NAME);
  if (tsp_str_is(what, "thread_name")) {
    if (event->utid == TSP_NO_ROW) return false;
    tsp_thread_name(processes, event->utid, name, TSP_THREAD_NAME_THREAD_TYPE);
  } else if (tsp_str_is(what, "process_name")) {
    if (event->upid == TSP_NO_ROW) return false;
    tsp_process_name(processes, event->upid, name, TSP_PROCESS_NAME_DESCRIPTOR);
  } else {
    count(event, &tsp_stat_track_event_not_imported);
    return true;
  }
  return has(event, TSP_DETAIL_GIVEN_NAME);
}

static int64_t phase_of(const record *event) {
  if (has(event, TSP_DETAIL_PHASE)) return detail(event, TSP_DETAIL_PHASE);
  if (event->type > TSP_RECORD_INSTANT) return 0;
  return (event->utid == TSP_NO_ROW ? " ben" : " BEi")[event->type];
}

static bool add_event(record *event) {
  if (event->type == TSP_RECORD_UNTYPED && !has(event, TSP_DETAIL_PHASE)) return false;
  if (!find_owner(event)) return false;
  if (event->details.mask) add_extra_counters(event);
  event->phase = phase_of(event);
  if (event->type == TSP_RECORD_COUNTER) return add_counter(event);
  bool on_thread = event->utid != TSP_NO_ROW;
  switch (event->type == TSP_RECORD_STATE ? 0 : event->phase) {
    case 'B': return on_thread && add_slice(event, TSP_LANE_BEGIN);
    case 'E': return on_thread && add_slice(event, TSP_LANE_END);
    case 'X': return on_thread && add_slice(event, TSP_LANE_INSTANT);
    case 'b':
    case 'S': return add_slice(event, TSP_LANE_BEGIN);
    case 'e':
    case 'F': return add_slice(event, TSP_LANE_END);
    case 'i':
    case 'I':
    case 'R':
    case 'n':
    case 'T':
    case 'p': return add_slice(event, TSP_LANE_INSTANT);
    case 's':
    case 't':
    case 'f': return add_legacy_flow(event);
    case 'M': return add_metadata(event);
    default: count(event, &tsp_stat_track_event_not_imported); return true;
  }
}

/* Reads the details, and finds where the lists end. */
static const uint8_t *read_details(record *event, const uint8_t *at) {
  tsp_details_read(&event->details, &at);
  event->lists = at;
  int64_t listed = 2 * detail(event, TSP_DETAIL_EXTRA_COUNT) +
                   detail(event, TSP_DETAIL_FLOW_COUNT) +
                   detail(event, TSP_DETAIL_ENDING_FLOW_COUNT);
  for (; listed > 0; listed--) tsp_varint_take(&at);
  return at + detail(event, TSP_DETAIL_LATE_BYTES);
}

void tsp_handle_track_event(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_track_events *self = module;
  const uint8_t *at = payload + 1;
  record event; /* Too large to zero for each event. */
  event.self = self;
  event.trackers = self->trackers;
  event.type = *payload & TSP_RECORD_TYPE_MASK;
  event.writer = &self->writers.items[tsp_varint_take(&at)];
  const tsp_event_track *track = event.track = self->tracks.items[tsp_varint_take(&at)];
  event.slice.ts = ts;
  event.slice.name = *payload & TSP_RECORD_NAMED ? (tsp_strid)tsp_varint_take(&at) : 0;
  event.slice.category = *payload & TSP_RECORD_CATEGORIZED ? (tsp_strid)tsp_varint_take(&at) : 0;
  event.details.mask = 0;
  if (*payload & TSP_RECORD_DETAILED) at = read_details(&event, at);
  event.slice.args = (tsp_str){(const char *)at, (size_t)(payload + size - at)};

  /* Most events only begin or end a slice on a thread's track that has its row. */
  if (TSP_LIKELY(!event.details.mask && track->thread_row_is_known)) {
    event.slice.track = track->row;
    if (event.type == TSP_RECORD_BEGIN) {
      tsp_slice_begin(&self->trackers->slices, &event.slice);
      return;
    }
    if (event.type == TSP_RECORD_END) {
      tsp_slice_end(&self->trackers->slices, &event.slice);
      return;
    }
  }
  if (!add_event(&event)) count(&event, &tsp_stat_track_event_parser_errors);
}
