/* map.h: a hash map from a pair of integers to an integer, in a memory scope. Start one as
 * `{.memory = memory}`. Where one integer is key enough, pass 0 as the other.
 *
 * An absent key reads as 0, so store an index plus one, or a pointer. Adding unwinds when memory
 * runs out (see memory.h), and any change moves the values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

typedef struct tsp_map_entry {
  uint64_t a, b;
  union {
    uint64_t value; /* 0 marks a free slot. */
    void *pointer;
  };
} tsp_map_entry;

typedef struct tsp_map {
  tsp_memory *memory;
  tsp_map_entry *entries;
  size_t count, capacity;
} tsp_map;

static inline uint64_t tsp_hash_pair(uint64_t a, uint64_t b) {
  unsigned __int128 product =
      (unsigned __int128)(a + b * 0xd6e8feb86659fd93U + 0x2545f4914f6cdd1dU) * 0x9e3779b97f4a7c15U;
  return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93U >> 24;
}

/* The key's slot, or the free one where it belongs. The map must have a capacity. */
static inline tsp_map_entry *tsp_map_slot(const tsp_map *map, uint64_t a, uint64_t b) {
  for (size_t at = tsp_hash_pair(a, b);; at++) {
    tsp_map_entry *entry = &map->entries[at & (map->capacity - 1)];
    if ((entry->a == a && entry->b == b) || entry->value == 0) return entry;
  }
}

static inline uint64_t tsp_map_get(const tsp_map *map, uint64_t a, uint64_t b) {
  return map->count ? tsp_map_slot(map, a, b)->value : 0;
}

static inline void *tsp_map_get_pointer(const tsp_map *map, uint64_t a, uint64_t b) {
  return map->count ? tsp_map_slot(map, a, b)->pointer : NULL;
}

/* Setting 0 removes the key. */
void tsp_map_set(tsp_map *map, uint64_t a, uint64_t b, uint64_t value);

static inline void tsp_map_set_pointer(tsp_map *map, uint64_t a, uint64_t b, const void *pointer) {
  tsp_map_set(map, a, b, (uintptr_t)pointer);
}

/* Empties the map and releases its memory. */
void tsp_map_clear(tsp_map *map);

/* Visits the entries in no stated order: `for (size_t i = 0; (e = tsp_map_next(map, &i));)`. */
const tsp_map_entry *tsp_map_next(const tsp_map *map, size_t *position);
