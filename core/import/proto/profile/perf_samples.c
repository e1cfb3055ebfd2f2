/* perf_samples.c: the samples of traced_perf, and the counters that were read with them.
 *
 * An event's payload is the index of its setup, its call site and then the PerfSample itself. */
#include "core/import/perf/stats.h"
#include "core/import/proto/probe.h"
#include "core/import/proto/profile/callstacks.h"
#include "core/import/proto/profile/stats.h"

TSP_DEFINE_STATS(tsp_perf_sample_stats, TSP_PERF_SAMPLE_STATS)

enum { PACKET_PERF_SAMPLE = 66, MOST_COUNTERS = 64, NS_PER_S = 1000000000 };

/* The fields of PerfSample. */
enum {
  CPU = 1,
  PID,
  TID,
  CALLSTACK,
  CPU_MODE,
  TIMEBASE_COUNT,
  FOLLOWER_COUNTS,
  UNWIND_ERROR = 16,
  RECORDS_LOST,
  SKIP_REASON,
  PRODUCER_EVENT,
};

/* What a sequence's defaults say is sampled. */
typedef struct setup {
  uint32_t sequence_id;
  uint64_t changes;              /* Of the sequence, when they were read. */
  TSP_ARRAY(tsp_strid) counters; /* The timebase, then its followers. */
  tsp_strid unit;
  int64_t period; /* 0 if it varies. */
  int64_t shard_count, chosen_shard;
} setup;

typedef struct perf_samples {
  tsp_memory *memory;
  tsp_trackers *trackers;
  tsp_interner *strings;
  tsp_event_kind kind;
  TSP_ARRAY(setup) setups;

  tsp_map latest_setups, sessions; /* By sequence. Plus one. */
  tsp_map last_counts;             /* By track. */
  tsp_strid source, count_unit;
  tsp_buffer text;
} perf_samples;

/* A timebase and a follower number the same fields differently. */
typedef struct counter_fields {
  uint32_t name, counter, tracepoint, raw, modifiers;
} counter_fields;

static const char *name_in(const char *const *names, size_t count, uint64_t number) {
  return number < count && names[number] ? names[number] : "unknown";
}

static void write_base_name(tsp_buffer *out, const tsp_message *event, counter_fields fields) {
  static const char *const counters[] = {NULL,
                                         "cpu-clock",
                                         "page-faults",
                                         "task-clock",
                                         "context-switches",
                                         "cpu-migrations",
                                         "minor-faults",
                                         "major-faults",
                                         "alignment-faults",
                                         "emulation-faults",
                                         "cpu-cycles",
                                         "instructions",
                                         "cache-references",
                                         "cache-misses",
                                         "branch-instructions",
                                         "branch-misses",
                                         "bus-cycles",
                                         "stalled-cycles-frontend",
                                         "stalled-cycles-backend",
                                         "ref-cycles",
                                         "dummy"};
  tsp_message part;
  if (tsp_has(event, fields.tracepoint)) {
    tsp_get_message(event, fields.tracepoint, &part);
    tsp_buffer_append(out, tsp_get_bytes(&part, 1));
  } else if (tsp_has(event, fields.raw)) {
    tsp_get_message(event, fields.raw, &part);
    tsp_buffer_append(out, TSP_STR("raw"));
    for (uint32_t field = 1; field <= 4; field++) /* The type and the three configs. */
      tsp_buffer_printf(out, ".0x%llx", (unsigned long long)tsp_get_uint(&part, field));
  } else {
    tsp_buffer_printf(
        out, "%s", name_in(counters, TSP_COUNT_OF(counters), tsp_get_uint(event, fields.counter)));
  }
}

static tsp_strid name_of_counter(perf_samples *self, const tsp_message *event,
                                 counter_fields fields) {
  tsp_buffer *name = &self->text;
  name->size = 0;
  tsp_buffer_append(name, tsp_get_bytes(event, fields.name));
  if (name->size == 0) write_base_name(name, event, fields);
  size_t base_size = name->size;
  tsp_numbers modifiers = tsp_get_numbers(event, fields.modifiers, TSP_WIRE_VARINT);
  for (uint64_t modifier = 0; tsp_next_number(&modifiers, &modifier);) {
    if (modifier < 1 || modifier > 3) continue;
    if (name->size == base_size) tsp_buffer_byte(name, ':');
    tsp_buffer_byte(name, (uint8_t) "ukh"[modifier - 1]);
  }
  return tsp_intern(self->strings, tsp_buffer_str(name));
}

static void read_timebase(perf_samples *self, const tsp_message *timebase, setup *out) {
  enum { PERIOD = 1, FREQUENCY = 2, CPU_CLOCK = 1, TASK_CLOCK = 3 };
  const counter_fields fields = {.name = 10, .counter = 4, .tracepoint = 3, .raw = 5, 12};
  *TSP_PUSH(self->memory, &out->counters) = name_of_counter(self, timebase, fields);
  uint64_t counter = tsp_get_uint(timebase, fields.counter);
  bool is_clock = counter == CPU_CLOCK || counter == TASK_CLOCK;
  out->unit = is_clock ? tsp_intern_text(self->strings, "nanoseconds") : self->count_unit;
  out->period = TSP_MAX(tsp_get_int(timebase, PERIOD), 0);
  if (is_clock && tsp_get_int(timebase, FREQUENCY) > 0)
    out->period = NS_PER_S / tsp_get_int(timebase, FREQUENCY);
}

static setup read_setup(perf_samples *self, const tsp_sequence *sequence) {
  enum { PERF_DEFAULTS = 12, TIMEBASE = 1, SHARD_COUNT = 2, CHOSEN_SHARD = 3, FOLLOWERS = 4 };
  const counter_fields follower_fields = {.name = 4, .counter = 1, .tracepoint = 2, .raw = 3, 5};
  tsp_message all, defaults, event;
  tsp_message_read(&all, tsp_buffer_str(&sequence->defaults));
  tsp_get_message(&all, PERF_DEFAULTS, &defaults);
  setup out = {sequence->id, sequence->changes, .shard_count = tsp_get_int(&defaults, SHARD_COUNT),
               .chosen_shard = tsp_get_int(&defaults, CHOSEN_SHARD)};
  if (tsp_has(&all, PERF_DEFAULTS))
    tsp_get_message(&defaults, TIMEBASE, &event);
  else /* Android 11 has no defaults, and only `counter: SW_CPU_CLOCK`. */
    tsp_message_read(&event, TSP_STR("\x20\x01"));
  read_timebase(self, &event, &out);
  TSP_EACH_MESSAGE(event, &defaults, FOLLOWERS) {
    if (out.counters.count < MOST_COUNTERS)
      *TSP_PUSH(self->memory, &out.counters) = name_of_counter(self, &event, follower_fields);
  }
  return out;
}

/* A sequence that has lost its defaults goes on sampling what it did. */
static size_t setup_of(perf_samples *self, const tsp_sequence *sequence) {
  size_t known = tsp_map_get(&self->latest_setups, sequence->id, 0);
  if (known &&
      (self->setups.items[known - 1].changes == sequence->changes || sequence->defaults.size == 0))
    return known - 1;
  setup fresh = read_setup(self, sequence);
  *TSP_PUSH(self->memory, &self->setups) = fresh;
  tsp_map_set(&self->latest_setups, sequence->id, 0, self->setups.count);
  return self->setups.count - 1;
}

static void read_sample(void *module, const tsp_packet *packet) {
  perf_samples *self = module;
  tsp_message sample;
  if (!tsp_message_read(&sample, packet->content) || tsp_get_uint(&sample, CPU) >= TSP_MOST_CPUS) {
    tsp_packet_problem(packet, &tsp_stat_stackprofile_parser_error);
    return;
  }
  tsp_buffer *payload = tsp_event_start(&packet->chunk->events, self->kind, packet->ts, 0);
  tsp_buffer_varint(payload, setup_of(self, packet->sequence));
  tsp_buffer_varint(payload, tsp_has(&sample, CALLSTACK)
                                 ? tsp_interned_callstack(packet, tsp_get_uint(&sample, CALLSTACK))
                                 : TSP_NO_ROW);
  tsp_buffer_append(payload, packet->content);
}

static tsp_row session_of(perf_samples *self, const setup *sampled) {
  uint64_t known = tsp_map_get(&self->sessions, sampled->sequence_id, 0);
  if (known) return (tsp_row)known - 1;
  tsp_draft *draft = &self->trackers->draft;
  tsp_row id = tsp_builder_add(&draft->tables[TSP_TABLE_perf_session]);
  tsp_map_set(&self->sessions, sampled->sequence_id, 0, id + 1);
  if (sampled->shard_count > 0) {
    tsp_stats *stats = &draft->scribe.stats;
    tsp_stats_set(stats, &tsp_stat_perf_process_shard_count, id, sampled->shard_count);
    tsp_stats_set(stats, &tsp_stat_perf_chosen_process_shard, id, sampled->chosen_shard);
  }
  return id;
}

static tsp_row track_of(perf_samples *self, int64_t cpu, tsp_row session, tsp_strid name,
                        bool is_timebase) {
  static const tsp_track_kind kind = {
      "perf_cpu_counter", .counter = true,
      .dimensions = {{"cpu"}, {"perf_session_id"}, {"name", TSP_ARG_STRING}}};
  tsp_tracks *tracks = &self->trackers->tracks;
  bool is_new = false;
  tsp_row id = tsp_track_of(tracks, &kind, (int64_t[]){cpu, session, name}, &is_new);
  if (!is_new) return id;
  tsp_track *track = tsp_track_at(tracks, id);
  track->name = name;
  tsp_arg_writer *args = &self->trackers->draft.scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, "is_timebase"), TSP_ARG_BOOL, is_timebase);
  tsp_arg_merge(args, &track->args, tsp_arg_take(args));
  return id;
}

/* Counts what the packet says was lost. True if it is only such a report, and no sample. */
static bool count_losses(perf_samples *self, int64_t ts, const tsp_message *sample,
                         tsp_row session) {
  enum { READ_STAGE = 1, UNWIND_STAGE, UNWIND_QUEUE, STOP_REASON = 1, GUARDRAIL = 1 };
  tsp_stats *stats = &self->trackers->draft.scribe.stats;
  if (tsp_get_int(sample, RECORDS_LOST) > 0) {
    tsp_stats_add(stats, &tsp_stat_perf_cpu_lost_records, tsp_get_int(sample, CPU),
                  tsp_get_int(sample, RECORDS_LOST));
    return true;
  }
  if (tsp_has(sample, PRODUCER_EVENT)) {
    tsp_message event;
    tsp_get_message(sample, PRODUCER_EVENT, &event);
    if (tsp_get_uint(&event, STOP_REASON) == GUARDRAIL)
      tsp_stats_set(stats, &tsp_stat_perf_guardrail_stop_ts, session, ts);
    return true;
  }
  uint64_t reason = tsp_get_uint(sample, SKIP_REASON);
  if (reason == READ_STAGE || reason == UNWIND_STAGE)
    tsp_stats_at_time(stats, &tsp_stat_perf_samples_skipped, ts);
  if (reason == UNWIND_QUEUE) tsp_stats_at_time(stats, &tsp_stat_perf_samples_skipped_dataloss, ts);
  return false;
}

static void add_counters(perf_samples *self, int64_t ts, const tsp_message *sample,
                         const tsp_row *tracks, size_t track_count) {
  tsp_draft *draft = &self->trackers->draft;
  if (tsp_has(sample, TIMEBASE_COUNT))
    tsp_draft_add_counter(draft, ts, tracks[0], (double)tsp_get_uint(sample, TIMEBASE_COUNT));
  tsp_numbers counts = tsp_get_numbers(sample, FOLLOWER_COUNTS, TSP_WIRE_VARINT);
  uint64_t count = 0;
  for (size_t i = 1; i < track_count && tsp_next_number(&counts, &count); i++)
    tsp_draft_add_counter(draft, ts, tracks[i], (double)count);
}

/* Where the period varies, it is how far the CPU's counter has run since its last sample. */
static void weigh(perf_samples *self, const setup *sampled, const tsp_message *sample,
                  tsp_row track, tsp_sample *out) {
  out->unit = sampled->unit;
  out->weight = sampled->period;
  if (sampled->period) return;
  if (!tsp_has(sample, TIMEBASE_COUNT)) {
    out->unit = self->count_unit;
    out->weight = 1;
    return;
  }
  uint64_t count = TSP_MIN(tsp_get_uint(sample, TIMEBASE_COUNT), INT64_MAX);
  uint64_t last = tsp_map_get(&self->last_counts, track, 0);
  out->weight = (int64_t)(count >= last ? count - last : count);
  tsp_map_set(&self->last_counts, track, 0, count);
}

static void add_row(perf_samples *self, const tsp_message *sample, const tsp_sample *common,
                    tsp_row session) {
  static const char *const modes[] = {NULL,         "kernel",       "user",
                                      "hypervisor", "guest_kernel", "guest_user"};
  static const char *const errors[] = {
      NULL,          "none",        "memory_invalid",      "unwind_info",
      "unsupported", "invalid_map", "max_frames_exceeded", "repeated_frame",
      "invalid_elf", "system_call", "thread_timeout",      "thread_does_not_exist",
      "bad_arch",    "maps_parse",  "invalid_parameter",   "ptrace_call"};
  const char *mode = name_in(modes, TSP_COUNT_OF(modes), tsp_get_uint(sample, CPU_MODE));
  const char *error = name_in(errors, TSP_COUNT_OF(errors), tsp_get_uint(sample, UNWIND_ERROR));
  tsp_builder *table = &self->trackers->draft.tables[TSP_TABLE_perf_sample];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_perf_sample_ts, common->ts);
  tsp_builder_set(table, row, TSP_COL_perf_sample_utid, common->utid);
  tsp_builder_set(table, row, TSP_COL_perf_sample_cpu, common->cpu);
  tsp_builder_set(table, row, TSP_COL_perf_sample_cpu_mode, tsp_intern_text(self->strings, mode));
  tsp_builder_set(table, row, TSP_COL_perf_sample_callsite_id, tsp_row_cell(common->callsite));
  if (tsp_has(sample, UNWIND_ERROR))
    tsp_builder_set(table, row, TSP_COL_perf_sample_unwind_error,
                    tsp_intern_text(self->strings, error));
  tsp_builder_set(table, row, TSP_COL_perf_sample_perf_session_id, session);
}

static void handle_sample(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  perf_samples *self = context;
  const uint8_t *at = payload;
  const setup *sampled = &self->setups.items[tsp_varint_take(&at)];
  tsp_sample row = {ts, TSP_NULL, .callsite = (tsp_row)tsp_varint_take(&at),
                    .event = sampled->counters.items[0], .source = self->source};
  tsp_message sample;
  tsp_message_read(&sample, (tsp_str){(const char *)at, size - (size_t)(at - payload)});

  tsp_row session = session_of(self, sampled);
  int64_t cpu = tsp_get_int(&sample, CPU);
  tsp_row tracks[MOST_COUNTERS] = {0};
  for (size_t i = 0; i < sampled->counters.count; i++)
    tracks[i] = track_of(self, cpu, session, sampled->counters.items[i], i == 0);
  if (count_losses(self, ts, &sample, session)) return;

  add_counters(self, ts, &sample, tracks, sampled->counters.count);
  weigh(self, sampled, &sample, tracks[0], &row);
  row.utid = tsp_thread_in(&self->trackers->processes, (uint32_t)tsp_get_uint(&sample, PID),
                           (uint32_t)tsp_get_uint(&sample, TID));
  if (tsp_has(&sample, CPU) && tsp_cpu_of(&self->trackers->tracks, (uint64_t)cpu)) row.cpu = cpu;
  add_row(self, &sample, &row, session);
  tsp_sample_add(tsp_stacks_of(self->trackers), &row);
}

static void *open_perf_samples(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  perf_samples *self = TSP_NEW(import->memory, perf_samples);
  self->memory = self->latest_setups.memory = self->sessions.memory = import->memory;
  self->last_counts.memory = self->text.memory = import->memory;
  self->trackers = import->trackers;
  self->strings = &import->trackers->draft.scribe.strings;
  self->kind = tsp_sorter_add_handler(import->sorter, handle_sample, self);
  self->source = tsp_intern_text(self->strings, "proto");
  self->count_unit = tsp_intern_text(self->strings, "count");
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_PERF_SAMPLE, .read = read_sample}, {0}};

const tsp_proto_module tsp_perf_sample_module = {claims, tsp_perf_sample_stats, open_perf_samples};
