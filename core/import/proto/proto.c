/* proto.c: the ordered step. Follows the state of each sequence, converts each packet's timestamp,
 * and gives the packet to the module that claimed it. */
#include "core/import/proto/proto.h"

#include "core/import/proto/envelopes.h"
#include "core/import/proto/frames.h"
#include "core/import/proto/module.h"

#define PACKET_STATS(X)                                                                         \
  X(proto_unknown_packets, NOTICE, TRACE, "Packets of a kind that is not imported")             \
  X(packet_skipped_seq_needs_incremental_state_invalid, DATA_LOSS, ANALYSIS,                    \
    "Packets skipped because the state that they need was lost")                                \
  X(interned_data_skipped_incremental_state_invalid, DATA_LOSS, ANALYSIS,                       \
    "Interned data skipped because its sequence had lost packets")                              \
  X(interned_data_tokenizer_errors, INFO, ANALYSIS, "Interned entries that are missing or bad") \
  X(interned_data_missing_sequence_id, ERROR, ANALYSIS, "Interned data with no sequence")       \
  X(incremental_state_cleared_missing_sequence_id, ERROR, ANALYSIS,                             \
    "Clearings of state with no sequence")                                                      \
  X(previous_packet_dropped_missing_sequence_id, ERROR, ANALYSIS,                               \
    "Reports of lost packets with no sequence")                                                 \
  X(trace_packet_defaults_missing_sequence_id, ERROR, ANALYSIS, "Defaults with no sequence")    \
  X(clock_sync_failure_unknown_source_clock, ERROR, ANALYSIS,                                   \
    "Timestamps on a clock that is in no snapshot")                                             \
  X(clock_sync_failure_unknown_target_clock, ERROR, ANALYSIS,                                   \
    "Timestamps not converted because the trace clock is in no snapshot")                       \
  X(clock_sync_failure_no_path, ERROR, ANALYSIS,                                                \
    "Timestamps on a clock that no snapshots link to the trace clock")                          \
  X(clock_sync_failure_undeferrable_packet_loss, DATA_LOSS, ANALYSIS,                           \
    "Packets dropped because their time is unknown")
TSP_DEFINE_STATS(tsp_packet_stats, PACKET_STATS)

typedef struct importer {
  tsp_proto proto;
  struct reader {
    tsp_packet_claim claim;
    void *module;
  } readers[TSP_OTHER_FIELD + 1];
  bool claimed[TSP_OTHER_FIELD + 1];
  tsp_sequence *last_sequence;
  /* Packets whose clock was not linked to the trace clock yet, to try again at the end. Their
   * contents are in `waiting_bytes`, one after another. */
  TSP_ARRAY(struct waiting_packet) waiting;
  tsp_buffer waiting_bytes;
} importer;

struct waiting_packet {
  tsp_packet packet;
  const struct reader *reader;
};

tsp_interned_entry *tsp_packet_missing_entry(const tsp_packet *packet) {
  tsp_packet_problem(packet, &tsp_stat_interned_data_tokenizer_errors);
  return NULL;
}

void tsp_packet_defer(const tsp_packet *packet, void (*work)(void *context), void *context) {
  tsp_envelopes *envelopes = packet->chunk->state;
  *TSP_PUSH(envelopes->memory, &envelopes->deferred) = (tsp_deferred_work){work, context};
}

static void open_module(importer *self, const tsp_proto_module *module) {
  tsp_stats_declare(&self->proto.import->trackers->draft.scribe.stats, module->stats);
  void *state = module->open ? module->open(&self->proto) : NULL;
  for (const tsp_packet_claim *claim = module->claims; claim->field; claim++) {
    self->readers[claim->field] = (struct reader){*claim, state};
    self->claimed[claim->field] = true;
  }
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  self->proto =
      (tsp_proto){import, tsp_clocks_of(import->trackers), .sequences.memory = import->memory};
  self->waiting_bytes.memory = import->memory;
  self->claimed[TSP_PACKET_DEFLATED] = self->claimed[TSP_PACKET_ZSTD] = true;
  tsp_processes_claim_idle(&import->trackers->processes);
  tsp_stats_declare(&import->trackers->draft.scribe.stats, tsp_envelope_stats);
  for (size_t list = 0; tsp_proto_module_lists[list]; list++)
    for (size_t i = 0; tsp_proto_module_lists[list][i]; i++)
      open_module(self, tsp_proto_module_lists[list][i]);
  return self;
}

static size_t cut(void *context, tsp_str bytes) {
  (void)context;
  return tsp_frames_cut(bytes);
}

static void decode(void *context, tsp_chunk *chunk) {
  const importer *self = context;
  if (!chunk->state) chunk->state = tsp_envelopes_new(self->proto.import->memory, self->claimed);
  tsp_envelopes_read(chunk->state, chunk);
}

static tsp_sequence *sequence_of(importer *self, uint32_t id) {
  if (TSP_LIKELY(self->last_sequence && self->last_sequence->id == id)) return self->last_sequence;
  tsp_sequence *sequence = tsp_map_get_pointer(&self->proto.sequences, id, 0);
  if (!sequence) {
    sequence = tsp_sequence_new(self->proto.import->memory, id);
    tsp_map_set_pointer(&self->proto.sequences, id, 0, sequence);
  }
  return self->last_sequence = sequence;
}

static bool has_sequence(const tsp_packet *packet, const tsp_stat *otherwise) {
  if (!packet->has_sequence_id) tsp_packet_problem(packet, otherwise);
  return packet->has_sequence_id;
}

static void read_interned_data(const tsp_packet *packet, const tsp_message *fields) {
  if (!has_sequence(packet, &tsp_stat_interned_data_missing_sequence_id)) return;
  if (!packet->sequence->valid) {
    tsp_packet_problem(packet, &tsp_stat_interned_data_skipped_incremental_state_invalid);
    return;
  }
  tsp_fields parts = tsp_get_all(fields, TSP_PACKET_INTERNED_DATA);
  for (tsp_str part; tsp_next_bytes(&parts, TSP_PACKET_INTERNED_DATA, &part);) {
    tsp_fields entries = tsp_fields_of(part);
    for (tsp_field entry; tsp_next_field(&entries, &entry);)
      if (!tsp_sequence_intern(packet->sequence, entry.number, tsp_field_bytes(&entry)))
        tsp_packet_missing_entry(packet);
    if (!tsp_fields_whole(&entries)) tsp_packet_missing_entry(packet);
  }
}

static void update_sequence(const tsp_packet *packet, const tsp_envelope *envelope) {
  tsp_sequence *sequence = packet->sequence;
  tsp_message fields;
  tsp_message_read(&fields, packet->whole);
  /* A writer cannot know what came before its first packet, so it always reports a loss there. */
  uint64_t losses = sequence->has_packets ? tsp_get_uint(&fields, TSP_PACKET_PREVIOUS_DROPPED) : 0;
  for (unsigned kind = 0; losses && kind < TSP_LOSS_KINDS; kind++)
    sequence->loss_counts[kind] += kind == 0 || losses >> kind & 1;

  if (envelope->flags & TSP_ENVELOPE_IS_FIRST) sequence->has_first_packet = true;
  if (envelope->flags & TSP_ENVELOPE_CLEARS_STATE) {
    if (has_sequence(packet, &tsp_stat_incremental_state_cleared_missing_sequence_id))
      tsp_sequence_clear(sequence);
  } else if (envelope->flags & TSP_ENVELOPE_FOLLOWS_LOSS) {
    if (has_sequence(packet, &tsp_stat_previous_packet_dropped_missing_sequence_id))
      tsp_sequence_lose(sequence);
  }
  if (tsp_has(&fields, TSP_PACKET_DEFAULTS) &&
      has_sequence(packet, &tsp_stat_trace_packet_defaults_missing_sequence_id))
    tsp_sequence_set_defaults(sequence, tsp_get_bytes(&fields, TSP_PACKET_DEFAULTS));
  if (tsp_has(&fields, TSP_PACKET_INTERNED_DATA)) read_interned_data(packet, &fields);
}

static inline tsp_clock *clock_of(const tsp_packet *packet) {
  tsp_sequence *sequence = packet->sequence;
  if (!packet->clock_id) return packet->proto->default_clock;
  if (TSP_UNLIKELY(!sequence->clock || sequence->clock->id != packet->clock_id))
    sequence->clock = tsp_packet_clock(packet, packet->clock_id);
  return sequence->clock;
}

/* Puts the packet's timestamp in trace time. False, leaving it, if that cannot be done yet. */
static inline bool convert_time(tsp_packet *packet) {
  tsp_proto *proto = packet->proto;
  if (!packet->has_ts) {
    packet->ts = proto->latest_ts;
    return true;
  }
  tsp_clock *clock = clock_of(packet);
  if (clock && !tsp_clocks_convert(proto->clocks, clock, (uint64_t)packet->ts, &packet->ts))
    return false;
  proto->latest_ts = TSP_MAX(proto->latest_ts, packet->ts);
  return true;
}

static void postpone(importer *self, const struct reader *reader, const tsp_packet *packet) {
  *TSP_PUSH(self->proto.import->memory, &self->waiting) = (struct waiting_packet){*packet, reader};
  tsp_buffer_append(&self->waiting_bytes, packet->content);
}

static void count_unconverted(const tsp_packet *packet) {
  const tsp_stat *cause = &tsp_stat_clock_sync_failure_no_path;
  if (!clock_of(packet)->unit_ns)
    cause = &tsp_stat_clock_sync_failure_unknown_source_clock;
  else if (!packet->proto->clocks->trace_clock->unit_ns)
    cause = &tsp_stat_clock_sync_failure_unknown_target_clock;
  tsp_packet_problem(packet, cause);
  tsp_packet_problem(packet, &tsp_stat_clock_sync_failure_undeferrable_packet_loss);
}

static void read_postponed(importer *self, tsp_chunk *chunk) {
  tsp_str contents = tsp_buffer_str(&self->waiting_bytes);
  for (size_t i = 0; i < self->waiting.count; i++) {
    tsp_packet *packet = &self->waiting.items[i].packet;
    const struct reader *reader = self->waiting.items[i].reader;
    packet->chunk = chunk;
    packet->whole = TSP_STR("");
    packet->content.data = contents.data;
    contents = tsp_str_skip(contents, packet->content.size);
    if (convert_time(packet))
      reader->claim.read(reader->module, packet);
    else
      count_unconverted(packet);
  }
}

static inline bool has_needed_state(const tsp_packet *packet) {
  tsp_sequence *sequence = packet->sequence;
  if (TSP_LIKELY(sequence->valid)) return sequence->used_state = true;
  sequence->lacked_state = true;
  tsp_packet_problem(packet, &tsp_stat_packet_skipped_seq_needs_incremental_state_invalid);
  return false;
}

static inline void read_packet(importer *self, tsp_chunk *chunk, const tsp_envelope *envelope) {
  enum {
    CHANGES_SEQUENCE = TSP_ENVELOPE_CLEARS_STATE | TSP_ENVELOPE_IS_FIRST |
                       TSP_ENVELOPE_FOLLOWS_LOSS | TSP_ENVELOPE_HAS_STATE
  };
  tsp_packet packet = {
      .content = {envelope->packet + envelope->content_at, envelope->content_size},
      .whole = {envelope->packet, envelope->packet_size},
      .ts = (int64_t)envelope->timestamp,
      .clock_id = envelope->clock_id,
      .has_ts = envelope->flags & TSP_ENVELOPE_HAS_TIMESTAMP,
      .has_sequence_id = envelope->flags & TSP_ENVELOPE_HAS_SEQUENCE_ID,
      .sequence = sequence_of(self, envelope->sequence_id),
      .proto = &self->proto,
      .chunk = chunk,
      .offset = chunk->offset + envelope->offset,
  };
  if (TSP_UNLIKELY(envelope->flags & CHANGES_SEQUENCE)) update_sequence(&packet, envelope);
  packet.sequence->has_packets = true;

  const struct reader *reader = &self->readers[envelope->field];
  if (TSP_LIKELY(!reader->claim.raw)) {
    if (envelope->flags & TSP_ENVELOPE_NEEDS_STATE && !has_needed_state(&packet)) return;
    if (!packet.clock_id) packet.clock_id = packet.sequence->default_clock_id;
    /* Even a packet that nothing reads moves an incremental clock. */
    if (TSP_UNLIKELY(!convert_time(&packet)) && reader->claim.read) {
      postpone(self, reader, &packet);
      return;
    }
  }
  if (TSP_LIKELY(reader->claim.read))
    reader->claim.read(reader->module, &packet);
  else if (envelope->field && envelope->field != TSP_PACKET_SYNC_MARKER)
    tsp_packet_problem(&packet, &tsp_stat_proto_unknown_packets);
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  (void)err;
  const tsp_envelopes *envelopes = chunk->state;
  for (size_t i = 0; i < envelopes->list.count; i++)
    read_packet(context, chunk, &envelopes->list.items[i]);
  if (chunk->is_last) read_postponed(context, chunk);
  return TSP_OK;
}

static void expand(void *context, tsp_chunk *chunk) {
  (void)context;
  tsp_envelopes *envelopes = chunk->state;
  for (size_t i = 0; i < envelopes->deferred.count; i++)
    envelopes->deferred.items[i].work(envelopes->deferred.items[i].context);
  envelopes->deferred.count = 0;
}

const tsp_format tsp_proto_format = {
    .name = "proto",
    .title = "Perfetto protobuf",
    .stats = tsp_packet_stats,
    .detect = tsp_frames_detect,
    .open = open_importer,
    .cut = cut,
    .decode = decode,
    .commit = commit,
    .expand = expand,
};
