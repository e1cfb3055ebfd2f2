/* interner.h: one thread's way into a pool that several threads fill.
 *
 * A private cache answers for text that this thread has met lately; only a miss takes the lock.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include <uv.h>

#include "core/base/buffer.h"
#include "core/store/pool.h"

typedef struct tsp_interner {
  tsp_pool *pool;
  uv_mutex_t *lock; /* The same for all of the pool's interners. */
  struct tsp_interned *cache;
  size_t pair_count, misses;
  tsp_buffer formatted;
} tsp_interner;

void tsp_interner_init(tsp_interner *interner, tsp_pool *pool, uv_mutex_t *lock,
                       tsp_memory *scratch);

/* Empty text has an id like any other. */
uint32_t tsp_intern(tsp_interner *interner, tsp_str bytes);

/* A cache of many texts is slow to reach. Then it pays to find the next few dozen texts early, and
 * to have what will answer for them fetched all at once. */
enum { TSP_MOST_EXPECTED = 32 };
bool tsp_interner_is_large(const tsp_interner *interner);
void tsp_interner_expect(const tsp_interner *interner, const tsp_str *texts, size_t count);

/* Interns up to TSP_MOST_EXPECTED texts in that way, and takes the lock once at most. */
void tsp_intern_few(tsp_interner *interner, const tsp_str *texts, size_t count, uint32_t *ids);

/* The fast way for texts that are mostly new: it passes the cache by, and takes the lock seldom. */
void tsp_intern_many(tsp_interner *interner, const tsp_str *texts, size_t count, uint32_t *ids);

static inline tsp_strid tsp_intern_text(tsp_interner *interner, const char *text) {
  return text ? tsp_intern(interner, tsp_str_of(text)) : 0;
}

tsp_strid tsp_intern_printf(tsp_interner *interner, const char *format, ...) TSP_PRINTF(2, 3);

static inline tsp_str tsp_interned_text(const tsp_interner *interner, uint32_t id) {
  return tsp_pool_text(interner->pool, id);
}
