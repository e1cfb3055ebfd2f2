/* span_join.h: a span join's definition, and the sweep that computes its rows.
 * span_join_module.c makes it a virtual table. */
#pragma once

#include "core/sql/operators/input.h"

/* Follows TSP_SPAN_TS and TSP_SPAN_DUR, in a join that has partitions. */
enum { TSP_SPAN_PARTITION = 2 };

typedef struct tsp_join_side {
  tsp_input input;
  const char *partition; /* A column's name, or NULL. */
  bool has_gaps;         /* The time between its spans is joined too, as a row of NULLs. */
  int *sources;          /* For each column of the join, one of the input's or TSP_NO_COLUMN. */
} tsp_join_side;

typedef struct tsp_span_join {
  tsp_catalog *catalog;
  tsp_join_side sides[2];
  size_t first_payload; /* Columns from here on are copied from one side. */
  size_t width;
} tsp_span_join;

/* What one query wants of the join. */
typedef struct tsp_join_request {
  uint64_t used_columns; /* As `colUsed` of xBestIndex. */
  tsp_str conditions[2]; /* SQL on each input, or empty. */
} tsp_join_request;

/* Fills `out`, in order of partition and then time. May unwind (see memory.h). */
tsp_status tsp_span_join_run(const tsp_span_join *join, const tsp_join_request *request,
                             tsp_memory *scratch, tsp_rowset *out, tsp_error *err);
