/* Finding a set is mostly waiting for memory, so sets are found in batches, by loops that first ask
 * for every line that the next loop will read. Small sets that have come more than once, which are
 * most of a kernel trace's, are also kept whole in a cache, where one line answers for them. */
#include "core/track/arg_sets.h"

#include "core/base/map.h"

enum { MOST_SMALL_BYTES = TSP_SMALL_SET_WORDS * sizeof(uint64_t), CACHE_LINE = 64 };

/* The cache grows fourfold whenever it has missed once for each pair. */
enum { FEWEST_PAIR_BITS = 8, MOST_PAIR_BITS = 16 };

/* Zeros pad it, which is not ambiguous: its shape says where it ends. All zeros is no set. */
typedef struct tsp_small_set {
  uint64_t words[TSP_SMALL_SET_WORDS];
  uint64_t id;
} small_set;

typedef struct tsp_waiting_set waiting_set;

static void make_cache(tsp_arg_sets *sets, unsigned pair_bits) {
  char *room = tsp_alloc(sets->bytes.memory, (sizeof(small_set) * 2 << pair_bits) + CACHE_LINE);
  tsp_release(sets->bytes.memory, sets->cache_room);
  sets->cache_room = room;
  sets->cache = (small_set *)(room + (CACHE_LINE - (uintptr_t)room % CACHE_LINE));
  sets->pair_bits = pair_bits;
  sets->misses = 0;
}

void tsp_arg_sets_init(tsp_arg_sets *sets, tsp_pool *pool, tsp_memory *memory) {
  *sets = (tsp_arg_sets){.pool = pool, .bytes.memory = memory};
  make_cache(sets, FEWEST_PAIR_BITS);
}

static tsp_str bytes_of(const tsp_arg_sets *sets, const waiting_set *set) {
  const void *start = set->pair ? (const void *)set->words : sets->bytes.data + set->words[0];
  return (tsp_str){start, set->size};
}

static inline bool holds(const small_set *entry, const uint64_t *words) {
  return !((entry->words[0] ^ words[0]) | (entry->words[1] ^ words[1]) |
           (entry->words[2] ^ words[2]));
}

static inline bool answer_from_cache(const waiting_set *set) {
  if (!set->pair) return false;
  const small_set *entry = &set->pair[!holds(&set->pair[0], set->words)];
  if (!holds(entry, set->words)) return false;
  tsp_builder_set(set->table, set->row, set->column, (tsp_cell)entry->id);
  return true;
}

static void answer_from_pool(tsp_arg_sets *sets, const waiting_set *set) {
  uint32_t count = sets->pool->count;
  uint32_t id = tsp_pool_intern_hashed(sets->pool, bytes_of(sets, set), set->hash) - 1;
  tsp_builder_set(set->table, set->row, set->column, id);
  if (!set->pair || sets->pool->count > count) return;
  set->pair[1] = set->pair[0];
  set->pair[0] = (small_set){{set->words[0], set->words[1], set->words[2]}, id};
  sets->misses++;
}

void tsp_arg_sets_flush(tsp_arg_sets *sets) {
  const waiting_set *misses[TSP_WAITING_ARG_SETS];
  size_t miss_count = 0;
  for (waiting_set *set = sets->waiting, *end = set + sets->waiting_count; set < end; set++) {
    if (answer_from_cache(set)) continue;
    set->hash = tsp_pool_hash(bytes_of(sets, set));
    tsp_pool_prefetch(sets->pool, set->hash);
    misses[miss_count++] = set;
  }
  for (size_t i = 0; i < miss_count; i++) answer_from_pool(sets, misses[i]);
  sets->waiting_count = sets->bytes.size = 0;
  if (sets->misses >> sets->pair_bits && sets->pair_bits < MOST_PAIR_BITS)
    make_cache(sets, sets->pair_bits + 2);
}

tsp_cell tsp_arg_sets_store(tsp_arg_sets *sets, tsp_str packed) {
  if (packed.size == 0) return TSP_NULL;
  tsp_arg_sets_flush(sets);
  return (tsp_cell)tsp_pool_intern(sets->pool, packed) - 1;
}

static inline uint64_t word_at(const void *bytes, size_t index) {
  uint64_t word = 0;
  memcpy(&word, (const char *)bytes + index * sizeof word, sizeof word);
  return word;
}

static inline void hold_small(tsp_arg_sets *sets, waiting_set *set, tsp_str padded) {
  static const uint64_t masks[2 * TSP_SMALL_SET_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
  const char *mask = (const char *)masks + MOST_SMALL_BYTES - padded.size;
  uint64_t first = set->words[0] = word_at(padded.data, 0) & word_at(mask, 0);
  uint64_t second = set->words[1] = word_at(padded.data, 1) & word_at(mask, 1);
  uint64_t third = set->words[2] = word_at(padded.data, 2) & word_at(mask, 2);
  uint64_t hash = tsp_hash_pair(first ^ third * 0x9e3779b97f4a7c15U, second);
  set->pair = &sets->cache[(hash & ((1U << sets->pair_bits) - 1)) * 2];
  __builtin_prefetch(set->pair);
}

static __attribute__((noinline)) void hold_large(tsp_arg_sets *sets, waiting_set *set,
                                                 tsp_str packed) {
  set->pair = NULL;
  set->words[0] = sets->bytes.size;
  tsp_buffer_append(&sets->bytes, packed);
}

void tsp_arg_sets_attach_padded(tsp_arg_sets *sets, tsp_builder *table, tsp_row row, size_t column,
                                tsp_str packed) {
  if (packed.size == 0) return;
  waiting_set *set = &sets->waiting[sets->waiting_count++];
  set->table = table;
  set->size = packed.size;
  set->row = row;
  set->column = (uint32_t)column;
  if (packed.size <= MOST_SMALL_BYTES)
    hold_small(sets, set, packed);
  else
    hold_large(sets, set, packed);
  if (sets->waiting_count == TSP_WAITING_ARG_SETS) tsp_arg_sets_flush(sets);
}

void tsp_arg_sets_attach(tsp_arg_sets *sets, tsp_builder *table, tsp_row row, size_t column,
                         tsp_str packed) {
  char padded[MOST_SMALL_BYTES] = {0};
  if (packed.size && packed.size <= MOST_SMALL_BYTES)
    packed.data = memcpy(padded, packed.data, packed.size);
  tsp_arg_sets_attach_padded(sets, table, row, column, packed);
}
