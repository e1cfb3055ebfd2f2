/* Finding a set is mostly waiting for memory, so sets are found in batches, by loops that first ask
 * for every line that the next loop will read. Small sets that have come more than once, which are
 * most of a kernel trace's, are also kept whole in a cache, where one line answers for them. */
#include "core/track/arg_sets.h"

#include "core/base/map.h"

enum { WORDS = 3, MOST_SMALL_BYTES = WORDS * sizeof(uint64_t), PAIRS = 1 << 13, CACHE_LINE = 64 };

/* Zeros pad it, which is not ambiguous: its shape says where it ends. All zeros is no set. */
typedef struct tsp_small_set {
  uint64_t words[WORDS];
  uint64_t id;
} small_set;

typedef struct search {
  const struct tsp_waiting_set *set;
  small_set key;
  small_set *pair; /* The two entries that may hold it, newer first; NULL if it is not small. */
  uint32_t hash;
} search;

void tsp_arg_sets_init(tsp_arg_sets *sets, tsp_pool *pool, tsp_memory *memory) {
  char *room = tsp_alloc(memory, sizeof(small_set) * 2 * PAIRS + CACHE_LINE);
  *sets = (tsp_arg_sets){.pool = pool, .bytes.memory = memory};
  sets->recent = (small_set *)(room + (CACHE_LINE - (uintptr_t)room % CACHE_LINE));
}

static tsp_str bytes_of(const tsp_arg_sets *sets, const struct tsp_waiting_set *set) {
  return (tsp_str){(const char *)sets->bytes.data + set->start, set->size};
}

static inline bool same_set(const small_set *a, const small_set *b) {
  return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]));
}

static inline void start_search(const tsp_arg_sets *sets, const struct tsp_waiting_set *set,
                                search *out) {
  out->set = set;
  out->pair = NULL;
  if (set->size > MOST_SMALL_BYTES) return;
  uint64_t *words = out->key.words;
  memcpy(words, bytes_of(sets, set).data, MOST_SMALL_BYTES);
  uint64_t hash = tsp_hash_pair(words[0] ^ words[2] * 0x9e3779b97f4a7c15U, words[1]);
  out->pair = &sets->recent[hash % PAIRS * 2];
  __builtin_prefetch(out->pair);
}

static inline bool answer_from_cache(const search *wanted) {
  if (!wanted->pair) return false;
  const small_set *entry = &wanted->pair[!same_set(&wanted->pair[0], &wanted->key)];
  if (!same_set(entry, &wanted->key)) return false;
  tsp_builder_set(wanted->set->table, wanted->set->row, wanted->set->column, (tsp_cell)entry->id);
  return true;
}

static void answer_from_pool(tsp_arg_sets *sets, search *wanted) {
  const struct tsp_waiting_set *set = wanted->set;
  uint32_t count = sets->pool->count;
  wanted->key.id = tsp_pool_intern_hashed(sets->pool, bytes_of(sets, set), wanted->hash) - 1;
  tsp_builder_set(set->table, set->row, set->column, (tsp_cell)wanted->key.id);
  if (wanted->pair && sets->pool->count == count) {
    wanted->pair[1] = wanted->pair[0];
    wanted->pair[0] = wanted->key;
  }
}

void tsp_arg_sets_flush(tsp_arg_sets *sets) {
  search searches[TSP_WAITING_ARG_SETS];
  search *misses[TSP_WAITING_ARG_SETS];
  size_t count = sets->waiting_count;
  size_t miss_count = 0;
  for (size_t i = 0; i < count; i++) start_search(sets, &sets->waiting[i], &searches[i]);
  for (size_t i = 0; i < count; i++) {
    if (answer_from_cache(&searches[i])) continue;
    searches[i].hash = tsp_pool_hash(bytes_of(sets, searches[i].set));
    tsp_pool_prefetch(sets->pool, searches[i].hash);
    misses[miss_count++] = &searches[i];
  }
  for (size_t i = 0; i < miss_count; i++) answer_from_pool(sets, misses[i]);
  sets->waiting_count = sets->bytes.size = 0;
}

tsp_cell tsp_arg_sets_store(tsp_arg_sets *sets, tsp_str packed) {
  if (packed.size == 0) return TSP_NULL;
  tsp_arg_sets_flush(sets);
  return (tsp_cell)tsp_pool_intern(sets->pool, packed) - 1;
}

void tsp_arg_sets_attach(tsp_arg_sets *sets, tsp_builder *table, tsp_row row, size_t column,
                         tsp_str packed) {
  if (packed.size == 0) return;
  size_t room = TSP_MAX(packed.size, MOST_SMALL_BYTES);
  uint8_t *at = tsp_buffer_reserve(&sets->bytes, room);
  memset(at, 0, MOST_SMALL_BYTES);
  memcpy(at, packed.data, packed.size);
  sets->waiting[sets->waiting_count++] =
      (struct tsp_waiting_set){table, row, (uint32_t)column, sets->bytes.size, packed.size};
  sets->bytes.size += room;
  if (sets->waiting_count == TSP_WAITING_ARG_SETS) tsp_arg_sets_flush(sets);
}
