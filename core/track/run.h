/* run.h: one chunk's events, sorted and packed to wait for the merge. Each is
 *
 *   varint  time since the event before
 *   varint  size * 2 + whether a rank follows
 *  [varint  zigzag rank]
 *   size bytes: the kind, then the payload
 *
 * Threads: each has its own tsp_run_maker. */
#pragma once

#include "core/track/events.h"
#include "core/track/stats.h"

/* This many bytes after a run may be read. */
enum { TSP_RUN_SLACK = 32 };

typedef struct tsp_run {
  uint8_t *bytes; /* NULL if it has no events. */
  size_t size;
  size_t event_count;
  int64_t first_ts, last_ts;
} tsp_run;

/* Room that is used again for each run. Start one as `{.packed.memory = memory}`. */
typedef struct tsp_run_maker {
  TSP_ARRAY(struct tsp_sort_key) keys;
  tsp_buffer packed;
} tsp_run_maker;

/* Empties `events`. The run is allocated in the maker's scope. Unwinds when memory runs out. */
tsp_run tsp_run_make(tsp_run_maker *maker, tsp_events *events, tsp_stats *stats);

/* A copy that is quick for the usual few bytes, and may touch TSP_RUN_SLACK bytes on both sides. */
static inline void tsp_copy_short(uint8_t *to, const uint8_t *from, size_t size) {
  memcpy(to, from, TSP_RUN_SLACK);
  if (TSP_UNLIKELY(size > TSP_RUN_SLACK))
    memcpy(to + TSP_RUN_SLACK, from + TSP_RUN_SLACK, size - TSP_RUN_SLACK);
}
