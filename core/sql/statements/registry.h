/* registry.h: pointers by name. All calls but finding may unwind (see memory.h). */
#pragma once

#include "core/base/array.h"
#include "core/store/pool.h"

typedef struct tsp_registry {
  tsp_pool names;
  TSP_ARRAY(void *) entries; /* By the id of the name. */
} tsp_registry;

static inline void tsp_registry_init(tsp_registry *registry, tsp_memory *memory) {
  tsp_pool_init(&registry->names, memory);
}

static inline void *tsp_registry_find(const tsp_registry *registry, tsp_str name) {
  uint32_t id = tsp_pool_find(&registry->names, name);
  return id < registry->entries.count ? registry->entries.items[id] : NULL;
}

/* Where the name's pointer is kept until the next call. It starts as NULL. */
static inline void **tsp_registry_slot(tsp_registry *registry, tsp_str name) {
  uint32_t id = tsp_pool_intern(&registry->names, name);
  return TSP_REACH(registry->names.heap.memory, &registry->entries, id);
}
