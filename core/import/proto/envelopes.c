/* envelopes.c: reads frames into envelopes, and steps over those that are damaged. */
#include "core/import/proto/envelopes.h"

#include "core/import/proto/fields.h"
#include "core/import/proto/frames.h"

#define ENVELOPE_STATS(X)                                                                \
  X(proto_damaged_data, DATA_LOSS, TRACE, "Damaged stretches skipped between packets")   \
  X(proto_truncated_packet, DATA_LOSS, TRACE, "Packets cut off by the end of the trace") \
  X(proto_damaged_compressed_packets, DATA_LOSS, TRACE,                                  \
    "Compressed packets that are damaged, nested or over 256 MiB")
TSP_DEFINE_STATS(tsp_envelope_stats, ENVELOPE_STATS)

/* A run of frames, and where it came from. */
typedef struct stretch {
  tsp_fields frames;
  uint32_t offset; /* In the chunk: of the frames, or of the packet that they were inflated from. */
  bool inflated;
  bool salvaged; /* They lie inside a damaged packet, which has been counted. */
} stretch;

static void read_stretch(tsp_envelopes *envelopes, tsp_chunk *chunk, stretch from);

static void read_rare_field(const tsp_envelopes *envelopes, tsp_envelope *envelope,
                            tsp_field field) {
  uint64_t value = tsp_field_uint(&field);
  switch (field.number) {
    case TSP_PACKET_CLOCK_ID: envelope->clock_id = (uint32_t)value; return;
    case TSP_PACKET_INTERNED_DATA:
    case TSP_PACKET_DEFAULTS: envelope->flags |= TSP_ENVELOPE_HAS_STATE; return;
    case TSP_PACKET_STATE_CLEARED: envelope->flags |= value ? TSP_ENVELOPE_CLEARS_STATE : 0; return;
    case TSP_PACKET_PREVIOUS_DROPPED:
      envelope->flags |= value ? TSP_ENVELOPE_FOLLOWS_LOSS : 0;
      return;
    case TSP_PACKET_FIRST_ON_SEQUENCE: envelope->flags |= value ? TSP_ENVELOPE_IS_FIRST : 0; return;
  }
  uint8_t number = (uint8_t)TSP_MIN(field.number, TSP_OTHER_FIELD);
  if (field.type != TSP_WIRE_BYTES) return;
  if (envelopes->claimed[envelope->field] && !envelopes->claimed[number]) return;
  envelope->field = number;
  envelope->content_at = (uint32_t)(field.data - envelope->packet);
  envelope->content_size = (uint32_t)field.value;
}

static TSP_ALWAYS_INLINE bool read_envelope(const tsp_envelopes *envelopes, tsp_str packet,
                                            tsp_envelope *envelope) {
  *envelope = (tsp_envelope){packet.data, .packet_size = (uint32_t)packet.size};
  tsp_fields fields = tsp_fields_of(packet);
  unsigned flags = 0;
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    if (field.number == TSP_PACKET_TIMESTAMP) {
      envelope->timestamp = tsp_field_uint(&field);
      flags |= TSP_ENVELOPE_HAS_TIMESTAMP;
    } else if (field.number == TSP_PACKET_SEQUENCE_ID) {
      envelope->sequence_id = (uint32_t)tsp_field_uint(&field);
      flags |= TSP_ENVELOPE_HAS_SEQUENCE_ID;
    } else if (field.number == TSP_PACKET_SEQUENCE_FLAGS) {
      flags |= tsp_field_uint(&field) & (TSP_ENVELOPE_CLEARS_STATE | TSP_ENVELOPE_NEEDS_STATE);
    } else {
      read_rare_field(envelopes, envelope, field);
    }
  }
  envelope->flags |= flags;
  return tsp_fields_whole(&fields);
}

static void count(tsp_chunk *chunk, const tsp_stat *stat, uint32_t offset) {
  tsp_stats_at_byte(&chunk->scribe.stats, stat, chunk->offset + offset);
}

static tsp_status keep_inflated(tsp_stream *sink, tsp_str bytes, tsp_error *err) {
  tsp_envelopes *envelopes = TSP_CONTAINER_OF(sink, tsp_envelopes, sink);
  tsp_buffer *kept = &envelopes->inflated.items[envelopes->inflated.count - 1];
  if (kept->size + bytes.size > TSP_PACKET_MAX_BYTES)
    return tsp_fail(err, TSP_BAD_INPUT, "compressed packets hold over 256 MiB");
  tsp_buffer_append(kept, bytes);
  return TSP_OK;
}

static void drop_inflaters(void *object) {
  tsp_envelopes *envelopes = object;
  tsp_memory_free(envelopes->inflater_memory);
  envelopes->inflater_memory = NULL;
  envelopes->zlib = envelopes->zstd = NULL;
}

static void drop_last_inflated(tsp_envelopes *envelopes) {
  tsp_release(envelopes->memory, envelopes->inflated.items[--envelopes->inflated.count].data);
}

static tsp_inflater *inflater_for(tsp_envelopes *envelopes, bool zstd) {
  if (!envelopes->inflater_memory && !(envelopes->inflater_memory = tsp_memory_new()))
    tsp_out_of_memory();
  tsp_inflater **inflater = zstd ? &envelopes->zstd : &envelopes->zlib;
  if (!*inflater)
    *inflater =
        tsp_inflater_new(envelopes->inflater_memory, zstd ? TSP_ZSTD : TSP_ZLIB, &envelopes->sink);
  return *inflater;
}

/* Lists the packets inside a compressed one. If it is damaged, none of them can be trusted. */
static bool read_compressed(tsp_envelopes *envelopes, tsp_chunk *chunk, tsp_envelope envelope) {
  tsp_inflater *inflater = inflater_for(envelopes, envelope.field == TSP_PACKET_ZSTD);
  tsp_stream *stream = tsp_inflater_stream(inflater);
  tsp_buffer *bytes = TSP_PUSH(envelopes->memory, &envelopes->inflated);
  *bytes = (tsp_buffer){.memory = envelopes->memory};
  tsp_str input = {envelope.packet + envelope.content_at, envelope.content_size};
  tsp_error err;
  uint64_t produced = 0;
  if (stream->write(stream, input, &err) != TSP_OK || tsp_inflater_fault(inflater, &produced)) {
    drop_inflaters(envelopes);
    drop_last_inflated(envelopes);
    return false;
  }
  tsp_fields frames = tsp_fields_of(tsp_buffer_str(bytes));
  read_stretch(envelopes, chunk, (stretch){frames, envelope.offset, .inflated = true});
  return true;
}

/* Moves `rest`, which starts with a damaged frame, to where reading can go on. */
static void skip_damage(tsp_envelopes *envelopes, tsp_chunk *chunk, stretch *rest) {
  tsp_fields damaged = rest->frames;
  tsp_str packet;
  const tsp_stat *stat = &tsp_stat_proto_damaged_data;
  if (!rest->salvaged && tsp_next_frame(&rest->frames, &packet) &&
      (tsp_fields_whole(&rest->frames) || *rest->frames.at == TSP_FRAME_TAG)) {
    /* The frame's size looks right. If it is not, it has swallowed whole packets. */
    stretch inside = {{damaged.at, rest->frames.at}, rest->offset, rest->inflated, true};
    count(chunk, stat, rest->offset);
    read_stretch(envelopes, chunk, inside);
    return;
  }
  rest->frames = damaged;
  tsp_frames_resync(&rest->frames);
  if (chunk->is_last && !rest->inflated && tsp_fields_whole(&rest->frames) &&
      tsp_frame_is_cut(damaged))
    stat = &tsp_stat_proto_truncated_packet;
  if (!rest->salvaged) count(chunk, stat, rest->offset);
}

static void read_stretch(tsp_envelopes *envelopes, tsp_chunk *chunk, stretch from) {
  for (tsp_fields frames = from.frames; !tsp_fields_whole(&frames);) {
    const uint8_t *frame = frames.at;
    uint32_t offset = from.offset + (from.inflated ? 0 : (uint32_t)(frame - from.frames.at));
    TSP_RESERVE(envelopes->memory, &envelopes->list, envelopes->list.count + 1);
    tsp_envelope *envelope = &envelopes->list.items[envelopes->list.count];
    tsp_str packet;
    if (TSP_UNLIKELY(!tsp_next_frame(&frames, &packet) ||
                     !read_envelope(envelopes, packet, envelope))) {
      stretch rest = {{frame, frames.end}, offset, from.inflated, from.salvaged};
      skip_damage(envelopes, chunk, &rest);
      frames = rest.frames;
      continue;
    }
    envelope->offset = offset;
    if (TSP_LIKELY(envelope->field != TSP_PACKET_DEFLATED && envelope->field != TSP_PACKET_ZSTD))
      envelopes->list.count += packet.size > 0;
    else if (from.inflated || !read_compressed(envelopes, chunk, *envelope))
      count(chunk, &tsp_stat_proto_damaged_compressed_packets, offset);
  }
}

tsp_envelopes *tsp_envelopes_new(tsp_memory *memory, const bool *claimed) {
  tsp_envelopes *envelopes = TSP_NEW(memory, tsp_envelopes);
  *envelopes = (tsp_envelopes){memory, claimed, .sink.write = keep_inflated};
  tsp_memory_defer(memory, drop_inflaters, envelopes);
  return envelopes;
}

void tsp_envelopes_read(tsp_envelopes *envelopes, tsp_chunk *chunk) {
  envelopes->list.count = 0;
  while (envelopes->inflated.count) drop_last_inflated(envelopes);
  read_stretch(envelopes, chunk, (stretch){.frames = tsp_fields_of(chunk->bytes)});
}
