/* mipmap.h: summarises slices or counter samples over equal steps of time, at a cost that follows
 * the number of steps and not the number of rows.
 *
 * Rows are dealt into lanes, one for each partition and depth. A lane holds only row numbers: times
 * and values stay in their columns. On first use it gets a tree of summaries, so a lane that nobody
 * looks at costs 4 bytes a row, and the others 7.
 *
 * All calls may unwind (see memory.h). Threads: those of one session. */
#pragma once

#include "core/base/array.h"
#include "core/sql/pulse.h"

/* Of some rows of a lane. A slice's value is its duration, and INT64_MAX if it never ends. */
typedef struct tsp_mipmap_summary {
  tsp_cell highest;
  union {
    tsp_cell lowest; /* Of counters. */
    int64_t reach;   /* Of slices: their latest end. */
  };
  int64_t total; /* Of the slices that end. It stops at INT64_MAX. */
  tsp_row highest_row, reaching_row;
} tsp_mipmap_summary;

typedef struct tsp_mipmap_lane {
  int64_t partition, depth;
  tsp_row *rows; /* In order of time, once there is a tree. */
  size_t count;
  int64_t *group_starts;    /* The first time in each of the tree's lowest nodes. */
  tsp_mipmap_summary *tree; /* Level after level, from the lowest. NULL before first use. */
} tsp_mipmap_lane;

typedef struct tsp_mipmap {
  tsp_memory *memory;
  tsp_pulse *pulse;
  bool is_counter;
  const tsp_column *ts;
  const tsp_column *values;         /* Reals, or durations. Slices with none are instants. */
  TSP_ARRAY(tsp_mipmap_lane) lanes; /* By partition, then depth. */
} tsp_mipmap;

/* Columns of one length, of integers. A missing one is all zeros, but `rows` counts from 0. */
typedef struct tsp_mipmap_members {
  tsp_row count;
  const tsp_column *rows; /* Each is a row of the mipmap's columns. */
  const tsp_column *partitions, *depths;
} tsp_mipmap_members;

/* Makes the lanes, and needs the other fields. A member is left out if its partition, its time or
 * its counter's value is NULL. Fails only if it is cancelled, as does tsp_mipmap_next(). */
tsp_status tsp_mipmap_build(tsp_mipmap *mipmap, const tsp_mipmap_members *members);

/* Steps run from `start` until one reaches `end`. `step` is positive. */
typedef struct tsp_mipmap_window {
  int64_t start, end, step;
} tsp_mipmap_window;

/* Visits, lane by lane, the steps in which rows begin. What began earlier and still holds at the
 * window's start comes first: a slice on its own, or a sample as a part of the first step. */
typedef struct tsp_mipmap_walk {
  tsp_mipmap *mipmap;
  tsp_mipmap_window window;
  size_t lane, lane_end; /* It is over when these are equal. */
  bool is_in_lane;
  size_t next; /* In the lane's rows. */
  /* The step in hand. */
  tsp_mipmap_summary summary;
  size_t count;
  tsp_row last_row;
} tsp_mipmap_walk;

/* A walk that is before its first step. Without a `partition` it covers all. */
tsp_mipmap_walk tsp_mipmap_start(tsp_mipmap *mipmap, tsp_mipmap_window window,
                                 const int64_t *partition);

tsp_status tsp_mipmap_next(tsp_mipmap_walk *walk);
