/* module.h: what the code for some kinds of packet gives the importer, and what it is given.
 *
 * A module claims fields of TracePacket. Its readers are called in the ordered step, in the order
 * of the input, so they can resolve interned ids and clocks. What must happen in time order they
 * add as events, for a handler that the module added when it was opened. */
#pragma once

#include "core/import/format.h"
#include "core/import/proto/fields.h"
#include "core/import/proto/sequence.h"
#include "core/track/clocks.h"

/* What the modules share. */
typedef struct tsp_proto {
  const tsp_import *import;
  tsp_clocks *clocks;
  tsp_clock *default_clock; /* Of packets that name none. If NULL, they are in trace time. */
  tsp_map sequences;        /* From an id to its tsp_sequence. */
  int64_t latest_ts;        /* The time of a packet that states none. */
  struct tsp_track_events *track_events; /* Set when that module opens. */
} tsp_proto;

/* It and its bytes last until the reader returns, or for bytes until the chunk is expanded. */
typedef struct tsp_packet {
  tsp_str content; /* The claimed field. */
  tsp_str whole;   /* All of the packet, or empty if it had to wait for its clock. */
  int64_t ts;      /* In trace time, unless the claim is raw. */
  uint32_t clock_id;
  bool has_ts, has_sequence_id;
  tsp_sequence *sequence;
  tsp_proto *proto;
  tsp_chunk *chunk; /* Takes the packet's events, strings, args and stats. */
  uint64_t offset;  /* Of the packet, or of the compressed one that held it. */
} tsp_packet;

typedef struct tsp_packet_claim {
  uint32_t field;
  void (*read)(void *module, const tsp_packet *packet);
  bool raw; /* The packet is wanted whatever the state of its clock and its sequence. */
} tsp_packet_claim;

typedef struct tsp_proto_module {
  const tsp_packet_claim *claims;  /* Ends with field 0. */
  const tsp_stat *const *stats;    /* Optional. Ends with NULL. */
  void *(*open)(tsp_proto *proto); /* Optional. Returns what the readers are given. */
} tsp_proto_module;

/* Each folder of modules has a list. The lists, and this list of them, end with NULL. */
extern const tsp_proto_module *const *const tsp_proto_module_lists[];

/* Has `work` called in the parallel step that follows the packet's chunk, on the same thread. It
 * may add events to the chunk, but must keep away from the sequences, the clocks and the trackers.
 */
void tsp_packet_defer(const tsp_packet *packet, void (*work)(void *context), void *context);

static inline void tsp_packet_problem(const tsp_packet *packet, const tsp_stat *stat) {
  tsp_stats_at_byte(&packet->chunk->scribe.stats, stat, packet->offset);
}

/* Ids from 64 to 127 mean another clock on each sequence. */
static inline tsp_clock *tsp_packet_clock(const tsp_packet *packet, uint32_t id) {
  uint32_t scope = id >= 64 && id < 128 ? packet->sequence->id : 0;
  return tsp_clocks_get(packet->proto->clocks, id, scope);
}

/* The string id of a field's text, or 0 if the message lacks it. */
static inline tsp_strid tsp_get_string(tsp_interner *strings, const tsp_message *message,
                                       uint32_t number) {
  return tsp_has(message, number) ? tsp_intern(strings, tsp_get_bytes(message, number)) : 0;
}

/* Finds an interned entry on the packet's sequence, and counts it if it is missing. */
tsp_interned_entry *tsp_packet_missing_entry(const tsp_packet *packet);
static inline tsp_interned_entry *tsp_packet_entry(const tsp_packet *packet, uint32_t kind,
                                                   uint64_t iid) {
  tsp_interned_entry *entry = tsp_sequence_find(packet->sequence, kind, iid);
  return TSP_LIKELY(entry) ? entry : tsp_packet_missing_entry(packet);
}

/* The same for an entry that is a string: its id, or 0. */
static inline tsp_strid tsp_packet_string(const tsp_packet *packet, uint32_t kind, uint64_t iid) {
  tsp_strid id = tsp_sequence_string(packet->sequence, kind, iid, &packet->chunk->scribe.strings);
  if (TSP_UNLIKELY(!id)) tsp_packet_missing_entry(packet);
  return id;
}

/* The time of a raw packet, whose clock is `usual_id` unless it names one. A time that cannot be
 * converted is taken as it is. */
static inline int64_t tsp_packet_raw_time(const tsp_packet *packet, uint32_t usual_id) {
  if (!packet->has_ts) return packet->proto->latest_ts;
  int64_t ts = packet->ts;
  tsp_clock *clock = tsp_packet_clock(packet, packet->clock_id ? packet->clock_id : usual_id);
  tsp_clocks_convert(packet->proto->clocks, clock, (uint64_t)ts, &ts);
  return ts;
}

/* Adds an event whose payload is the packet's content, for a module with nothing to resolve. */
static inline void tsp_packet_to_event(const tsp_packet *packet, tsp_event_kind kind) {
  tsp_buffer_append(tsp_event_start(&packet->chunk->events, kind, packet->ts, 0), packet->content);
}
