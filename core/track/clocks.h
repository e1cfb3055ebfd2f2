/* clocks.h: turns readings of any clock into trace time, by snapshots of several clocks at once.
 *
 * Snapshots of the same clocks form a series. Each clock keeps its route: the series that takes it
 * one step nearer to the trace clock. A reading moves along each step by the newest snapshot that
 * is not after it, so the offset is constant within a window, which the clock remembers.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. A tsp_clock_window is a
 * plain value, which other threads may be given. */
#pragma once

#include "core/track/trackers.h"

/* Ids as Perfetto numbers them. */
enum {
  TSP_CLOCK_REALTIME = 1,
  TSP_CLOCK_MONOTONIC = 3,
  TSP_CLOCK_MONOTONIC_RAW = 5,
  TSP_CLOCK_BOOTTIME = 6,
};

enum { TSP_SNAPSHOT_MAX_CLOCKS = 64 };

/* Readings from `first` to `last`, in nanoseconds, are `offset` behind trace time. */
typedef struct tsp_clock_window {
  int64_t first, last, offset;
} tsp_clock_window;

typedef struct tsp_clock {
  uint32_t id;
  uint32_t scope;   /* 0 for a clock of the whole machine. */
  uint64_t unit_ns; /* 0 until a snapshot has shown the clock. */
  bool incremental; /* Each reading counts from the one before, `last_ns`. */
  uint64_t last_ns;
  tsp_clock_window window;
  uint64_t window_version; /* The window holds while this is the version of the clocks. */

  TSP_ARRAY(struct tsp_clock_series *) series;
  struct tsp_clock_series *route; /* NULL if there is none. */
  struct tsp_clock *next;         /* The clock that the route leads to. */
  unsigned steps;                 /* To the trace clock. */
  bool went_back;                 /* If so, its readings are ambiguous and it has no route. */
  bool on_route;                  /* Whether another clock's route has led here. */
} tsp_clock;

typedef struct tsp_clocks {
  tsp_memory *memory;
  tsp_draft *draft;
  tsp_map by_id, series_by_hash;
  tsp_clock *trace_clock;
  bool in_use; /* Whether any reading has been converted. */
  uint64_t version;
  uint32_t snapshot_count;
} tsp_clocks;

typedef struct tsp_clock_reading {
  tsp_clock *clock;
  uint64_t value, unit_ns;
  bool incremental;
} tsp_clock_reading;

/* The load's clocks. The trace clock starts as BOOTTIME. */
tsp_clocks *tsp_clocks_of(tsp_trackers *trackers);

/* Finds or adds a clock, which then never moves. */
tsp_clock *tsp_clocks_get(tsp_clocks *clocks, uint32_t id, uint32_t scope);

/* Chooses the trace clock. False, changing nothing, once any reading has been converted. */
bool tsp_clocks_choose(tsp_clocks *clocks, tsp_clock *clock);

/* Adds a snapshot of at most TSP_SNAPSHOT_MAX_CLOCKS readings, and its rows. False, adding nothing,
 * if it contradicts itself or those before it. */
bool tsp_clocks_add_snapshot(tsp_clocks *clocks, const tsp_clock_reading *readings, size_t count);

/* Unless the importer has named the capture's clock, fills its origin from any snapshots near `ts`.
 */
void tsp_clocks_describe(tsp_trackers *trackers, int64_t ts);

/* For a capture with no snapshots: lets SQL turn its times into wall times. */
void tsp_clocks_add_wall_row(tsp_draft *draft, int64_t ts, int64_t wall_ns);

/* Whether readings of `clock` can be converted yet. */
static inline bool tsp_clocks_reach(const tsp_clocks *clocks, const tsp_clock *clock) {
  return clock->route || clock == clocks->trace_clock;
}

/* The window around `ns` on a clock that reaches the trace clock. */
tsp_clock_window tsp_clocks_window(const tsp_clocks *clocks, const tsp_clock *clock, int64_t ns);

/* Converts a reading in the clock's own unit. False, changing no reading, if there is no route. */
static inline bool tsp_clocks_convert(tsp_clocks *clocks, tsp_clock *clock, uint64_t value,
                                      int64_t *out) {
  clocks->in_use = true;
  if (clock == clocks->trace_clock) {
    *out = (int64_t)value;
    return true;
  }
  if (TSP_UNLIKELY(!clock->route)) return false;
  value *= clock->unit_ns;
  if (clock->incremental) value = clock->last_ns += value;
  int64_t ns = (int64_t)value;
  if (TSP_UNLIKELY(clock->window_version != clocks->version || ns < clock->window.first ||
                   ns > clock->window.last)) {
    clock->window = tsp_clocks_window(clocks, clock, ns);
    clock->window_version = clocks->version;
  }
  *out = (int64_t)(value + (uint64_t)clock->window.offset);
  return true;
}
