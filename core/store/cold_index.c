#include "core/store/cold_index.h"

/* The filter has a byte for each slot, and the pool's own table is a sixteenth of this one. */
enum { SLOTS_PER_WORD_BITS = 3, WARM_SHARE_BITS = 4, MARKS = 4 };

typedef struct tsp_cold_index {
  tsp_pool_slot *slots;
  unsigned slot_bits;
  uint32_t count;
  uint64_t *filter;
} cold_index;

void tsp_slots_merge(tsp_pool_slot *into, unsigned into_bits, const tsp_pool_slot *from,
                     unsigned from_bits) {
  size_t mask = ((size_t)1 << into_bits) - 1;
  for (size_t i = 0; i < (size_t)1 << from_bits; i++) {
    if (!from[i].id) continue;
    size_t at = tsp_slot_home(from[i].hash, into_bits);
    while (into[at].id) at = (at + 1) & mask;
    into[at] = from[i];
  }
}

static uint64_t *word_of(const cold_index *cold, uint32_t hash) {
  return &cold->filter[tsp_slot_home(hash, cold->slot_bits - SLOTS_PER_WORD_BITS)];
}

static uint64_t marks_of(uint32_t hash) {
  uint64_t mixed = hash * 0x9e3779b97f4a7c15U;
  uint64_t marks = 0;
  for (int i = 0; i < MARKS; i++, mixed <<= 6) marks |= 1ULL << (mixed >> 58);
  return marks;
}

static void take_in(const cold_index *cold, const tsp_pool_slot *slots, unsigned slot_bits) {
  tsp_slots_merge(cold->slots, cold->slot_bits, slots, slot_bits);
  for (size_t i = 0; i < (size_t)1 << slot_bits; i++)
    if (slots[i].id) *word_of(cold, slots[i].hash) |= marks_of(slots[i].hash);
}

static void grow(cold_index *cold, unsigned slot_bits, tsp_memory *memory) {
  if (slot_bits > TSP_MOST_SLOT_BITS) tsp_out_of_memory();
  cold_index grown = {tsp_alloc(memory, sizeof *cold->slots << slot_bits), slot_bits, cold->count,
                      tsp_alloc_scattered(memory, (size_t)1 << slot_bits)};
  if (cold->slots) take_in(&grown, cold->slots, cold->slot_bits);
  tsp_release(memory, cold->slots);
  tsp_release(memory, cold->filter);
  *cold = grown;
}

/* Leaves the pool without a table. */
static void move_all(tsp_pool *pool) {
  tsp_memory *memory = pool->heap.memory;
  if (!pool->cold) pool->cold = TSP_NEW(memory, cold_index);
  cold_index *cold = pool->cold;
  uint32_t moving = pool->count - pool->adopted;
  if (!cold->slots || (size_t)cold->count + moving > (size_t)3 << (cold->slot_bits - 2))
    grow(cold, TSP_MAX(cold->slot_bits, pool->slot_bits) + 1, memory);
  take_in(cold, pool->slots, pool->slot_bits);
  cold->count += moving;
  pool->adopted += moving;
  tsp_release(memory, pool->slots);
  pool->slots = NULL;
}

void tsp_cold_index_absorb(tsp_pool *pool) {
  move_all(pool);
  pool->slot_bits = pool->cold->slot_bits - WARM_SHARE_BITS;
  pool->slots = tsp_alloc_scattered(pool->heap.memory, sizeof *pool->slots << pool->slot_bits);
}

uint32_t tsp_cold_index_find(const tsp_pool *pool, tsp_str bytes, uint32_t hash) {
  const cold_index *cold = pool->cold;
  if (~*word_of(cold, hash) & marks_of(hash)) return 0;
  size_t mask = ((size_t)1 << cold->slot_bits) - 1;
  for (size_t at = tsp_slot_home(hash, cold->slot_bits);; at = (at + 1) & mask) {
    tsp_pool_slot slot = cold->slots[at];
    if (!slot.id || (slot.hash == hash && tsp_str_equal(tsp_pool_text(pool, slot.id), bytes)))
      return slot.id;
  }
}

void tsp_cold_index_dissolve(tsp_pool *pool) {
  if (!pool->cold) return;
  move_all(pool);
  pool->slots = pool->cold->slots;
  pool->slot_bits = pool->cold->slot_bits;
  pool->adopted -= pool->cold->count;
  pool->cold->slots = NULL;
  tsp_cold_index_release(pool);
}

void tsp_cold_index_release(tsp_pool *pool) {
  if (!pool->cold) return;
  tsp_release(pool->heap.memory, pool->cold->slots);
  tsp_release(pool->heap.memory, pool->cold->filter);
  tsp_release(pool->heap.memory, pool->cold);
  pool->cold = NULL;
}
