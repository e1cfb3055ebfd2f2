#include "core/store/interner.h"

enum { CACHE_WAYS = 2, CACHE_SETS = 1 << 12 };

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
  *interner = (tsp_interner){pool, lock, .formatted.memory = scratch};
  interner->cache = tsp_alloc(scratch, sizeof(interned) * CACHE_WAYS * CACHE_SETS);
}

static tsp_status intern_in_pool(void *context, tsp_error *err) {
  (void)err;
  request *wanted = context;
  wanted->id = tsp_pool_intern_hashed(wanted->pool, wanted->bytes, wanted->hash);
  return TSP_OK;
}

static __attribute__((noinline)) uint32_t miss(tsp_interner *interner, interned *set,
                                               request wanted) {
  tsp_error err;
  uv_mutex_lock(interner->lock);
  tsp_status status = tsp_guard(intern_in_pool, &wanted, &err);
  uv_mutex_unlock(interner->lock);
  if (status != TSP_OK) tsp_out_of_memory();
  set[1] = set[0];
  set[0] = (interned){wanted.hash, wanted.id, tsp_pool_text(interner->pool, wanted.id).data};
  return wanted.id;
}

uint32_t tsp_intern(tsp_interner *interner, tsp_str bytes) {
  uint32_t hash = tsp_pool_hash(bytes);
  interned *set = &interner->cache[(size_t)(hash % CACHE_SETS) * CACHE_WAYS];
  const interned *entry = &set[set[0].hash != hash];
  if (entry->hash == hash && entry->id) {
    uint32_t size = 0;
    memcpy(&size, entry->text - sizeof size, sizeof size);
    if (tsp_str_equal((tsp_str){entry->text, size}, bytes)) return entry->id;
  }
  return miss(interner, set, (request){interner->pool, bytes, hash, 0});
}

tsp_strid tsp_intern_printf(tsp_interner *interner, const char *format, ...) {
  interner->formatted.size = 0;
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&interner->formatted, format, arguments);
  va_end(arguments);
  return tsp_intern(interner, tsp_buffer_str(&interner->formatted));
}
