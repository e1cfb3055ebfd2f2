/* cold_index.h: the older part of a pool's hash table, once the whole would not fit in memory.
 *
 * A table on disk costs a page fault for each search. So the pool keeps a small table of its newest
 * entries, and empties it into this one now and then, which is one pass in order. A filter in
 * memory answers nearly all searches for bytes that are new.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: as for the pool. */
#pragma once

#include "core/store/pool.h"

typedef struct tsp_pool_slot {
  uint32_t hash;
  uint32_t id; /* 0 marks a free slot. */
} tsp_pool_slot;

enum { TSP_MOST_SLOT_BITS = 32 };

/* A hash enters a table by its top bits, so that tables of all sizes are in the same order. */
static inline size_t tsp_slot_home(uint32_t hash, unsigned slot_bits) {
  return hash >> (TSP_MOST_SLOT_BITS - slot_bits);
}

/* Adds the entries of one table to another, which has room for them. */
void tsp_slots_merge(tsp_pool_slot *into, unsigned into_bits, const tsp_pool_slot *from,
                     unsigned from_bits);

/* Moves what the pool's table holds to its cold index, and leaves the table small and empty. */
void tsp_cold_index_absorb(tsp_pool *pool);

/* The id of `bytes` if the pool's cold index has them, or 0. */
uint32_t tsp_cold_index_find(const tsp_pool *pool, tsp_str bytes, uint32_t hash);

/* These two accept a pool that has none. The first makes one table of both again. */
void tsp_cold_index_dissolve(tsp_pool *pool);
void tsp_cold_index_release(tsp_pool *pool);
