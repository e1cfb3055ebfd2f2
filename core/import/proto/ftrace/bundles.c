/* bundles.c: the module for ftrace packets. It learns of each bundle what depends on the packets
 * before it, and leaves its events to the parallel step. */
#include "core/import/proto/ftrace/ftrace.h"

TSP_DEFINE_STATS(tsp_ftrace_stats, TSP_FTRACE_STATS)

enum { PACKET_BUNDLE = 1, PACKET_STATS = 34 };
enum {
  CPU = 1,
  LOST_EVENTS = 3,
  COMPACT = 4,
  CLOCK = 5,
  CLOCK_TIME = 6,
  BOOT_TIME = 7,
  LAST_READ_TIME = 9,
  PREVIOUS_END_TIME = 10,
  DESCRIPTOR = 11,
};

static tsp_ftrace_decoder *decoder_of(tsp_ftrace *self, tsp_chunk *chunk) {
  tsp_ftrace_decoder *decoder = tsp_map_get_pointer(&self->decoders, (uintptr_t)chunk, 0);
  if (decoder) return decoder;
  tsp_memory *memory = self->proto->import->memory;
  decoder = TSP_NEW(memory, tsp_ftrace_decoder);
  *decoder = (tsp_ftrace_decoder){self, chunk, memory, .symbols.memory = memory};
  tsp_map_set_pointer(&self->decoders, (uintptr_t)chunk, 0, decoder);
  return decoder;
}

static void decode_bundles(void *context) {
  tsp_ftrace_decoder *decoder = context;
  for (size_t i = 0; i < decoder->bundles.count; i++) {
    tsp_ftrace_decode_compact(decoder, &decoder->bundles.items[i]);
    tsp_ftrace_decode_events(decoder, &decoder->bundles.items[i]);
  }
  decoder->bundles.count = 0;
  tsp_map_clear(&decoder->symbols);
}

/* NULL if the recorder did not know its clock. The kernel's own clocks are in no snapshot packet,
 * so a bundle on one of them brings a reading of it. */
static tsp_clock *read_clock(tsp_ftrace *self, const tsp_packet *packet,
                             const tsp_message *bundle) {
  enum { BOOT, UNKNOWN, GLOBAL, LOCAL, RAW };
  enum { CLOCK_MONOTONIC_RAW_ID = 5, SEQUENCE_CLOCK_ID = 64 };
  tsp_clock *boot = tsp_packet_clock(packet, TSP_CLOCK_BOOTTIME);
  uint64_t kind = tsp_get_uint(bundle, CLOCK);
  if (kind == BOOT) return boot;
  if (kind != GLOBAL && kind != LOCAL && kind != RAW) return NULL;
  tsp_clock *clock =
      tsp_packet_clock(packet, kind == RAW ? CLOCK_MONOTONIC_RAW_ID : SEQUENCE_CLOCK_ID);
  uint64_t time = tsp_get_uint(bundle, CLOCK_TIME);
  if (tsp_has(bundle, CLOCK_TIME) && tsp_has(bundle, BOOT_TIME) && time != self->snapshot_ts) {
    self->snapshot_ts = time;
    const tsp_clock_reading readings[] = {{clock, time, 1, false},
                                          {boot, tsp_get_uint(bundle, BOOT_TIME), 1, false}};
    tsp_clocks_add_snapshot(self->proto->clocks, readings, TSP_COUNT_OF(readings));
  }
  return clock;
}

static void read_descriptors(tsp_ftrace *self, const tsp_packet *packet,
                             const tsp_message *bundle) {
  enum { NUMBER = 1, MESSAGE = 2 };
  tsp_fields fields = tsp_get_all(bundle, DESCRIPTOR);
  for (tsp_str bytes; tsp_next_bytes(&fields, DESCRIPTOR, &bytes);) {
    tsp_message descriptor;
    tsp_message_read(&descriptor, bytes);
    uint64_t number = tsp_get_uint(&descriptor, NUMBER);
    if (!tsp_ftrace_is_described(number) || tsp_map_get(&self->described, number, 0)) continue;
    tsp_ftrace_layout *layout = TSP_NEW(self->proto->import->memory, tsp_ftrace_layout);
    tsp_ftrace_layout_read(layout, tsp_get_bytes(&descriptor, MESSAGE),
                           &packet->chunk->scribe.strings);
    tsp_map_set_pointer(&self->described, number, 0, layout);
  }
}

/* A CPU's first bundle says where the one before it ended, if a ring buffer has lost that. */
static void read_losses(tsp_ftrace *self, const tsp_message *bundle, uint32_t cpu,
                        tsp_clock *clock) {
  if (tsp_get_uint(bundle, LOST_EVENTS))
    tsp_stats_set(&self->trackers->draft.scribe.stats, &tsp_stat_ftrace_cpu_has_data_loss, cpu, 1);
  bool *seen = TSP_REACH(self->proto->import->memory, &self->has_bundle, cpu);
  uint32_t field = tsp_has(bundle, PREVIOUS_END_TIME) ? PREVIOUS_END_TIME : LAST_READ_TIME;
  int64_t ts = 0;
  if (!*seen && tsp_has(bundle, field) &&
      tsp_clocks_convert(self->proto->clocks, clock, tsp_get_uint(bundle, field), &ts))
    tsp_ftrace_valid_since(self, ts);
  *seen = true;
}

/* A stream's first use on a CPU also ranks it for the CPUs below. */
static void rank_streams(tsp_ftrace *self, tsp_ftrace_bundle *bundle, bool has_events) {
  self->proto->import->sorter->keeps_to_rank = true;
  tsp_message compact;
  tsp_message_read(&compact, bundle->compact);
  const bool used[TSP_FTRACE_STREAMS] = {tsp_has(&compact, TSP_COMPACT_SWITCH_TIMES),
                                         tsp_has(&compact, TSP_COMPACT_WAKING_TIMES), has_events};
  for (size_t i = 0; i < TSP_FTRACE_STREAMS; i++) {
    if (!used[i]) continue;
    while (self->ranks[i].count <= bundle->cpu)
      *TSP_PUSH(self->proto->import->memory, &self->ranks[i]) = ++self->last_rank;
    bundle->ranks[i] = self->ranks[i].items[bundle->cpu];
  }
}

static void read_bundle(void *module, const tsp_packet *packet) {
  tsp_ftrace *self = module;
  tsp_clocks *clocks = self->proto->clocks;
  tsp_message fields;
  bool whole = tsp_message_scan(&fields, packet->content);
  bool has_cpu = tsp_has(&fields, CPU) && tsp_get_uint(&fields, CPU) < TSP_MOST_CPUS;
  if (!whole || !has_cpu) tsp_packet_problem(packet, &tsp_stat_ftrace_bundle_tokenizer_errors);
  if (!has_cpu) return;
  read_descriptors(self, packet, &fields);
  tsp_clock *clock = read_clock(self, packet, &fields);
  if (!clock || !tsp_clocks_reach(clocks, clock)) {
    tsp_packet_problem(packet, &tsp_stat_ftrace_unknown_clock);
    return;
  }
  clocks->in_use = true;

  tsp_ftrace_decoder *decoder = decoder_of(self, packet->chunk);
  tsp_ftrace_bundle bundle = {
      .bytes = tsp_has(&fields, TSP_FTRACE_BUNDLE_EVENT) ? packet->content : TSP_STR(""),
      .compact = tsp_get_bytes(&fields, COMPACT),
      .offset = packet->offset,
      .cpu = (uint32_t)tsp_get_uint(&fields, CPU),
      .clock = clock == clocks->trace_clock ? NULL : clock,
      .symbols = {&decoder->symbols, decoder->bundles.count},
  };
  read_losses(self, &fields, bundle.cpu, clock);
  rank_streams(self, &bundle, bundle.bytes.size > 0);
  if (packet->sequence->messages.size) tsp_ftrace_find_symbols(decoder, &bundle, packet->sequence);
  *TSP_PUSH(decoder->memory, &decoder->bundles) = bundle;
  if (bundle.clock) /* Only the ordered step may use the clocks. */
    decode_bundles(decoder);
  else if (decoder->bundles.count == 1)
    tsp_packet_defer(packet, decode_bundles, decoder);
}

static void *open_ftrace(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  tsp_ftrace *self = TSP_NEW(import->memory, tsp_ftrace);
  *self = (tsp_ftrace){proto, import->trackers, tsp_kernel_of(import->trackers),
                       .keeps_rows = !import->options->no_ftrace_raw};
  self->decoders = self->described = self->first_counts = self->failed_sequences =
      (tsp_map){.memory = import->memory};
  tsp_kernel_declare_stats(&import->trackers->draft.scribe.stats);
  tsp_ftrace_open_events(self);
  tsp_ftrace_open_compact(self);
  return self;
}

static const tsp_packet_claim claims[] = {
    {PACKET_BUNDLE, read_bundle, .raw = false},
    {PACKET_STATS, tsp_ftrace_read_stats, .raw = true},
    {0},
};

const tsp_proto_module tsp_ftrace_module = {claims, tsp_ftrace_stats, open_ftrace};
