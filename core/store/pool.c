/* The index is an open-addressed table that a hash enters by its top bits, so that doubling it
 * reads and writes in order, without touching the text. */
#include "core/store/pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/spill.h"
#include "core/store/cold_index.h"

typedef tsp_pool_slot slot;

enum { FIRST_SLOT_BITS = 6, LEAST_COLD_BYTES = 256 << 10 };

uint32_t tsp_pool_hash(tsp_str bytes) {
  return (uint32_t)XXH3_64bits(bytes.data, bytes.size);
}

static slot *find_slot(const tsp_pool *pool, tsp_str bytes, uint32_t hash) {
  size_t mask = ((size_t)1 << pool->slot_bits) - 1;
  for (size_t at = tsp_slot_home(hash, pool->slot_bits);; at = (at + 1) & mask) {
    slot *candidate = &pool->slots[at];
    if (!candidate->id ||
        (candidate->hash == hash && tsp_str_equal(tsp_pool_text(pool, candidate->id), bytes)))
      return candidate;
  }
}

static void grow_index(tsp_pool *pool) {
  unsigned bits = pool->slot_bits + 1;
  size_t size = sizeof(slot) << bits;
  if (pool->cold || (size >= LEAST_COLD_BYTES && tsp_spill_is_due(size, TSP_ACCESS_SCATTERED))) {
    tsp_cold_index_absorb(pool);
    return;
  }
  if (bits > TSP_MOST_SLOT_BITS) tsp_out_of_memory();
  slot *slots = tsp_alloc_scattered(pool->heap.memory, size);
  tsp_slots_merge(slots, bits, pool->slots, pool->slot_bits);
  tsp_release(pool->heap.memory, pool->slots);
  pool->slots = slots;
  pool->slot_bits = bits;
}

static uint32_t add_ref(tsp_pool *pool, tsp_ref ref) {
  size_t position = (size_t)pool->count + (1U << TSP_POOL_FIRST_PAGE_BITS);
  if ((position & (position - 1)) == 0)
    pool->pages[__builtin_ctzll(position) - TSP_POOL_FIRST_PAGE_BITS] =
        tsp_alloc(pool->heap.memory, position * sizeof(tsp_ref));
  *tsp_pool_entry(pool, pool->count) = ref;
  return pool->count++;
}

static uint32_t add_entry(tsp_pool *pool, tsp_str bytes) {
  if (bytes.size > INT32_MAX) tsp_out_of_memory();
  uint32_t size = (uint32_t)bytes.size;
  tsp_ref ref = tsp_heap_alloc(&pool->heap, sizeof size + size + 1, 1);
  char *entry = tsp_heap_at(&pool->heap, ref);
  memcpy(entry, &size, sizeof size);
  if (size) memcpy(entry + sizeof size, bytes.data, size);
  return add_ref(pool, ref);
}

void tsp_pool_init(tsp_pool *pool, tsp_memory *memory) {
  *pool = (tsp_pool){.heap.memory = memory, .slot_bits = FIRST_SLOT_BITS};
  pool->slots = tsp_alloc(memory, sizeof *pool->slots << FIRST_SLOT_BITS);
  add_entry(pool, TSP_STR(""));
}

void tsp_pool_prefetch(const tsp_pool *pool, uint32_t hash) {
  __builtin_prefetch(&pool->slots[tsp_slot_home(hash, pool->slot_bits)]);
}

uint32_t tsp_pool_intern_hashed(tsp_pool *pool, tsp_str bytes, uint32_t hash) {
  if (TSP_UNLIKELY(pool->count - pool->adopted > (size_t)3 << (pool->slot_bits - 2)))
    grow_index(pool);
  slot *found = find_slot(pool, bytes, hash);
  if (found->id) return found->id;
  uint32_t old = TSP_UNLIKELY(pool->cold) ? tsp_cold_index_find(pool, bytes, hash) : 0;
  if (old) return old;
  *found = (slot){hash, add_entry(pool, bytes)};
  return found->id;
}

uint32_t tsp_pool_intern(tsp_pool *pool, tsp_str bytes) {
  return tsp_pool_intern_hashed(pool, bytes, tsp_pool_hash(bytes));
}

uint32_t tsp_pool_find(const tsp_pool *pool, tsp_str bytes) {
  uint32_t hash = tsp_pool_hash(bytes);
  uint32_t id = find_slot(pool, bytes, hash)->id;
  return id || !pool->cold ? id : tsp_cold_index_find(pool, bytes, hash);
}

size_t tsp_pool_index_size(const tsp_pool *pool) {
  return sizeof(slot) << pool->slot_bits;
}

void tsp_pool_adopt(tsp_pool *pool, tsp_pool *other) {
  if (other->count > UINT32_MAX - pool->count) tsp_out_of_memory();
  tsp_pool_drop_index(other);
  tsp_ref shift = tsp_heap_adopt(&pool->heap, &other->heap);
  for (uint32_t id = 1; id < other->count; id++) add_ref(pool, *tsp_pool_entry(other, id) + shift);
  pool->adopted += other->count - 1;
  for (size_t i = 0; i < TSP_POOL_PAGES; i++) tsp_release(pool->heap.memory, other->pages[i]);
}

void tsp_pool_drop_index(tsp_pool *pool) {
  tsp_cold_index_release(pool);
  tsp_release(pool->heap.memory, pool->slots);
  pool->slots = NULL;
}
