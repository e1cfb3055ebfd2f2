/* interpreter.h: the statement layer: runs PerfettoSQL, and keeps what a session has defined in it.
 *
 *   text -> macros expanded (macros.h) -> parsed (parser.h) -> one of the forms (forms.h), or
 *   a statement of SQLite's own (execution.h)
 *
 * Threads: those of the session. */
#pragma once

#include "core/sql/catalog.h"
#include "core/sql/packages.h"
#include "core/sql/source.h"
#include "core/sql/statements/registry.h"

/* Of scripts in one another: includes, and the older forms. */
enum { TSP_MAX_INCLUDE_DEPTH = 64 };

typedef struct tsp_interpreter {
  tsp_catalog *catalog;
  const tsp_packages *packages;
  tsp_registry macros, functions, indexes, inclusions;
  size_t script_depth;
  size_t call_depth;   /* Of the functions that are running. */
  bool call_failed;    /* The error on its way out of them has been worded. */
  bool is_starting;    /* The prelude is running, which needs no checks. */
  tsp_buffer deferred; /* A script to run once the statement is over. See older_forms.c. */
} tsp_interpreter;

/* Needs `catalog` and `packages`, and must stay where it is. Runs the prelude. May unwind (see
 * memory.h). */
tsp_status tsp_interpreter_open(tsp_interpreter *interpreter, tsp_error *err);
void tsp_interpreter_close(tsp_interpreter *interpreter); /* Before the connection is closed. */

/* Runs the first statement at or after `*offset`, and moves `*offset` past it before the sink is
 * first called. `caller` is the include that led here, or NULL. No sink discards the rows. */
tsp_status tsp_interpret(tsp_interpreter *interpreter, const tsp_source *source, size_t *offset,
                         const tsp_site *caller, tsp_sink *sink, tsp_error *err);
