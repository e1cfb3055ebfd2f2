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

static void remember(tsp_interner *interner, uint32_t hash, uint32_t id) {
  if (++interner->misses > interner->pair_count && interner->pair_count < MOST_PAIRS)
    grow_cache(interner);
  interned *pair = pair_of(interner, hash);
  pair[1] = pair[0];
  pair[0] = (interned){hash, id, tsp_pool_text(interner->pool, id).data};
}

static __attribute__((noinline)) uint32_t miss(tsp_interner *interner, request wanted) {
  run_locked(interner, intern_in_pool, &wanted);
  remember(interner, wanted.hash, wanted.id);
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

/* NULL if neither of the pair has the hash. */
static inline const interned *entry_of(const tsp_interner *interner, uint32_t hash) {
  const interned *pair = pair_of(interner, hash);
  const interned *entry = &pair[pair[0].hash != hash];
  return entry->hash == hash && entry->id ? entry : NULL;
}

static TSP_ALWAYS_INLINE uint32_t cached_id(const tsp_interner *interner, tsp_str bytes,
                                            uint32_t hash) {
  const interned *entry = entry_of(interner, hash);
  if (!entry) return 0;
  uint32_t size = 0;
  memcpy(&size, entry->text - sizeof size, sizeof size);
  return size == bytes.size && same_bytes(entry->text, bytes.data, size) ? entry->id : 0;
}

uint32_t tsp_intern(tsp_interner *interner, tsp_str bytes) {
  uint32_t hash = tsp_pool_hash(bytes);
  uint32_t id = cached_id(interner, bytes, hash);
  return TSP_LIKELY(id) ? id : miss(interner, (request){interner->pool, bytes, hash, 0});
}

bool tsp_interner_is_large(const tsp_interner *interner) {
  return interner->pair_count >= MOST_PAIRS / 8;
}

static void hash_and_fetch(const tsp_interner *interner, const tsp_str *texts, size_t count,
                           uint32_t *hashes) {
  for (size_t i = 0; i < count; i++) {
    hashes[i] = tsp_pool_hash(texts[i]);
    __builtin_prefetch(pair_of(interner, hashes[i]));
  }
  for (size_t i = 0; i < count; i++) {
    const interned *entry = entry_of(interner, hashes[i]);
    if (!entry) continue;
    __builtin_prefetch(entry->text - sizeof(uint32_t));
    __builtin_prefetch(entry->text + texts[i].size);
  }
}

void tsp_interner_expect(const tsp_interner *interner, const tsp_str *texts, size_t count) {
  uint32_t hashes[TSP_MOST_EXPECTED];
  hash_and_fetch(interner, texts, count, hashes);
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
  for (size_t i = 0; i < TSP_MIN(wanted->count, LOOK_AHEAD); i++)
    tsp_pool_prefetch(wanted->pool, wanted->ids[i]);
  for (size_t i = 0; i < wanted->count; i++) {
    if (i + LOOK_AHEAD < wanted->count)
      tsp_pool_prefetch(wanted->pool, wanted->ids[i + LOOK_AHEAD]);
    wanted->ids[i] = tsp_pool_intern_hashed(wanted->pool, wanted->texts[i], wanted->ids[i]);
  }
  return TSP_OK;
}

void tsp_intern_few(tsp_interner *interner, const tsp_str *texts, size_t count, uint32_t *ids) {
  uint32_t hashes[TSP_MOST_EXPECTED];
  hash_and_fetch(interner, texts, count, hashes);
  tsp_str missing[TSP_MOST_EXPECTED];
  uint32_t found[TSP_MOST_EXPECTED];
  batch wanted = {interner->pool, missing, 0, found};
  for (size_t i = 0; i < count; i++) {
    ids[i] = cached_id(interner, texts[i], hashes[i]);
    if (ids[i]) continue;
    missing[wanted.count] = texts[i];
    found[wanted.count++] = hashes[i];
  }
  if (wanted.count == 0) return;
  run_locked(interner, intern_batch, &wanted);
  for (size_t i = 0, next = 0; i < count; i++)
    if (!ids[i]) remember(interner, hashes[i], ids[i] = found[next++]);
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
