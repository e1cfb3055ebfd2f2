/* process_memory.c: the module for each process's memory counters and its score with the OOM
 * killer.
 *
 * These events name a thread, whose process may become known only later. Such a value waits for its
 * track until the load ends, and goes to a track of the thread if the process is never known. */
#include "core/kernel/module.h"
#include "core/track/shared_tracks.h"

#define PROCESS_MEMORY_STATS(X)                                                     \
  X(rss_stat_negative_size, INFO, ANALYSIS, "Memory counters with a negative size") \
  X(rss_stat_unknown_thread_for_mm_id, INFO, ANALYSIS,                              \
    "Memory counters of an address space whose process is not known")               \
  X(mm_unknown_type, ERROR, ANALYSIS, "Memory management records of an unknown type")
TSP_DEFINE_STATS(tsp_process_memory_stats, PROCESS_MEMORY_STATS)

/* The two kinds have the same dimensions after the first. */
typedef struct family {
  const tsp_track_kind *of_process;
  tsp_track_kind of_thread;
} family;

static const tsp_track_kind process_latency_track = {
    "mm_event", true, "mem.mm.{1}.{2}",
    .dimensions = {
        {"upid"}, {"mm_event_type", TSP_ARG_STRING}, {"mm_event_metric", TSP_ARG_STRING}}};
static const family latencies = {
    &process_latency_track,
    {"mm_event_thread_fallback", true, "mem.mm.{1}.{2}",
     .dimensions = {
         {"utid"}, {"mm_event_type", TSP_ARG_STRING}, {"mm_event_metric", TSP_ARG_STRING}}}};
static const family sizes = {&tsp_process_memory_track,
                             {"process_memory_thread_fallback", true, "mem.{1}",
                              .dimensions = {{"utid"}, {"process_memory_key", TSP_ARG_STRING}}}};
static const family scores = {
    &tsp_oom_score_track,
    {"oom_score_adj_thread_fallback", true, "oom_score_adj", .dimensions = {{"utid"}}}};

typedef struct reading {
  const family *family;
  tsp_row utid;
  tsp_strid keys[2]; /* The other dimensions. */
  tsp_row row;       /* In `counter`. */
} reading;

static const char *const member_names[] = {"rss.file",  "rss.anon",      "swap",
                                           "rss.shmem", "unreclaimable", "unknown"};

typedef struct process_memory {
  tsp_trackers *trackers;
  tsp_scribe *scribe;
  TSP_ARRAY(reading) waiting;
  tsp_map owners; /* From an address space's id to the thread that last ran in it, plus one. */
  tsp_arg_name utid_key;
  tsp_strid members[TSP_COUNT_OF(member_names)];
} process_memory;

static tsp_strid word(process_memory *self, const char *text) {
  return tsp_intern_text(&self->scribe->strings, text);
}

static void init(void *tracker, tsp_trackers *trackers) {
  process_memory *self = tracker;
  self->trackers = trackers;
  self->scribe = &trackers->draft.scribe;
  self->owners.memory = trackers->draft.memory;
  self->utid_key = tsp_arg_named(&self->scribe->args, "utid");
  for (size_t i = 0; i < TSP_COUNT_OF(member_names); i++)
    self->members[i] = word(self, member_names[i]);
}

static tsp_row track_of(tsp_trackers *trackers, const reading *of) {
  tsp_row upid = tsp_thread_at(&trackers->processes, of->utid)->upid;
  bool has_process = upid != TSP_NO_ROW;
  int64_t dimensions[] = {has_process ? upid : of->utid, of->keys[0], of->keys[1]};
  return tsp_track_of(&trackers->tracks,
                      has_process ? of->family->of_process : &of->family->of_thread, dimensions,
                      NULL);
}

static void finish(void *tracker) {
  process_memory *self = tracker;
  for (size_t i = 0; i < self->waiting.count; i++) {
    const reading *late = &self->waiting.items[i];
    tsp_builder_set(&self->trackers->draft.tables[TSP_TABLE_counter], late->row,
                    TSP_COL_counter_track_id, track_of(self->trackers, late));
  }
}

static void add_reading(process_memory *self, int64_t ts, reading added, int64_t value) {
  tsp_draft *draft = &self->trackers->draft;
  bool waits = tsp_thread_at(&self->trackers->processes, added.utid)->upid == TSP_NO_ROW;
  added.row =
      tsp_draft_add_counter(draft, ts, waits ? 0 : track_of(self->trackers, &added), (double)value);
  if (waits) *TSP_PUSH(draft->memory, &self->waiting) = added;
  tsp_arg_add(&self->scribe->args, self->utid_key, TSP_ARG_UINT, added.utid);
  tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], added.row,
                        TSP_COL_counter_arg_set_id, tsp_arg_take(&self->scribe->args));
}

static bool is_alive(const tsp_processes *processes, tsp_row utid) {
  const tsp_thread *thread = tsp_thread_at(processes, utid);
  return thread->end_ts == TSP_NULL &&
         (thread->upid == TSP_NO_ROW || !tsp_process_at(processes, thread->upid)->replaced);
}

/* A thread of the address space that changed, which reclaim and exit make another than the running
 * thread's. TSP_NO_ROW if none is known: the ids of those that have gone are used again. */
static tsp_row owner_of(process_memory *self, const tsp_kernel_event *event, uint64_t space,
                        bool is_current) {
  if (is_current) {
    tsp_row utid = tsp_event_utid(event);
    tsp_map_set(&self->owners, space, 0, utid + 1ULL);
    return utid;
  }
  tsp_row utid = (tsp_row)tsp_map_get(&self->owners, space, 0) - 1;
  return utid != TSP_NO_ROW && is_alive(&self->trackers->processes, utid) ? utid : TSP_NO_ROW;
}

/* Marks the event that names an address space even when it leaves the fields out, as zeros. */
enum { ALWAYS_NAMES_SPACE = 1 };

static void on_resident_size(void *state, const tsp_kernel_event *event) {
  enum { MEMBER, SIZE, SPACE, IS_CURRENT };
  process_memory *self = state;
  int64_t size = tsp_field_integer(event, SIZE);
  if (size < 0) {
    tsp_stats_at_time(&self->scribe->stats, &tsp_stat_rss_stat_negative_size, event->ts);
    return;
  }
  bool names_space = event->variant == ALWAYS_NAMES_SPACE ||
                     (tsp_field_exists(event, SPACE) && tsp_field_exists(event, IS_CURRENT));
  tsp_row utid = names_space ? owner_of(self, event, (uint64_t)tsp_field_integer(event, SPACE),
                                        tsp_field_integer(event, IS_CURRENT) != 0)
                             : tsp_event_utid(event);
  if (utid == TSP_NO_ROW) {
    tsp_stats_at_time(&self->scribe->stats, &tsp_stat_rss_stat_unknown_thread_for_mm_id, event->ts);
    return;
  }
  size_t member = (uint32_t)tsp_field_integer(event, MEMBER);
  tsp_strid key = self->members[TSP_MIN(member, TSP_COUNT_OF(member_names) - 1)];
  add_reading(self, event->ts, (reading){&sizes, utid, .keys = {key}}, size);
}

static void on_buffer_size(void *state, const tsp_kernel_event *event) {
  reading added = {&sizes, tsp_event_utid(event), .keys = {word(state, "dmabuf_rss")}};
  add_reading(state, event->ts, added, tsp_field_integer(event, 0));
}

static void on_latencies(void *state, const tsp_kernel_event *event) {
  enum { TYPE, FIRST_METRIC };
  static const char *const types[] = {"min_flt", "maj_flt", "read_io",   "compaction",
                                      "reclaim", "swp_flt", "kern_alloc"};
  static const char *const metrics[] = {"count", "max_lat", "avg_lat"};
  process_memory *self = state;
  tsp_row utid = tsp_event_utid(event);
  uint64_t type = (uint64_t)tsp_field_integer(event, TYPE);
  if (type >= TSP_COUNT_OF(types)) {
    tsp_stats_at_time(&self->scribe->stats, &tsp_stat_mm_unknown_type, event->ts);
    return;
  }
  for (size_t i = 0; i < TSP_COUNT_OF(metrics); i++) {
    reading added = {&latencies, utid, .keys = {word(self, types[type]), word(self, metrics[i])}};
    add_reading(self, event->ts, added, tsp_field_integer(event, FIRST_METRIC + i));
  }
}

/* Some recorders wrote a negative score without extending its sign. */
static void on_score(void *state, const tsp_kernel_event *event) {
  enum { TID, SCORE };
  tsp_row utid = tsp_thread_of(&event->trackers->processes, tsp_field_tid(event, TID));
  add_reading(state, event->ts, (reading){&scores, .utid = utid},
              (int16_t)tsp_field_integer(event, SCORE));
}

static void on_victim(void *state, const tsp_kernel_event *event) {
  tsp_trackers *trackers = event->trackers;
  tsp_row utid = tsp_thread_of(&trackers->processes, tsp_field_tid(event, 0));
  tsp_slice_event slice = {event->ts, tsp_track_of_thread(&trackers->tracks, utid),
                           .name = word(state, "mem.oom_kill")};
  tsp_slice_complete(&trackers->slices, &slice, 0, NULL);
}

static const tsp_kernel_handler handlers[] = {
    {"rss_stat", on_resident_size, .fields = {"member", "size", "mm_id", "curr"}},
    {"rss_stat_throttled", on_resident_size, .fields = {"member", "size", "mm_id", "curr"},
     .variant = ALWAYS_NAMES_SPACE},
    {"dmabuf_rss_stat", on_buffer_size, .fields = {"rss"}},
    {"mm_event_record", on_latencies, .fields = {"type", "count", "max_lat", "avg_lat"}},
    {"oom_score_adj_update", on_score, .fields = {"pid", "oom_score_adj"}},
    {"mark_victim", on_victim, .fields = {"pid"}},
    {0},
};

static const tsp_tracker_type state_type = {sizeof(process_memory), init, finish};

const tsp_kernel_module tsp_process_memory_module = {handlers, &state_type,
                                                     tsp_process_memory_stats};
