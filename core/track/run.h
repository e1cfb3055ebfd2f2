/* run.h: one chunk's events, sorted and packed to wait for the merge. Each is
 *
 *   step    time since the event before
 *   varint  size * 2 + whether a rank follows
 *  [varint  zigzag rank]
 *   size bytes: the kind, then the payload
 *
 * A step is 1 to 8 bytes, whose lowest 3 bits count those after the first. The rest is the value,
 * except that all ones mean that the value is in 8 more bytes. Steps vary in length at random,
 * and this form is read and written with no branch on that.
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
  TSP_ARRAY(uint64_t) keys;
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

/* These two may touch 8 bytes more than the step has. */
static inline uint8_t *tsp_run_put_step(uint8_t *at, uint64_t value) {
  uint64_t word = UINT64_MAX;
  if (TSP_UNLIKELY(value >> 60)) {
    memcpy(at, &word, sizeof word);
    memcpy(at + sizeof word, &value, sizeof value);
    return at + 2 * sizeof word;
  }
  unsigned extra = (unsigned)(63 - __builtin_clzll(value << 3 | 1)) / 8;
  word = value << 3 | extra;
  memcpy(at, &word, sizeof word);
  return at + 1 + extra;
}

static inline uint64_t tsp_run_take_step(const uint8_t **at) {
  uint64_t word = 0;
  memcpy(&word, *at, sizeof word);
  unsigned extra = word & 7;
  *at += 1 + extra;
  if (TSP_LIKELY(word != UINT64_MAX)) return (word & UINT64_MAX >> (56 - 8 * extra)) >> 3;
  memcpy(&word, *at, sizeof word);
  *at += sizeof word;
  return word;
}
