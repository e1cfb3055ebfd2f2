#include "core/direct/vector/cell_map.h"

enum { ALWAYS_DENSE = 1 << 16, MOST_SLOTS_PER_KEY = 8 };

tsp_cell_map *tsp_cell_map_new(tsp_memory *memory, tsp_cell low, tsp_cell high, size_t count,
                               tsp_cell otherwise) {
  tsp_cell_map *map = TSP_NEW(memory, tsp_cell_map);
  *map = (tsp_cell_map){TSP_NULL, otherwise,   INT64_MAX,
                        TSP_NULL, .base = low, .sparse.memory = memory};
  uint64_t spread = low <= high ? (uint64_t)high - (uint64_t)low : 0;
  if (spread < TSP_MAX(ALWAYS_DENSE, MOST_SLOTS_PER_KEY * count)) {
    map->size = spread + 1;
    map->dense = tsp_alloc(memory, (map->size + 1) * sizeof *map->dense);
  }
  return map;
}

void tsp_cell_map_set(tsp_cell_map *map, tsp_cell key, tsp_cell value) {
  map->has_nulls |= value == TSP_NULL;
  if (value != TSP_NULL) map->min = TSP_MIN(map->min, value);
  map->max = TSP_MAX(map->max, value);
  if (map->dense)
    map->dense[(uint64_t)key - (uint64_t)map->base] = value ^ map->otherwise;
  else
    tsp_map_set(&map->sparse, (uint64_t)key, 0, (uint64_t)(value ^ map->otherwise));
}

void tsp_cell_map_apply(const tsp_cell_map *map, const tsp_cell *keys, size_t count,
                        tsp_cell *out) {
  const tsp_cell_map copy = *map; /* Which the stores below cannot change. */
  if (copy.dense && copy.if_null == copy.otherwise && copy.base != TSP_NULL)
    for (size_t i = 0; i < count; i++) out[i] = tsp_cell_map_get(&copy, keys[i]);
  else
    for (size_t i = 0; i < count; i++)
      out[i] = keys[i] == TSP_NULL ? copy.if_null : tsp_cell_map_get(&copy, keys[i]);
}
