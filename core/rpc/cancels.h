/* cancels.h: which requests of a numbered series have been cancelled. A cancel reaches only those
 * that came before it, so it can never stop a query that the client sent afterwards.
 *
 * Threads: one at a time adds, and any may look, without a lock. Start it zeroed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TSP_CANCELS_KEPT = 64 }; /* Of those that name an id. */

typedef struct tsp_cancels {
  _Atomic uint64_t all_before, count;
  struct {
    _Atomic uint64_t before, id;
  } by_id[TSP_CANCELS_KEPT];
} tsp_cancels;

/* Cancels the requests numbered below `before`: those with `id`, or all if that is 0. */
static inline void tsp_cancels_add(tsp_cancels *cancels, uint64_t before, uint64_t id) {
  if (id == 0) {
    cancels->all_before = before;
    return;
  }
  /* In this order, a reader never pairs the new bound with the id that is being replaced. */
  cancels->by_id[cancels->count % TSP_CANCELS_KEPT].id = id;
  cancels->by_id[cancels->count % TSP_CANCELS_KEPT].before = before;
  cancels->count++;
}

static inline bool tsp_cancels_include(const tsp_cancels *cancels, uint64_t number, uint64_t id) {
  uint64_t count = id ? cancels->count : 0;
  for (uint64_t i = 0; i < count && i < TSP_CANCELS_KEPT; i++)
    if (number < cancels->by_id[i].before && id == cancels->by_id[i].id) return true;
  return number < cancels->all_before;
}
