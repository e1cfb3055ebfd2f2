/* envelopes.h: the parallel step. Lists a chunk's packets, the compressed ones' included, with the
 * fields that all packets share already read.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own list. */
#pragma once

#include "core/import/format.h"
#include "core/input/inflater.h"

enum {
  TSP_ENVELOPE_CLEARS_STATE = 1 << 0, /* These two are the packet's own sequence flags. */
  TSP_ENVELOPE_NEEDS_STATE = 1 << 1,
  TSP_ENVELOPE_HAS_TIMESTAMP = 1 << 2,
  TSP_ENVELOPE_HAS_SEQUENCE_ID = 1 << 3,
  TSP_ENVELOPE_IS_FIRST = 1 << 4,
  TSP_ENVELOPE_FOLLOWS_LOSS = 1 << 5,
  TSP_ENVELOPE_HAS_STATE = 1 << 6, /* Interned data or defaults. */
};

/* Fields from this number up cannot be claimed, and all stand as this one. */
enum { TSP_OTHER_FIELD = 255 };

typedef struct tsp_envelope {
  const char *packet;
  uint32_t packet_size;
  uint32_t offset; /* In the chunk. */
  uint64_t timestamp;
  uint32_t content_at, content_size; /* In the packet. */
  uint32_t sequence_id, clock_id;
  uint8_t field; /* Of the content; 0 if there is none. */
  uint8_t flags;
} tsp_envelope;

typedef struct tsp_deferred_work {
  void (*work)(void *context);
  void *context;
} tsp_deferred_work;

typedef struct tsp_envelopes {
  tsp_memory *memory;
  const bool *claimed; /* By field: which to prefer as the content of a packet that has several. */
  TSP_ARRAY(tsp_envelope) list;
  TSP_ARRAY(tsp_deferred_work) deferred; /* What the packets' readers have left for later. */
  TSP_ARRAY(tsp_buffer) inflated;
  tsp_stream sink; /* Fills the last of those. */
  /* An inflater is no use after damage, so the two have a scope that can be freed early. */
  tsp_memory *inflater_memory;
  tsp_inflater *zlib, *zstd;
} tsp_envelopes;

extern const tsp_stat *const tsp_envelope_stats[];

tsp_envelopes *tsp_envelopes_new(tsp_memory *memory, const bool *claimed);

/* Replaces the list, and the bytes that it points to, with those of `chunk`. */
void tsp_envelopes_read(tsp_envelopes *envelopes, tsp_chunk *chunk);
