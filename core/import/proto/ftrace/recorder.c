/* recorder.c: the counts that the recorder takes from the kernel when a trace starts and ends, and
 * the times from which its events count. */
#include "core/import/proto/ftrace/ftrace.h"

#define VALID_SINCE TSP_STR("ftrace_latest_data_start_ns")

TSP_DEFINE_STAT(ftrace_cpu_has_data_loss, DATA_LOSS, TRACE,
                "CPUs whose kernel buffer overflowed and lost events")

typedef struct count {
  uint32_t field;
  tsp_stat begin, end, delta;
} count;

#define STAT(name, severity, description) \
  { name, TSP_SEVERITY_##severity, TSP_STAT_FROM_TRACE, description }
#define COUNT(field, name, severity, description)                            \
  {                                                                          \
    field, STAT("ftrace_" name "_begin", INFO, description " at the start"), \
        STAT("ftrace_" name "_end", INFO, description " at the end"),        \
        STAT("ftrace_" name "_delta", severity, description)                 \
  }

static const count cpu_counts[] = {
    COUNT(2, "cpu_entries", INFO, "Events in a kernel buffer"),
    COUNT(3, "cpu_overrun", INFO, "Events overwritten in a kernel buffer"),
    COUNT(4, "cpu_commit_overrun", ERROR, "Events lost to nested writes in a kernel buffer"),
    COUNT(5, "cpu_bytes", INFO, "Bytes in a kernel buffer"),
    COUNT(8, "cpu_dropped_events", ERROR, "Events dropped by a full kernel buffer"),
    COUNT(9, "cpu_read_events", INFO, "Events read from a kernel buffer"),
};
static const count cpu_times[] = {
    COUNT(6, "cpu_oldest_event_ts", INFO, "Nanoseconds on a kernel buffer's oldest event"),
    COUNT(7, "cpu_now_ts", INFO, "Nanoseconds on a kernel buffer's clock"),
};
static const count kprobe_counts[] = {
    COUNT(1, "kprobe_hits", INFO, "Kprobe hits"),
    COUNT(2, "kprobe_misses", DATA_LOSS, "Kprobe hits that were missed"),
};

static void set_count(tsp_ftrace *self, const count *which, int64_t index, bool is_end,
                      const tsp_message *message) {
  tsp_stats *stats = &self->trackers->draft.scribe.stats;
  uint64_t value = tsp_get_uint(message, which->field);
  tsp_stats_set(stats, is_end ? &which->end : &which->begin, index, (int64_t)value);
  uint64_t first = tsp_map_get(&self->first_counts, (uintptr_t)which, (uint64_t)index);
  if (!is_end)
    tsp_map_set(&self->first_counts, (uintptr_t)which, (uint64_t)index, value + 1);
  else if (first)
    tsp_stats_set(stats, &which->delta, index, (int64_t)(value - (first - 1)));
}

static void read_cpu(tsp_ftrace *self, tsp_str bytes, bool is_end) {
  enum { CPU = 1 };
  tsp_message message;
  tsp_message_read(&message, bytes);
  int64_t cpu = tsp_get_int32(&message, CPU);
  for (size_t i = 0; i < TSP_COUNT_OF(cpu_counts); i++)
    set_count(self, &cpu_counts[i], cpu, is_end, &message);
  for (size_t i = 0; i < TSP_COUNT_OF(cpu_times); i++) {
    double ns = tsp_get_double(&message, cpu_times[i].field) * 1e9;
    tsp_stats_set(&self->trackers->draft.scribe.stats,
                  is_end ? &cpu_times[i].end : &cpu_times[i].begin, cpu,
                  ns >= 0 && ns < 0x1p63 ? (int64_t)ns : INT64_MAX);
  }
}

/* A sequence repeats them whenever it clears its state. */
static void count_setup_errors(tsp_ftrace *self, const tsp_packet *packet) {
  enum { ATRACE = 5, UNKNOWN_EVENT = 6, FAILED_EVENT = 7, FEATURE = 13 };
  if (tsp_map_get(&self->failed_sequences, packet->sequence->id, 0)) return;
  tsp_fields fields = tsp_fields_of(packet->content);
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    bool is_error = field.number == ATRACE || field.number == UNKNOWN_EVENT ||
                    field.number == FAILED_EVENT || field.number == FEATURE;
    if (!is_error || !tsp_field_bytes(&field).size) continue;
    tsp_packet_problem(packet, &tsp_stat_ftrace_setup_errors);
    tsp_map_set(&self->failed_sequences, packet->sequence->id, 0, true);
  }
}

void tsp_ftrace_read_stats(void *module, const tsp_packet *packet) {
  enum { PHASE = 1, CPU_STATS = 2, KEEPS_BUFFER = 8, PARSE_ERROR = 9, KPROBES = 10 };
  enum { START = 1, END = 2 };
  enum { ZERO_PADDED_PAGE = 12 };
  tsp_ftrace *self = module;
  tsp_message message;
  tsp_message_read(&message, packet->content);
  uint64_t phase = tsp_get_uint(&message, PHASE);
  if (phase != START && phase != END) {
    tsp_packet_problem(packet, &tsp_stat_ftrace_bundle_tokenizer_errors);
    return;
  }
  tsp_fields cpus = tsp_get_all(&message, CPU_STATS);
  for (tsp_str bytes; tsp_next_bytes(&cpus, CPU_STATS, &bytes);)
    read_cpu(self, bytes, phase == END);
  tsp_message kprobes;
  tsp_get_message(&message, KPROBES, &kprobes);
  for (size_t i = 0; i < TSP_COUNT_OF(kprobe_counts); i++)
    set_count(self, &kprobe_counts[i], TSP_NO_INDEX, phase == END, &kprobes);
  if (phase == START) {
    count_setup_errors(self, packet);
    self->keeps_old_events |= tsp_get_uint(&message, KEEPS_BUFFER) != 0;
  }
  tsp_numbers errors = tsp_get_numbers(&message, PARSE_ERROR, TSP_WIRE_VARINT);
  for (uint64_t error = 0; tsp_next_number(&errors, &error);)
    tsp_packet_problem(packet, error == ZERO_PADDED_PAGE
                                   ? &tsp_stat_ftrace_abi_errors_skipped_zero_data_length
                                   : &tsp_stat_ftrace_parse_errors);
}

void tsp_ftrace_valid_since(tsp_ftrace *ftrace, int64_t ts) {
  tsp_metadata *metadata = &ftrace->trackers->metadata;
  if (ts > tsp_metadata_get(metadata, VALID_SINCE))
    tsp_metadata_integer(metadata, TSP_METADATA_SINGLE, VALID_SINCE, ts);
}

bool tsp_ftrace_check_start(tsp_ftrace *ftrace, int64_t ts) {
  if (!ftrace->knows_start) {
    tsp_metadata *metadata = &ftrace->trackers->metadata;
    ftrace->knows_start = true;
    ftrace->valid_ts = tsp_metadata_get(metadata, VALID_SINCE);
    if (!ftrace->keeps_old_events)
      ftrace->start_ts = tsp_metadata_get(metadata, TSP_STR("tracing_started_ns"));
  }
  if (ts >= ftrace->start_ts) return true;
  tsp_stats_at_time(&ftrace->trackers->draft.scribe.stats,
                    &tsp_stat_ftrace_packet_before_tracing_start, ts);
  return false;
}
