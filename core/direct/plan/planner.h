/* planner.h: what the direct path knows while it works on one statement.
 *
 * Throughout core/direct/plan, false or NULL means that an attempt has been given up, and that
 * `obstacle` says why. That part of the statement is then left to SQLite, unless `status` is a
 * failure too. Calls may unwind (see memory.h). Threads: those of the catalog's session. */
#pragma once

#include "core/base/buffer.h"
#include "core/direct/direct.h"
#include "core/direct/syntax/syntax.h"

typedef struct tsp_view {
  const char *name;
  tsp_select *select; /* NULL if the name means no view that can be parsed. */
  tsp_identifiers columns;
  const char *rewritten; /* Its SELECT with remainders in it, once that has been visited. */
} tsp_view;

typedef enum tsp_function_kind {
  TSP_FUNCTION_PURE,
  TSP_FUNCTION_VOLATILE,
  TSP_FUNCTION_AGGREGATE,
} tsp_function_kind;

typedef struct tsp_planner {
  tsp_memory *memory;
  tsp_catalog *catalog;
  tsp_path *path; /* Optional. */
  tsp_error *err;
  tsp_status status;
  const char *obstacle;

  unsigned range_count, depth; /* Of this attempt. */
  size_t term_count;
  TSP_ARRAY(tsp_view *) views;
  sqlite3_stmt *find_function;
} tsp_planner;

/* Sets the obstacle, and returns false. */
bool tsp_decline(tsp_planner *planner, const char *format, ...) TSP_PRINTF(2, 3);

/* Keeps a failure that is the statement's own, and returns whether there was none. */
static inline bool tsp_planner_check(tsp_planner *planner, tsp_status status) {
  if (planner->status == TSP_OK) planner->status = status;
  return planner->status == TSP_OK || tsp_decline(planner, "the statement was stopped");
}

/* Adds a step to the path, if one is wanted. */
void tsp_planner_note(tsp_planner *planner, bool is_direct, const char *format, ...)
    TSP_PRINTF(3, 4);

/* A statement that lasts as long as the planner's scope, or NULL. */
sqlite3_stmt *tsp_planner_prepare(tsp_planner *planner, const char *sql);

tsp_view *tsp_planner_view(tsp_planner *planner, const char *name);
tsp_function_kind tsp_planner_function(tsp_planner *planner, const char *name, size_t arguments);

static inline bool tsp_same_name(const char *a, const char *b) {
  return a && b && sqlite3_stricmp(a, b) == 0;
}
