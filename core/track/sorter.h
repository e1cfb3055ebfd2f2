/* sorter.h: holds the sorted runs of a capture, then merges those of all captures and gives each
 * event to its handler.
 *
 * The merge has a thread of its own, and frees each run as it passes the end of it.
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/store/heap.h"
#include "core/track/run.h"

/* TSP_RUN_SLACK bytes may be read from anywhere in the payload. */
typedef void tsp_event_handler(void *context, int64_t ts, const uint8_t *payload, size_t size);

/* Start one as `{.memory = memory}`, the scope that the runs are in. */
typedef struct tsp_sorter {
  tsp_memory *memory;
  struct {
    tsp_event_handler *handle;
    void *context;
  } handlers[1 << (8 * sizeof(tsp_event_kind))];
  size_t handler_count;
  TSP_ARRAY(tsp_run) runs; /* In the order of the input. */
  /* Among events of one time, those with the rank of the event before them go first. That is
   * Perfetto's order, when each of its streams has a rank. */
  bool keeps_to_rank;
  int64_t offset; /* Orders its events among other captures'. Handlers get their own times. */
  /* What its handlers fill, or NULL. The merge has time to spare, and readies the next pages. */
  const tsp_heap *heap;
} tsp_sorter;

/* Returns the kind to give to the events that `handle` reads. Call it before decoding starts. */
tsp_event_kind tsp_sorter_add_handler(tsp_sorter *sorter, tsp_event_handler *handle, void *context);

/* Runs may be added in any order; `index` counts from 0 in the order of the input. */
void tsp_sorter_add_run(tsp_sorter *sorter, size_t index, tsp_run run);

/* The times of its first and last events, or 0 for both. */
void tsp_sorter_span(const tsp_sorter *sorter, int64_t *first, int64_t *last);

/* Told now and then what share of the events has been handled. A failure stops the merge. */
typedef tsp_status tsp_sorter_observer(void *context, double share, tsp_error *err);

typedef struct tsp_drain {
  tsp_sorter *sorters; /* All in one scope. */
  size_t count;
  /* Called before the first event, and whenever the next is of another sorter. */
  void (*enter)(void *context, size_t index);
  void *enter_context;
  tsp_sorter_observer *observe;
  void *observer_context;
} tsp_drain;

/* Handles every event on the calling thread. It returns, and never unwinds, if memory runs out. */
tsp_status tsp_sorter_drain(const tsp_drain *drain, tsp_error *err);
