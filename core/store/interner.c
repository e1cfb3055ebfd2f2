#include "core/store/interner.h"

/* The cache has two entries for each hash, and doubles whenever it has missed once for each pair.
 */
enum { FEWEST_PAIRS = 1 << 8, MOST_PAIRS = 1 << 16 };

typedef struct tsp_interned {
  uint32_t hash, id;
  const char *text; /* In the pool, where its size comes just before it. */
} interned;

typedef struct request {
  tsp_pool *pool;
  tsp_str bytes;
  uint32_t hash, id;
} request;

void tsp_interner_init(tsp_interner *interner, tsp_pool *pool, uv_mutex_t *lock,
                       tsp_memory *scratch) {
  *interner = (tsp_interner){pool, lock, .pair_count = FEWEST_PAIRS, .formatted.memory = scratch};
  interner->cache = tsp_alloc(scratch, sizeof(interned) * 2 * FEWEST_PAIRS);
}

static tsp_status intern_in_pool(void *context, tsp_error *err) {
  (void)err;
  request *wanted = context;
  wanted->id = tsp_pool_intern_hashed(wanted->pool, wanted->bytes, wanted->hash);
  return TSP_OK;
}

static interned *pair_of(const tsp_interner *interner, uint32_t hash) {
  return &interner->cache[(hash & (interner->pair_count - 1)) * 2];
}

static void grow_cache(tsp_interner *interner) {
  size_t size = sizeof(interned) * 2 * interner->pair_count;
  interner->cache = tsp_resize(interner->formatted.memory, interner->cache, 2 * size);
  memcpy((char *)interner->cache + size, interner->cache, size); /* Each entry is in either half. */
  interner->pair_count *= 2;
  interner->misses = 0;
}

static void run_locked(tsp_interner *interner, tsp_status (*work)(void *context, tsp_error *err),
                       void *context) {
  tsp_error err;
  uv_mutex_lock(interner->lock);
  tsp_status status = tsp_guard(work, context, &err);
  uv_mutex_unlock(interner->lock);
  if (status != TSP_OK) tsp_out_of_memory();
}

static __attribute__((noinline)) uint32_t miss(tsp_interner *interner, request wanted) {
  run_locked(interner, intern_in_pool, &wanted);
  if (++interner->misses > interner->pair_count && interner->pair_count < MOST_PAIRS)
    grow_cache(interner);
  interned *pair = pair_of(interner, wanted.hash);
  pair[1] = pair[0];
  pair[0] = (interned){wanted.hash, wanted.id, tsp_pool_text(interner->pool, wanted.id).data};
  return wanted.id;
}

/* Most names fit in a few words, and a call would cost more than comparing them. */
static inline bool same_bytes(const char *a, const char *b, size_t size) {
  if (size >= 16 && size <= 32)
    return memcmp(a, b, 16) == 0 && memcmp(a + size - 16, b + size - 16, 16) == 0;
  if (size >= 8 && size < 16)
    return memcmp(a, b, 8) == 0 && memcmp(a + size - 8, b + size - 8, 8) == 0;
  if (size >= 4 && size < 8)
    return memcmp(a, b, 4) == 0 && memcmp(a + size - 4, b + size - 4, 4) == 0;
  return size == 0 || memcmp(a, b, size) == 0;
}

uint32_t tsp_intern(tsp_interner *interner, tsp_str bytes) {
  uint32_t hash = tsp_pool_hash(bytes);
  const interned *pair = pair_of(interner, hash);
  const interned *entry = &pair[pair[0].hash != hash];
  if (entry->hash == hash && entry->id) {
    uint32_t size = 0;
    memcpy(&size, entry->text - sizeof size, sizeof size);
    if (size == bytes.size && same_bytes(entry->text, bytes.data, size)) return entry->id;
  }
  return miss(interner, (request){interner->pool, bytes, hash, 0});
}

bool tsp_interner_is_large(const tsp_interner *interner) {
  return interner->pair_count >= MOST_PAIRS / 8;
}

void tsp_interner_expect(const tsp_interner *interner, const tsp_str *texts, size_t count) {
  uint32_t hashes[TSP_MOST_EXPECTED];
  for (size_t i = 0; i < count; i++) {
    hashes[i] = tsp_pool_hash(texts[i]);
    __builtin_prefetch(pair_of(interner, hashes[i]));
  }
  for (size_t i = 0; i < count; i++) {
    const interned *pair = pair_of(interner, hashes[i]);
    const interned *entry = &pair[pair[0].hash != hashes[i]];
    if (entry->hash != hashes[i] || !entry->id) continue;
    __builtin_prefetch(entry->text - sizeof(uint32_t));
    __builtin_prefetch(entry->text + texts[i].size);
  }
}

typedef struct batch {
  tsp_pool *pool;
  const tsp_str *texts;
  size_t count;
  uint32_t *ids; /* Each holds its text's hash until then. */
} batch;

static tsp_status intern_batch(void *context, tsp_error *err) {
  enum { LOOK_AHEAD = 12 };
  (void)err;
  const batch *wanted = context;
  for (size_t i = 0; i < wanted->count; i++) {
    if (i + LOOK_AHEAD < wanted->count)
      tsp_pool_prefetch(wanted->pool, wanted->ids[i + LOOK_AHEAD]);
    wanted->ids[i] = tsp_pool_intern_hashed(wanted->pool, wanted->texts[i], wanted->ids[i]);
  }
  return TSP_OK;
}

void tsp_intern_many(tsp_interner *interner, const tsp_str *texts, size_t count, uint32_t *ids) {
  enum { BATCH_TEXTS = 1024 };
  for (size_t done = 0; done < count; done += BATCH_TEXTS) {
    batch wanted = {interner->pool, texts + done, TSP_MIN(count - done, BATCH_TEXTS), ids + done};
    for (size_t i = done; i < done + wanted.count; i++) ids[i] = tsp_pool_hash(texts[i]);
    run_locked(interner, intern_batch, &wanted);
  }
}

tsp_strid tsp_intern_printf(tsp_interner *interner, const char *format, ...) {
  interner->formatted.size = 0;
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&interner->formatted, format, arguments);
  va_end(arguments);
  return tsp_intern(interner, tsp_buffer_str(&interner->formatted));
}
