#include "core/direct/vector/groups.h"

#include "core/base/map.h"

/* Only the pages of a dense array that are used cost anything. */
enum { MOST_DENSE_SLOTS = 1 << 22, FIRST_SLOTS = 1 << 12, MOVED_AT_ONCE = 256 };

void tsp_groups_init(tsp_groups *groups, const tsp_span *bounds, size_t width, tsp_memory *memory) {
  *groups = (tsp_groups){memory, width, .count = width == 0, .is_dense = true};
  uint64_t slots = 1;
  for (size_t k = 0; k < width; k++) {
    groups->bounds[k] = bounds[k];
    uint64_t spread = (uint64_t)bounds[k].high - (uint64_t)bounds[k].low;
    groups->is_dense &= spread < MOST_DENSE_SLOTS && (slots *= spread + 2) <= MOST_DENSE_SLOTS;
  }
  groups->slot_count = groups->is_dense ? slots : FIRST_SLOTS;
  groups->slots = tsp_alloc(memory, groups->slot_count * sizeof *groups->slots);
}

static uint32_t add_group(tsp_groups *groups, const tsp_cell *const *keys, size_t i) {
  if (groups->count == UINT32_MAX / 2) tsp_out_of_memory();
  for (size_t k = 0; k < groups->width; k++) *TSP_PUSH(groups->memory, &groups->keys) = keys[k][i];
  return (uint32_t)++groups->count;
}

TSP_VECTORIZED static void add_digit(uint32_t *restrict codes, const tsp_cell *restrict keys,
                                     size_t count, tsp_span bounds) {
  uint32_t radix = (uint32_t)(bounds.high - bounds.low) + 2;
  uint32_t below = (uint32_t)bounds.low - 1;
  for (size_t i = 0; i < count; i++)
    codes[i] = codes[i] * radix + (keys[i] == TSP_NULL ? 0 : (uint32_t)keys[i] - below);
}

static void find_dense(tsp_groups *groups, const tsp_cell *const *keys, size_t count,
                       uint32_t *out) {
  for (size_t k = 0; k < groups->width; k++) add_digit(out, keys[k], count, groups->bounds[k]);
  uint32_t *slots = groups->slots;
  for (size_t i = 0; i < count; i++) {
    uint32_t found = slots[out[i]];
    if (TSP_UNLIKELY(!found)) found = slots[out[i]] = add_group(groups, keys, i);
    out[i] = found - 1;
  }
}

static inline uint32_t mix(uint32_t hash, tsp_cell key) {
  return (uint32_t)tsp_hash_pair((uint64_t)key, hash);
}

static void grow(tsp_groups *groups, tsp_pulse *pulse) {
  tsp_release(groups->memory, groups->slots);
  groups->slots = NULL;
  groups->slot_count *= 4;
  groups->slots = tsp_alloc(groups->memory, groups->slot_count * sizeof *groups->slots);
  size_t mask = groups->slot_count - 1;
  const tsp_cell *key = groups->keys.items;
  for (size_t first = 0; first < groups->count && tsp_pulse_work(pulse, 16 * MOVED_AT_ONCE);
       first += MOVED_AT_ONCE) {
    uint32_t hashes[MOVED_AT_ONCE] = {0};
    size_t count = TSP_MIN(groups->count - first, MOVED_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
      for (size_t k = 0; k < groups->width; k++) hashes[i] = mix(hashes[i], *key++);
      __builtin_prefetch(&groups->slots[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
      size_t at = hashes[i] & mask;
      while (groups->slots[at]) at = (at + 1) & mask;
      groups->slots[at] = (uint32_t)(first + i + 1);
    }
  }
}

static inline bool holds(const tsp_groups *groups, uint32_t group, const tsp_cell *const *keys,
                         size_t i) {
  const tsp_cell *stored = groups->keys.items + (size_t)group * groups->width;
  for (size_t k = 0; k < groups->width; k++)
    if (stored[k] != keys[k][i]) return false;
  return true;
}

static void find_hashed(tsp_groups *groups, const tsp_cell *const *keys, size_t count,
                        uint32_t *out) {
  size_t mask = groups->slot_count - 1;
  uint32_t *slots = groups->slots;
  for (size_t k = 0; k < groups->width; k++)
    for (size_t i = 0; i < count; i++) out[i] = mix(out[i], keys[k][i]);
  for (size_t i = 0; i < count; i++) __builtin_prefetch(&slots[out[i] & mask]);
  for (size_t i = 0; i < count; i++) {
    size_t at = out[i] & mask;
    while (slots[at] && !holds(groups, slots[at] - 1, keys, i)) at = (at + 1) & mask;
    if (!slots[at]) slots[at] = add_group(groups, keys, i);
    out[i] = slots[at] - 1;
  }
}

void tsp_groups_find(tsp_groups *groups, const tsp_cell *const *keys, size_t count, uint32_t *out,
                     tsp_pulse *pulse) {
  memset(out, 0, count * sizeof *out);
  if (!groups->is_dense && 2 * (groups->count + count) > groups->slot_count) grow(groups, pulse);
  if (groups->width) (groups->is_dense ? find_dense : find_hashed)(groups, keys, count, out);
}

void tsp_groups_read(const tsp_groups *groups, size_t key, size_t first, size_t count,
                     tsp_cell *out) {
  for (size_t i = 0; i < count; i++) out[i] = groups->keys.items[(first + i) * groups->width + key];
}
