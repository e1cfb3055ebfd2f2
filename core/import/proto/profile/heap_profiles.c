/* heap_profiles.c: the dumps of heapprofd.
 *
 * A dump may span packets, and its call stacks may follow its samples, so the samples wait for its
 * last packet. They hold totals since the profile began, and the rows hold what has changed. */
#include "core/import/proto/probe.h"
#include "core/import/proto/profile/callstacks.h"
#include "core/import/proto/profile/stats.h"

TSP_DEFINE_STATS(tsp_heap_profile_stats, TSP_HEAP_PROFILE_STATS)

enum { PACKET_PROFILE = 37, CLOCK_MONOTONIC_COARSE_ID = 4 };

typedef struct amount {
  int64_t count, size;
} amount;

typedef struct totals {
  amount allocated, freed;
} totals;

/* What a sample's totals are of. It has no padding, since its bytes are a key. */
typedef struct origin {
  uint64_t iid;
  uint32_t profile, pid;
  tsp_strid heap;
  tsp_row callsite;
} origin;

typedef struct heap_sample {
  origin origin;
  totals totals;
  uint64_t dump_time;
} heap_sample;

/* What is kept for each sequence. */
typedef struct writer {
  uint64_t epoch, next_index;
  uint32_t profile;
  tsp_sequence *tables; /* Android 10 interns in the dump itself, for that dump alone. */
  TSP_ARRAY(heap_sample) waiting;
} writer;

typedef struct heap_profiles {
  tsp_memory *memory;
  tsp_trackers *trackers;
  tsp_clocks *clocks;
  tsp_scribe *scribe;
  tsp_event_kind kind;
  tsp_map writers;
  uint32_t profile_count;
  tsp_pool origins;
  TSP_ARRAY(totals) reported; /* By origin. */
} heap_profiles;

/* The fields of ProcessHeapSamples. */
enum {
  PID = 1,
  SAMPLES,
  REJECTED = 4,
  STATS,
  DISCONNECTED,
  OVERRAN,
  CORRUPTED,
  DUMP_TIME,
  HIT_GUARDRAIL,
  HEAP_NAME,
  INTERVAL,
  ORIGINAL_INTERVAL,
  CLIENT_ERROR,
};

static writer *writer_of(heap_profiles *self, const tsp_sequence *sequence) {
  writer *state = tsp_map_get_pointer(&self->writers, sequence->id, 0);
  if (!state) {
    state = TSP_NEW(self->memory, writer);
    state->tables = tsp_sequence_new(self->memory, sequence->id);
    tsp_map_set_pointer(&self->writers, sequence->id, 0, state);
  }
  return state;
}

static void read_tables(const tsp_packet *packet, tsp_sequence *tables) {
  enum { STRINGS = 1, FRAMES, CALLSTACKS, MAPPINGS };
  tsp_fields fields = tsp_fields_of(packet->content);
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    tsp_str entry = tsp_field_bytes(&field);
    if (field.number == FRAMES) tsp_sequence_intern(tables, TSP_STACKS_FRAME, entry);
    if (field.number == CALLSTACKS) tsp_sequence_intern(tables, TSP_STACKS_CALLSTACK, entry);
    if (field.number == MAPPINGS) tsp_sequence_intern(tables, TSP_STACKS_MAPPING, entry);
    if (field.number != STRINGS) continue;
    tsp_sequence_intern(tables, TSP_STACKS_FUNCTION_NAME, entry);
    tsp_sequence_intern(tables, TSP_STACKS_MAPPING_PATH, entry);
    tsp_sequence_intern(tables, TSP_STACKS_BUILD_ID, entry);
  }
}

static void read_health(tsp_stats *stats, const tsp_message *dump, int64_t ts) {
  enum { HIT_TIMEOUT = 1, UNWOUND = 2, UNWIND_US = 5, BLOCKED_US = 6 };
  static const struct {
    uint32_t field;
    const tsp_stat *stat;
  } flags[] = {{DISCONNECTED, &tsp_stat_heapprofd_client_disconnected},
               {CORRUPTED, &tsp_stat_heapprofd_buffer_corrupted},
               {REJECTED, &tsp_stat_heapprofd_rejected_concurrent},
               {HIT_GUARDRAIL, &tsp_stat_heapprofd_hit_guardrail}};
  int64_t pid = tsp_get_int32(dump, PID);
  for (size_t i = 0; i < TSP_COUNT_OF(flags); i++)
    if (tsp_get_uint(dump, flags[i].field)) tsp_stats_add(stats, flags[i].stat, pid, 1);
  int32_t error = tsp_get_int32(dump, CLIENT_ERROR);
  if (error) tsp_stats_set(stats, &tsp_stat_heapprofd_client_error, pid, error);
  if (error == HIT_TIMEOUT || tsp_get_uint(dump, OVERRAN))
    tsp_stats_add(stats, &tsp_stat_heapprofd_buffer_overran, pid, 1);
  if (tsp_get_uint(dump, ORIGINAL_INTERVAL))
    tsp_stats_set(stats, &tsp_stat_heapprofd_sampling_interval_adjusted, pid,
                  (int64_t)(tsp_get_uint(dump, INTERVAL) - tsp_get_uint(dump, ORIGINAL_INTERVAL)));
  tsp_stats_set(stats, &tsp_stat_heapprofd_last_profile_timestamp, pid, ts);
  tsp_message work;
  tsp_get_message(dump, STATS, &work);
  tsp_stats_add(stats, &tsp_stat_heapprofd_unwind_samples, pid, tsp_get_int(&work, UNWOUND));
  tsp_stats_add(stats, &tsp_stat_heapprofd_unwind_time_us, pid, tsp_get_int(&work, UNWIND_US));
  tsp_stats_add(stats, &tsp_stat_heapprofd_client_spinlock_blocked, pid,
                tsp_get_int(&work, BLOCKED_US));
}

static void read_dump(heap_profiles *self, writer *state, const tsp_message *dump) {
  enum { CALLSTACK = 1, ALLOCATED, FREED, ALLOCATIONS = 5, FREES, PEAK = 8, PEAK_COUNT };
  tsp_str heap = tsp_get_bytes(dump, HEAP_NAME);
  heap_sample next = {
      {.profile = state->profile,
       .pid = (uint32_t)tsp_get_uint(dump, PID),
       .heap = tsp_intern(&self->scribe->strings, heap.size ? heap : TSP_STR("unknown"))},
      .dump_time = tsp_get_uint(dump, DUMP_TIME)};
  /* The versions that do not state this interval give wrong counts at the peak. */
  bool counts_peaks = tsp_get_uint(dump, ORIGINAL_INTERVAL);
  tsp_message sample;
  TSP_EACH_MESSAGE(sample, dump, SAMPLES) {
    next.origin.iid = tsp_get_uint(&sample, CALLSTACK);
    if (tsp_has(&sample, PEAK))
      next.totals = (totals){.allocated = {counts_peaks ? tsp_get_int(&sample, PEAK_COUNT) : 0,
                                           tsp_get_int(&sample, PEAK)}};
    else
      next.totals = (totals){{tsp_get_int(&sample, ALLOCATIONS), tsp_get_int(&sample, ALLOCATED)},
                             {tsp_get_int(&sample, FREES), tsp_get_int(&sample, FREED)}};
    *TSP_PUSH(self->memory, &state->waiting) = next;
  }
}

static void end_dump(heap_profiles *self, writer *state, const tsp_packet *packet) {
  tsp_packet in_dump = *packet;
  in_dump.sequence = state->tables;
  tsp_buffer *payload = tsp_event_start(&packet->chunk->events, self->kind, packet->ts, 0);
  for (size_t i = 0; i < state->waiting.count; i++) {
    heap_sample *sample = &state->waiting.items[i];
    uint64_t iid = sample->origin.iid;
    bool is_own = tsp_sequence_find(state->tables, TSP_STACKS_CALLSTACK, iid);
    sample->origin.callsite = tsp_interned_callstack(is_own ? &in_dump : packet, iid);
    if (sample->origin.callsite != TSP_NO_ROW)
      tsp_buffer_append(payload, (tsp_str){(const char *)sample, sizeof *sample});
  }
  state->waiting.count = 0;
  tsp_sequence_clear(state->tables);
}

static void read_profile(void *module, const tsp_packet *packet) {
  enum { DUMPS = 5, CONTINUED, INDEX };
  heap_profiles *self = module;
  tsp_stats *stats = &self->scribe->stats;
  writer *state = writer_of(self, packet->sequence);
  tsp_message profile, dump;
  if (!tsp_message_read(&profile, packet->content))
    tsp_packet_problem(packet, &tsp_stat_stackprofile_parser_error);
  uint64_t index = tsp_get_uint(&profile, INDEX);
  if (index == 0 && (!state->profile || state->epoch != packet->sequence->epoch))
    state->profile = ++self->profile_count;
  else if (index != state->next_index)
    tsp_packet_problem(packet, &tsp_stat_heapprofd_missing_packet);
  state->epoch = packet->sequence->epoch;
  state->next_index = index + 1;

  int64_t was_open = state->waiting.count > 0;
  read_tables(packet, state->tables);
  TSP_EACH_MESSAGE(dump, &profile, DUMPS) {
    read_health(stats, &dump, packet->ts);
    read_dump(self, state, &dump);
  }
  if (!tsp_get_uint(&profile, CONTINUED)) end_dump(self, state, packet);
  /* A dump counts as unfinished for as long as it is open. */
  tsp_stats_add(stats, &tsp_stat_heapprofd_non_finalized_profile, TSP_NO_INDEX,
                (state->waiting.count > 0) - was_open);
}

static void add_row(heap_profiles *self, int64_t ts, tsp_row upid, origin from, amount change) {
  if (change.count == 0 && change.size == 0) return;
  tsp_builder *table = &self->trackers->draft.tables[TSP_TABLE_heap_profile_allocation];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_ts, ts);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_upid, upid);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_heap_name, from.heap);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_callsite_id, from.callsite);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_count, change.count);
  tsp_builder_set(table, row, TSP_COL_heap_profile_allocation_size, change.size);
}

/* The four measures of Go's heap profiles, on the process's main thread. */
static void add_samples(heap_profiles *self, int64_t ts, origin from, totals change) {
  const struct {
    const char *event, *unit;
    int64_t weight;
  } measures[] = {{"alloc_objects", "count", change.allocated.count},
                  {"alloc_space", "bytes", change.allocated.size},
                  {"inuse_objects", "count", change.allocated.count - change.freed.count},
                  {"inuse_space", "bytes", change.allocated.size - change.freed.size}};
  tsp_interner *strings = &self->scribe->strings;
  tsp_sample sample = {ts, TSP_NULL, tsp_thread_in(&self->trackers->processes, from.pid, from.pid),
                       from.callsite, .source = tsp_intern_text(strings, "proto")};
  for (size_t i = 0; i < TSP_COUNT_OF(measures); i++) {
    if (measures[i].weight == 0) continue;
    sample.event = tsp_intern_text(strings, measures[i].event);
    sample.unit = tsp_intern_text(strings, measures[i].unit);
    sample.weight = measures[i].weight;
    tsp_sample_add(tsp_stacks_of(self->trackers), &sample);
  }
}

static bool has_grown(amount now, amount before, amount *growth) {
  if (now.count < before.count || now.size < before.size) return false;
  *growth = (amount){now.count - before.count, now.size - before.size};
  return true;
}

static void add_changes(heap_profiles *self, int64_t ts, const heap_sample *sample) {
  origin from = sample->origin;
  uint32_t id = tsp_pool_intern(&self->origins, (tsp_str){(const char *)&from, sizeof from});
  totals *reported = TSP_REACH(self->memory, &self->reported, id);
  totals change;
  if (!has_grown(sample->totals.allocated, reported->allocated, &change.allocated) ||
      !has_grown(sample->totals.freed, reported->freed, &change.freed)) {
    tsp_stats_add(&self->scribe->stats, &tsp_stat_heapprofd_malformed_packet, from.pid, 1);
    return;
  }
  *reported = sample->totals;
  /* ART reports no frees: the profiler infers false ones when an address is used again. */
  if (tsp_str_is(tsp_interned_text(&self->scribe->strings, from.heap), "com.android.art"))
    change.freed = (amount){0};
  tsp_row upid = tsp_process_of(&self->trackers->processes, from.pid);
  add_row(self, ts, upid, from, change.allocated);
  add_row(self, ts, upid, from, (amount){-change.freed.count, -change.freed.size});
  add_samples(self, ts, from, change);
}

/* A dump whose own time cannot be converted has that of its packet. */
static void handle_dump(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  heap_profiles *self = context;
  tsp_clock *coarse = tsp_clocks_get(self->clocks, CLOCK_MONOTONIC_COARSE_ID, 0);
  for (size_t at = 0; at < size; at += sizeof(heap_sample)) {
    heap_sample sample;
    memcpy(&sample, payload + at, sizeof sample);
    int64_t dump_ts = ts;
    tsp_clocks_convert(self->clocks, coarse, sample.dump_time, &dump_ts);
    add_changes(self, dump_ts, &sample);
  }
}

static void *open_heap_profiles(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  heap_profiles *self = TSP_NEW(import->memory, heap_profiles);
  *self = (heap_profiles){import->memory,
                          import->trackers,
                          proto->clocks,
                          &import->trackers->draft.scribe,
                          tsp_sorter_add_handler(import->sorter, handle_dump, self),
                          .writers.memory = import->memory};
  tsp_pool_init(&self->origins, import->memory);
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_PROFILE, .read = read_profile}, {0}};

const tsp_proto_module tsp_heap_profile_module = {claims, tsp_heap_profile_stats,
                                                  open_heap_profiles};
