/* groups.h: numbers the distinct tuples of keys, in the order that they are met.
 *
 * Keys with narrow bounds index an array, and others are hashed. Calls unwind when memory runs out
 * (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/array.h"
#include "core/sql/pulse.h"
#include "core/sql/scan/predicate.h"

enum { TSP_MOST_KEYS = 32 };

typedef struct tsp_groups {
  tsp_memory *memory;
  size_t width, count;
  TSP_ARRAY(tsp_cell) keys; /* Each group's in turn. */
  bool is_dense;
  tsp_span bounds[TSP_MOST_KEYS];
  uint32_t *slots; /* Groups plus one. */
  size_t slot_count;
} tsp_groups;

/* Any key may also be NULL. With no keys there is one group from the start. */
void tsp_groups_init(tsp_groups *groups, const tsp_span *bounds, size_t width, tsp_memory *memory);

/* Gives the group of each of up to TSP_BLOCK_ROWS tuples. `keys` has a vector for each key. Once
 * the pulse has said to stop, equal tuples may get different groups. */
void tsp_groups_find(tsp_groups *groups, const tsp_cell *const *keys, size_t count, uint32_t *out,
                     tsp_pulse *pulse);

/* Writes one key of `count` groups. */
void tsp_groups_read(const tsp_groups *groups, size_t key, size_t first, size_t count,
                     tsp_cell *out);
