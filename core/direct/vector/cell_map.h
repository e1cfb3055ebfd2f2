/* cell_map.h: a function from cells to cells, given as a table: an array if the keys are close
 * together, and otherwise hashed. Joins, IN and whatever is worked out once per value are these.
 *
 * Adding unwinds when memory runs out (see memory.h). Threads: one writer, then any readers. */
#pragma once

#include "core/base/map.h"
#include "core/store/cell.h"

typedef struct tsp_cell_map {
  tsp_cell if_null;   /* What NULL gives. */
  tsp_cell otherwise; /* What a key that was not set gives. */
  tsp_cell min, max;  /* Of the values that were set, other than NULL. */
  bool has_nulls;

  /* Values are stored XORed with `otherwise`, so that untouched memory means absent. */
  tsp_cell base;
  size_t size;
  tsp_cell *dense; /* With one more entry, for keys out of range. */
  tsp_map sparse;
} tsp_cell_map;

/* For about `count` keys from `low` to `high`. */
tsp_cell_map *tsp_cell_map_new(tsp_memory *memory, tsp_cell low, tsp_cell high, size_t count,
                               tsp_cell otherwise);
void tsp_cell_map_set(tsp_cell_map *map, tsp_cell key, tsp_cell value);
void tsp_cell_map_apply(const tsp_cell_map *map, const tsp_cell *keys, size_t count, tsp_cell *out);

/* `key` is not NULL. */
static inline tsp_cell tsp_cell_map_get(const tsp_cell_map *map, tsp_cell key) {
  if (!map->dense) return (tsp_cell)tsp_map_get(&map->sparse, (uint64_t)key, 0) ^ map->otherwise;
  uint64_t index = (uint64_t)key - (uint64_t)map->base;
  return map->dense[TSP_MIN(index, map->size)] ^ map->otherwise;
}
