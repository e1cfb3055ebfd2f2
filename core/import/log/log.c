/* Chunks are cut where an entry starts, so each has its continuation lines with it. Decoding splits
 * the lines, the ordered step turns stamps into times, and expanding makes the events. */
#include "core/import/log/log.h"

#include "core/import/ftrace_text/columns.h"
#include "core/import/lines.h"
#include "core/import/log/cloud_init.h"
#include "core/import/log/durations.h"
#include "core/import/log/plain.h"
#include "core/import/log/text.h"
#include "core/import/log/timeline.h"
#include "core/track/clocks.h"

#define LOG_STATS(X)                                                                         \
  X(log_lines_before_first_entry, NOTICE, TRACE, "Lines skipped above a log's first entry")  \
  X(log_impossible_stamp, ERROR, TRACE,                                                      \
    "Log lines with an impossible time, kept as continuations")                              \
  X(log_other_clock, ERROR, TRACE, "Log entries dropped for mixing uptimes with wall times") \
  X(log_leap_day, ERROR, ANALYSIS, "Entries of 29 February moved to 1 March (check --year)")
LOG_STATS(TSP_DECLARE_STAT)
TSP_DEFINE_STATS(tsp_log_stats, LOG_STATS)

enum {
  MOST_PREAMBLE_LINES = 50,
  /* A banner this near the start also gives the zone of the entries above it. */
  BANNER_SEARCH_BYTES = 4096,
};

typedef struct importer {
  const tsp_import *import;
  tsp_log_source source;
  tsp_event_kind entry_kind, duration_kind;
  bool has_cut; /* The reading thread's. */

  /* For the ordered step. */
  tsp_log_timeline timeline;
  int64_t uptime; /* In cloud-init's latest banner. */
  bool has_rebooted;

  /* For the handlers. */
  tsp_logs *logs;
  tsp_cloud_slices cloud_slices;
} importer;

typedef struct entry {
  tsp_log_line line;
  uint64_t offset;
  int64_t ts; /* NULL if it is dropped. */
} entry;

typedef struct thread_state {
  TSP_ARRAY(entry) entries;
  /* Messages point into these, so each takes at once all the room that a chunk could need. */
  tsp_buffer rewritten; /* Lines that had to be cleaned, each at its place in the chunk. */
  tsp_buffer joined;    /* The messages of several lines. */
  TSP_ARRAY(tsp_str) messages;
  TSP_ARRAY(tsp_strid) message_ids;
} thread_state;

/* The payloads of events. Varints hold an entry: see add_entry_event(). */
typedef struct duration_event {
  int64_t dur;
  uint32_t pid, tid;
  tsp_strid tag, name;
} duration_event;

typedef enum line_kind { NO_ENTRY, ENTRY, DISTINCTIVE_ENTRY } line_kind;

static line_kind kind_of(tsp_log_source source, tsp_str text) {
  char room[TSP_MOST_REWRITTEN_BYTES];
  tsp_log_line parts;
  if (!tsp_log_split_plain(source, &text, room, &parts) || !tsp_stamp_is_possible(&parts.stamp))
    return NO_ENTRY;
  return tsp_log_is_distinctive(source, &parts) ? DISTINCTIVE_ENTRY : ENTRY;
}

static bool is_binary(tsp_str text) {
  for (size_t i = 0; i < text.size; i++)
    if ((unsigned char)text.data[i] < '\a') return true;
  return false;
}

/* Traces may quote logs and logs may quote traces, so whichever comes first decides. */
static bool is_of_a_trace(tsp_str text) {
  tsp_ftrace_columns columns;
  text = tsp_trim(text);
  return tsp_str_starts_with(text, TSP_STR("{\"")) || tsp_str_starts_with(text, TSP_STR("[{")) ||
         tsp_str_starts_with(text, TSP_STR("# tracer:")) || tsp_ftrace_split(text, &columns);
}

static bool detect(tsp_log_source source, tsp_str head) {
  tsp_lines lines = tsp_lines_of(head, 0);
  size_t preamble = 0;
  bool has_entries = false;
  for (tsp_line line; preamble < MOST_PREAMBLE_LINES && tsp_lines_next(&lines, &line);) {
    line_kind kind = kind_of(source, line.text);
    if (kind == DISTINCTIVE_ENTRY) return true;
    has_entries |= kind == ENTRY;
    if (has_entries) continue;
    if (is_binary(line.text) || is_of_a_trace(line.text)) return false;
    for (tsp_log_source other = 0; other < TSP_LOG_SOURCES; other++)
      if (kind_of(other, line.text) == DISTINCTIVE_ENTRY) return false;
    preamble += tsp_trim(line.text).size > 0;
  }
  return false;
}

static bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

static size_t cut(void *context, tsp_str bytes) {
  importer *self = context;
  size_t least = self->source == TSP_LOG_CLOUD_INIT && !self->has_cut ? BANNER_SEARCH_BYTES : 1;
  for (size_t start = tsp_lines_cut(context, bytes); start >= least;) {
    size_t end = start - 1;
    for (start = end; start > 0 && !is_line_end(bytes.data[start - 1]);) start--;
    tsp_str text = tsp_skip_byte_order_mark((tsp_str){bytes.data + start, end - start});
    if (start >= least && kind_of(self->source, text) != NO_ENTRY) {
      self->has_cut = true;
      return start;
    }
  }
  return 0;
}

static void continue_entry(thread_state *state, tsp_str text) {
  tsp_str *message = &state->entries.items[state->entries.count - 1].line.message;
  tsp_buffer *joined = &state->joined;
  if (message->size == 0) {
    *message = text;
    return;
  }
  const char *end = (const char *)joined->data + joined->size;
  if (message->data + message->size != end) {
    tsp_buffer_append(joined, *message);
    message->data = end;
  }
  tsp_buffer_byte(joined, '\n');
  tsp_buffer_append(joined, text);
  message->size += 1 + text.size;
}

static bool is_buffer_heading(tsp_str text) {
  return tsp_str_starts_with(text, TSP_STR("--------- beginning of ")) ||
         tsp_str_starts_with(text, TSP_STR("--------- switch to "));
}

static void decode(void *context, tsp_chunk *chunk) {
  const importer *self = context;
  tsp_memory *memory = self->import->memory;
  if (!chunk->state) chunk->state = TSP_NEW(memory, thread_state);
  thread_state *state = chunk->state;
  state->entries.count = state->joined.size = 0;
  state->joined.memory = state->rewritten.memory = memory;
  tsp_buffer_reserve(&state->joined, chunk->bytes.size + 1);
  char *rewritten = (char *)tsp_buffer_reserve(&state->rewritten, chunk->bytes.size);
  tsp_lines lines = tsp_lines_of(chunk->bytes, chunk->offset);
  for (tsp_line line; tsp_lines_next(&lines, &line);) {
    tsp_str text = line.text;
    entry *next = TSP_PUSH(memory, &state->entries);
    next->offset = line.offset;
    if (tsp_log_split_plain(self->source, &text, rewritten + (line.offset - chunk->offset),
                            &next->line)) {
      if (tsp_stamp_is_possible(&next->line.stamp)) continue;
      tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_log_impossible_stamp, line.offset);
    }
    state->entries.count--;
    if (text.size == 0 || (self->source == TSP_LOG_LOGCAT && is_buffer_heading(text))) continue;
    if (state->entries.count > 0)
      continue_entry(state, text);
    else
      tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_log_lines_before_first_entry, line.offset);
  }
}

static bool note_zone(importer *self, const tsp_log_line *line, tsp_cloud_banner *banner) {
  if (self->source != TSP_LOG_CLOUD_INIT || !tsp_cloud_read_banner(line->message, banner))
    return false;
  if (tsp_cloud_zone(banner, &line->stamp, &self->timeline.shown_offset))
    self->timeline.has_shown_offset = true;
  return true;
}

/* A banner is logged some time after its uptime was read, so the one that puts the boot earliest is
 * the best. A later boot, or a step of the wall clock, starts afresh. */
static void note_uptime(importer *self, int64_t ts, int64_t uptime) {
  const int64_t longest_delay = 5 * TSP_SECOND_NS;
  tsp_origin *origin = self->import->trackers->origin;
  int64_t ahead = tsp_saturated_difference(uptime, ts);
  int64_t gain = tsp_saturated_difference(ahead, origin->anchors[TSP_TIME_BOOTTIME].ahead);
  self->has_rebooted |= uptime < self->uptime;
  self->uptime = uptime;
  if (!origin->anchors[TSP_TIME_BOOTTIME].known || gain > 0 || gain < -longest_delay)
    tsp_origin_anchor(origin, TSP_TIME_BOOTTIME, ahead, "cloud-init's uptime");
}

static tsp_time_base base_of(const importer *self, const tsp_stamp *stamp) {
  if (stamp->kind != TSP_STAMP_UPTIME) return TSP_TIME_WALL;
  return self->source == TSP_LOG_DMESG ? TSP_TIME_SCHEDULER : TSP_TIME_MONOTONIC;
}

static void place_entry(importer *self, entry *next, tsp_stats *stats) {
  tsp_origin *origin = self->import->trackers->origin;
  tsp_stamp *stamp = &next->line.stamp;
  if (origin->base == TSP_TIME_UNKNOWN) {
    origin->base = base_of(self, stamp);
    origin->anchor_source = "log stamps";
  }
  if (origin->base != base_of(self, stamp)) {
    tsp_stats_at_byte(stats, &tsp_stat_log_other_clock, next->offset);
    next->ts = TSP_NULL;
    return;
  }
  if (!tsp_log_timeline_date(&self->timeline, stamp))
    tsp_stats_at_byte(stats, &tsp_stat_log_leap_day, next->offset);
  tsp_cloud_banner banner;
  bool is_banner = note_zone(self, &next->line, &banner);
  next->ts = tsp_log_timeline_time(&self->timeline, stamp);
  if (is_banner && banner.has_uptime) note_uptime(self, next->ts, banner.uptime.ns);
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  importer *self = context;
  thread_state *state = chunk->state;
  entry *entries = state->entries.items;
  if (chunk->offset == 0) {
    TSP_TRY(tsp_log_timeline_init(&self->timeline, self->import, err));
    tsp_cloud_banner banner;
    for (size_t i = 0; i < state->entries.count && entries[i].offset < BANNER_SEARCH_BYTES; i++)
      if (note_zone(self, &entries[i].line, &banner)) break;
  }
  for (size_t i = 0; i < state->entries.count; i++)
    place_entry(self, &entries[i], &chunk->scribe.stats);

  tsp_trackers *trackers = self->import->trackers;
  trackers->origin->assumption = tsp_log_timeline_assumption(&self->timeline);
  if (!trackers->origin->assumption && self->has_rebooted && trackers->draft.has_several)
    trackers->origin->assumption =
        "it covers several boots, and times since boot were taken to be of the last. For another, "
        "use --clock-offset FILE=DURATION";
  return TSP_OK;
}

static uint64_t packed_id(tsp_cell id) {
  return id == TSP_NULL ? 0 : (uint64_t)id + 1;
}

static tsp_cell unpacked_id(uint64_t packed) {
  return packed ? (tsp_cell)packed - 1 : TSP_NULL;
}

static void add_entry_event(const importer *self, tsp_chunk *chunk, const entry *next,
                            tsp_strid tag, tsp_strid message) {
  tsp_buffer *payload = tsp_event_start(&chunk->events, self->entry_kind, next->ts, 0);
  tsp_buffer_byte(payload, next->line.level);
  tsp_buffer_varint(payload, packed_id(next->line.pid));
  tsp_buffer_varint(payload, packed_id(next->line.tid));
  tsp_buffer_varint(payload, tag);
  tsp_buffer_varint(payload, message);
}

/* The work is taken to have ended when it was logged. */
static void add_duration_event(const importer *self, tsp_chunk *chunk, const entry *next,
                               tsp_strid tag) {
  const tsp_log_line *line = &next->line;
  tsp_stated_duration stated;
  if (!tsp_find_duration(line->message, &stated) || stated.ns > next->ts) return;
  duration_event event = {stated.ns, (uint32_t)line->pid,
                          (uint32_t)(line->tid == TSP_NULL ? line->pid : line->tid), tag,
                          stated.name.size ? tsp_intern(&chunk->scribe.strings, stated.name) : tag};
  tsp_buffer_append(tsp_event_start(&chunk->events, self->duration_kind, next->ts - stated.ns, 0),
                    (tsp_str){(const char *)&event, sizeof event});
}

static void expand(void *context, tsp_chunk *chunk) {
  const importer *self = context;
  thread_state *state = chunk->state;
  tsp_interner *strings = &chunk->scribe.strings;
  size_t count = state->entries.count;
  TSP_RESERVE(self->import->memory, &state->messages, count);
  TSP_RESERVE(self->import->memory, &state->message_ids, count);
  for (size_t i = 0; i < count; i++)
    state->messages.items[i] = state->entries.items[i].line.message;
  if (!self->import->is_probe)
    tsp_intern_many(strings, state->messages.items, count, state->message_ids.items);
  for (size_t i = 0; i < count; i++) {
    const entry *next = &state->entries.items[i];
    if (next->ts == TSP_NULL) continue;
    tsp_strid tag = next->line.tag.data ? tsp_intern(strings, next->line.tag) : 0;
    add_entry_event(self, chunk, next, tag, state->message_ids.items[i]);
    if (self->source == TSP_LOG_LOGCAT) add_duration_event(self, chunk, next, tag);
  }
}

static void handle_entry(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  (void)size;
  importer *self = context;
  tsp_trackers *trackers = self->import->trackers;
  uint8_t level = *payload++;
  tsp_log_entry row;
  row.pid = unpacked_id(tsp_varint_take(&payload));
  row.tid = unpacked_id(tsp_varint_take(&payload));
  row.tag = (tsp_strid)tsp_varint_take(&payload);
  row.message = (tsp_strid)tsp_varint_take(&payload);
  if (self->source == TSP_LOG_LOGCAT)
    tsp_logs_add_android(self->logs, ts, level, &row);
  else
    tsp_logs_add(self->logs, ts, self->source, level, &row);
  if (self->source == TSP_LOG_CLOUD_INIT)
    tsp_cloud_slices_add(&self->cloud_slices, ts,
                         tsp_interned_text(&trackers->draft.scribe.strings, row.message));
}

static void handle_duration(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  static const tsp_track_kind kind = {"logcat_duration", .name = "logcat",
                                      .dimensions = {{"utid"}}};
  tsp_trackers *trackers = ((importer *)context)->import->trackers;
  duration_event event;
  memcpy(&event, payload, size);
  int64_t utid = tsp_thread_in(&trackers->processes, event.pid, event.tid);
  tsp_row group = tsp_lane_group_of(&trackers->lanes, &kind, &utid);
  tsp_slice_event slice = {ts, tsp_lane_for_span(&trackers->lanes, group, ts, event.dur, NULL),
                           .category = event.tag, .name = event.name};
  tsp_slice_complete(&trackers->slices, &slice, event.dur, NULL);
}

/* Among several captures, the loader chooses whose wall clock SQL shows. */
static void finish(void *context) {
  tsp_trackers *trackers = ((importer *)context)->import->trackers;
  if (!trackers->draft.has_several && trackers->origin->base == TSP_TIME_WALL)
    tsp_clocks_add_wall_row(&trackers->draft, 0, 0);
}

static void *open_importer(const tsp_import *import, tsp_log_source source) {
  importer *self = TSP_NEW(import->memory, importer);
  *self = (importer){import, source, .logs = tsp_logs_of(import->trackers),
                     .cloud_slices = {import->trackers}};
  self->entry_kind = tsp_sorter_add_handler(import->sorter, handle_entry, self);
  self->duration_kind = tsp_sorter_add_handler(import->sorter, handle_duration, self);
  return self;
}

#define LOG_FORMAT(id, source, type, heading)                   \
  static bool detect_##id(tsp_str head) {                       \
    return detect(source, head);                                \
  }                                                             \
  static void *open_##id(const tsp_import *import) {            \
    return open_importer(import, source);                       \
  }                                                             \
  const tsp_format tsp_##id##_format = {.name = (type),         \
                                        .title = (heading),     \
                                        .stats = tsp_log_stats, \
                                        .detect = detect_##id,  \
                                        .open = open_##id,      \
                                        .cut = cut,             \
                                        .decode = decode,       \
                                        .commit = commit,       \
                                        .expand = expand,       \
                                        .finish = finish};

LOG_FORMAT(dmesg, TSP_LOG_DMESG, "dmesg", "dmesg")
LOG_FORMAT(cloud_init, TSP_LOG_CLOUD_INIT, "cloud_init", "cloud-init.log")
LOG_FORMAT(waagent, TSP_LOG_WAAGENT, "waagent", "waagent.log")
LOG_FORMAT(logcat, TSP_LOG_LOGCAT, "android_logcat", "logcat")
