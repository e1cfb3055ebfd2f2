/* sequence.h: what the packets of one writer share: interned messages and defaults.
 *
 * Both last until the writer clears its incremental state, so a module resolves ids when it reads
 * a packet, and keeps the result. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/import/proto/wire.h"
#include "core/store/interner.h"

typedef struct tsp_interned_entry {
  size_t at; /* In the sequence's `messages`. */
  uint32_t size;
  uint32_t derived; /* 0, or whatever the module that reads this kind has made of it. */
} tsp_interned_entry;

typedef TSP_ARRAY(tsp_interned_entry) tsp_interned_entries;

/* The entries of one kind whose ids count up from 1, by id. */
typedef struct tsp_interned_kind {
  tsp_interned_entries entries;
  TSP_ARRAY(tsp_strid) strings; /* Once asked for. Apart, so that far more of them stay in cache. */
} tsp_interned_kind;

/* The kinds of loss that a packet may report, by bit. Bit 0 stands for any. */
enum { TSP_LOSS_KINDS = 9 };

typedef struct tsp_sequence {
  uint32_t id;
  bool valid; /* Whether no packet has been lost since the state was last cleared. */
  bool has_packets;
  bool has_first_packet; /* Whether one was marked as the first that its writer wrote. */
  /* A module compares these with its own copies, to learn that what it derived is stale. */
  uint64_t epoch;   /* Moves when the state is cleared or packets are lost. */
  uint64_t changes; /* Moves then too, and when the defaults change. */

  tsp_buffer defaults; /* A TracePacketDefaults. */
  uint32_t default_clock_id;
  struct tsp_clock *clock; /* The last one used. */

  tsp_buffer messages;
  TSP_ARRAY(tsp_interned_kind) by_kind;
  tsp_interned_entries scattered; /* The other entries, found through the map. */
  tsp_map scattered_index;

  struct tsp_event_sequence *track_events;

  uint64_t loss_counts[TSP_LOSS_KINDS];
  bool used_state, lacked_state;
} tsp_sequence;

tsp_sequence *tsp_sequence_new(tsp_memory *memory, uint32_t id);
void tsp_sequence_clear(tsp_sequence *sequence);
void tsp_sequence_lose(tsp_sequence *sequence);
void tsp_sequence_set_defaults(tsp_sequence *sequence, tsp_str defaults);

/* Keeps a copy of a message from field `kind` of InternedData. False if it has no id. */
bool tsp_sequence_intern(tsp_sequence *sequence, uint32_t kind, tsp_str message);

/* NULL if there is no such entry. Entries and their messages move when another is interned. */
static inline tsp_interned_entry *tsp_sequence_find(tsp_sequence *sequence, uint32_t kind,
                                                    uint64_t iid) {
  if (TSP_LIKELY(kind < sequence->by_kind.count)) {
    tsp_interned_entries *entries = &sequence->by_kind.items[kind].entries;
    if (TSP_LIKELY(iid < entries->count && entries->items[iid].size)) return &entries->items[iid];
  }
  uint64_t position = tsp_map_get(&sequence->scattered_index, kind, iid);
  return position ? &sequence->scattered.items[position - 1] : NULL;
}

static inline tsp_str tsp_sequence_message(const tsp_sequence *sequence,
                                           const tsp_interned_entry *entry) {
  return (tsp_str){(const char *)sequence->messages.data + entry->at, entry->size};
}

/* The text of an entry that is only an id and a string. */
tsp_str tsp_sequence_text(const tsp_sequence *sequence, const tsp_interned_entry *entry);

/* The string id of such an entry, or 0 if there is none. */
tsp_strid tsp_sequence_intern_text(tsp_sequence *sequence, uint32_t kind, uint64_t iid,
                                   tsp_interner *strings);
static inline tsp_strid tsp_sequence_string(tsp_sequence *sequence, uint32_t kind, uint64_t iid,
                                            tsp_interner *strings) {
  if (TSP_LIKELY(kind < sequence->by_kind.count)) {
    const tsp_interned_kind *known = &sequence->by_kind.items[kind];
    if (TSP_LIKELY(iid < known->strings.count && known->strings.items[iid]))
      return known->strings.items[iid];
  }
  return tsp_sequence_intern_text(sequence, kind, iid, strings);
}
