/* pool.h: stores each distinct byte string once and names it by a dense id, counted from 1.
 *
 * A trace has three pools: its strings, its arg shapes and its arg sets.
 * Ownership: the pool copies its input. Text that it returns never moves, is followed by a NUL and
 * has the heap's slack after it.
 * Threads: one writer, or several through interners (interner.h). Any thread may read the text of
 * an id that it has been given. tsp_pool_find() is for when the writing is over. */
#pragma once

#include <stdint.h>

#include "core/base/str.h"
#include "core/store/heap.h"

/* An id in the pool of strings. 0 is no string, which SQL shows as NULL. */
typedef uint32_t tsp_strid;

enum { TSP_POOL_FIRST_PAGE_BITS = 8, TSP_POOL_PAGES = 33 - TSP_POOL_FIRST_PAGE_BITS };

typedef struct tsp_pool {
  tsp_heap heap; /* Each entry is a 32-bit size, the bytes and a NUL. */
  /* From id to entry. Each page is twice the size of the one before, so none ever moves. */
  tsp_ref *pages[TSP_POOL_PAGES];
  uint32_t count;   /* One more than the highest id. */
  uint32_t adopted; /* How many entries the index lacks. */
  struct tsp_pool_slot *slots;
  unsigned slot_bits;
  struct tsp_cold_index *cold; /* NULL while the whole index fits in memory. */
} tsp_pool;

/* These two unwind when memory runs out. */
void tsp_pool_init(tsp_pool *pool, tsp_memory *memory);
uint32_t tsp_pool_intern(tsp_pool *pool, tsp_str bytes);

/* For callers that hide the cache miss: hash, prefetch, do other work, then intern. */
uint32_t tsp_pool_hash(tsp_str bytes);
void tsp_pool_prefetch(const tsp_pool *pool, uint32_t hash);
uint32_t tsp_pool_intern_hashed(tsp_pool *pool, tsp_str bytes, uint32_t hash);

/* The id of `bytes`, or 0 if the pool lacks them. */
uint32_t tsp_pool_find(const tsp_pool *pool, tsp_str bytes);

/* The bytes at `slots`, unless that is NULL. */
size_t tsp_pool_index_size(const tsp_pool *pool);

/* Appends the entries of `other`, which is in the same scope and is of no use afterwards. They are
 * not compared with the pool's own, and no search finds them. Unwinds when memory runs out. */
void tsp_pool_adopt(tsp_pool *pool, tsp_pool *other);

/* Releases the hash table. Afterwards the pool only turns ids into text. */
void tsp_pool_drop_index(tsp_pool *pool);

static inline tsp_ref *tsp_pool_entry(const tsp_pool *pool, uint32_t id) {
  uint64_t position = (uint64_t)id + (1U << TSP_POOL_FIRST_PAGE_BITS);
  int top_bit = 63 - __builtin_clzll(position);
  return &pool->pages[top_bit - TSP_POOL_FIRST_PAGE_BITS][position - (1ULL << top_bit)];
}

/* Id 0 reads as empty text. */
static inline tsp_str tsp_pool_text(const tsp_pool *pool, uint32_t id) {
  const char *entry = tsp_heap_at(&pool->heap, *tsp_pool_entry(pool, id));
  uint32_t size = 0;
  memcpy(&size, entry, sizeof size);
  return (tsp_str){entry + sizeof size, size};
}

/* Where the text starts, without reading any of it. */
static inline const char *tsp_pool_bytes(const tsp_pool *pool, uint32_t id) {
  return (const char *)tsp_heap_at(&pool->heap, *tsp_pool_entry(pool, id)) + sizeof(uint32_t);
}
