/* chrome_samples.c: the streaming profile packets of Chrome's sampling profiler. Their thread and
 * their times come from the state that track events keep for the sequence. */
#include "core/import/proto/profile/callstacks.h"
#include "core/import/proto/profile/stats.h"
#include "core/import/proto/track_event/track_event.h"

TSP_DEFINE_STATS(tsp_callstack_stats, TSP_CALLSTACK_STATS)

enum { PACKET_STREAMING_PROFILE = 54 };

typedef struct chrome_samples {
  tsp_trackers *trackers;
  tsp_event_kind kind;
  tsp_strid event, unit, source;
} chrome_samples;

static void read_samples(void *module, const tsp_packet *packet) {
  enum { CALLSTACKS = 1, DELTAS_US = 2, PRIORITY = 3 };
  const chrome_samples *self = module;
  tsp_track_events *track_events = packet->proto->track_events;
  tsp_event_sequence *state = tsp_event_sequence_of(track_events, packet->sequence);
  const tsp_event_writer *writer = &track_events->writers.items[state->writer];
  tsp_clock *monotonic = tsp_packet_clock(packet, TSP_CLOCK_MONOTONIC);
  tsp_message samples;
  bool whole = tsp_message_read(&samples, packet->content);
  tsp_numbers callstacks = tsp_get_numbers(&samples, CALLSTACKS, TSP_WIRE_VARINT);
  tsp_numbers deltas = tsp_get_numbers(&samples, DELTAS_US, TSP_WIRE_VARINT);
  uint64_t iid = 0;
  for (uint64_t delta = 0; tsp_next_number(&deltas, &delta);) {
    int64_t ts = 0;
    if (__builtin_add_overflow(state->ts, tsp_us_to_ns((int64_t)delta), &ts) || ts < 0) {
      tsp_packet_problem(packet, &tsp_stat_streaming_profile_invalid_timestamp);
      return;
    }
    state->ts = ts;
    if (!tsp_next_number(&callstacks, &iid)) continue;
    tsp_row callsite = tsp_interned_callstack(packet, iid);
    if (callsite == TSP_NO_ROW) continue;
    tsp_clocks_convert(packet->proto->clocks, monotonic, (uint64_t)ts, &ts);
    tsp_buffer *payload = tsp_event_start(&packet->chunk->events, self->kind, ts, 0);
    tsp_buffer_varint(payload, callsite);
    tsp_buffer_varint(payload, (uint64_t)writer->pid);
    tsp_buffer_varint(payload, (uint64_t)writer->tid);
    tsp_buffer_varint(payload, (uint32_t)tsp_get_uint(&samples, PRIORITY));
  }
  if (!whole || tsp_next_number(&callstacks, &iid))
    tsp_packet_problem(packet, &tsp_stat_stackprofile_parser_error);
}

static void handle_sample(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  (void)size;
  const chrome_samples *self = context;
  tsp_row callsite = (tsp_row)tsp_varint_take(&payload);
  int64_t pid = (int64_t)tsp_varint_take(&payload);
  int64_t tid = (int64_t)tsp_varint_take(&payload);
  tsp_sample sample = {
      ts,           TSP_NULL,    tsp_thread_in(&self->trackers->processes, pid, tid),
      callsite,     self->event, self->unit,
      self->source, .weight = 1};
  tsp_cpu_sample_add(tsp_stacks_of(self->trackers), &sample, (int32_t)tsp_varint_take(&payload));
}

static void *open_chrome_samples(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  tsp_interner *strings = &import->trackers->draft.scribe.strings;
  chrome_samples *self = TSP_NEW(import->memory, chrome_samples);
  *self = (chrome_samples){import->trackers,
                           tsp_sorter_add_handler(import->sorter, handle_sample, self),
                           tsp_intern_text(strings, "samples"), tsp_intern_text(strings, "count"),
                           tsp_intern_text(strings, "proto")};
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_STREAMING_PROFILE, .read = read_samples}, {0}};

const tsp_proto_module tsp_chrome_samples_module = {claims, tsp_callstack_stats,
                                                    open_chrome_samples};
