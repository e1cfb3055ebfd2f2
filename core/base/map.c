#include "core/base/map.h"

static void grow(tsp_map *map) {
  tsp_map grown = *map;
  grown.capacity = map->capacity ? map->capacity * 2 : 8;
  grown.entries = tsp_alloc_scattered(map->memory, grown.capacity * sizeof *grown.entries);
  const tsp_map_entry *entry = NULL;
  for (size_t i = 0; (entry = tsp_map_next(map, &i));)
    *tsp_map_slot(&grown, entry->a, entry->b) = *entry;
  tsp_release(map->memory, map->entries);
  *map = grown;
}

/* Frees a slot, and moves back the entries whose search passes through it. */
static void remove_at(tsp_map *map, size_t hole) {
  size_t mask = map->capacity - 1;
  for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
    size_t home = tsp_hash_pair(map->entries[at].a, map->entries[at].b);
    if (((at - home) & mask) >= ((at - hole) & mask)) {
      map->entries[hole] = map->entries[at];
      hole = at;
    }
  }
  map->entries[hole] = (tsp_map_entry){0};
  map->count--;
}

void tsp_map_set(tsp_map *map, uint64_t a, uint64_t b, uint64_t value) {
  if (map->count * 3 >= map->capacity * 2) grow(map);
  tsp_map_entry *entry = tsp_map_slot(map, a, b);
  if (value) {
    map->count += entry->value == 0;
    *entry = (tsp_map_entry){.a = a, .b = b, .value = value};
  } else if (entry->value) {
    remove_at(map, (size_t)(entry - map->entries));
  }
}

void tsp_map_clear(tsp_map *map) {
  tsp_release(map->memory, map->entries);
  *map = (tsp_map){.memory = map->memory};
}

const tsp_map_entry *tsp_map_next(const tsp_map *map, size_t *position) {
  while (*position < map->capacity) {
    const tsp_map_entry *entry = &map->entries[(*position)++];
    if (entry->value) return entry;
  }
  return NULL;
}
