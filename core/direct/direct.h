/* direct.h: the direct path: runs as much of a statement as it understands a vector at a time, on
 * all cores, without SQLite's row loop.
 *
 *   text -> tree (syntax/) -> ranges and terms, then a flow of rows (plan/) -> nodes (vector/)
 *
 * If it cannot send the rows itself, it still reduces each SELECT in the statement that groups or
 * keeps its first rows, and puts the remainder of that in its place (see plan/select.h).
 *
 * It may unwind (see memory.h). Threads: those of the catalog's session. */
#pragma once

#include "core/sql/catalog.h"

typedef struct tsp_path_step {
  bool is_direct;
  const char *detail;
} tsp_path_step;

typedef TSP_ARRAY(tsp_path_step) tsp_path;

typedef struct tsp_direct_request {
  tsp_str sql; /* A statement that SQLite has accepted. */
  tsp_catalog *catalog;
  tsp_memory *memory; /* Owns the outcome, and the tables that it names. */
  tsp_sink *sink;
  tsp_path *path; /* Optional: where each step is described. */
} tsp_direct_request;

typedef struct tsp_direct_outcome {
  bool is_done;
  const char *rest; /* If not: what SQLite is to run instead, or NULL for the statement itself. */
} tsp_direct_outcome;

/* Ticks go to the catalog's pulse. */
tsp_status tsp_direct_run(const tsp_direct_request *request, tsp_direct_outcome *out,
                          tsp_error *err);
