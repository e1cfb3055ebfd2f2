/* intersect.h: finds the stretches of time that several sets of intervals have in common. Unlike
 * the sides of a span join, a set may overlap itself. intersect_module.c brings it into SQL. */
#pragma once

#include "core/sql/operators/spans.h"

enum { TSP_INTERSECT_MAX_SETS = 64, TSP_INTERSECT_MAX_KEYS = 16 };

/* The columns of a set and of the result, after TSP_SPAN_TS and TSP_SPAN_DUR. The result has an id
 * for each set, and the partition's keys. */
enum {
  TSP_INTERSECT_ID = 2,
  TSP_INTERSECT_KEY = TSP_INTERSECT_ID + TSP_INTERSECT_MAX_SETS,
  TSP_INTERSECT_WIDTH = TSP_INTERSECT_KEY + TSP_INTERSECT_MAX_KEYS,
};

typedef struct tsp_intervals {
  tsp_rowset rows; /* Its scope owns the set. It has one id, and the keys. */
  size_t key_count;
  /* These are for tsp_intervals_finish() to fill. */
  uint32_t *group_of_row; /* NULL if there are no keys. */
  tsp_pool group_names;   /* A group's keys, spelt as bytes, have the group's number plus one. */
  tsp_rowset keys;        /* A row for each group. */
} tsp_intervals;

/* All of these may unwind (see memory.h). */
tsp_intervals *tsp_intervals_new(tsp_memory *memory, size_t key_count);

/* Finds the groups, once the rows are there. A second call does nothing. */
tsp_status tsp_intervals_finish(tsp_intervals *set, tsp_pulse *pulse);

/* Finishes the sets, which have the same number of keys, and fills the columns of `out` that are
 * `wanted`, or all for NULL. Fails for a negative duration. */
tsp_status tsp_intersect(tsp_intervals *const *sets, size_t count, const bool *wanted,
                         tsp_pulse *pulse, tsp_rowset *out, tsp_error *err);
