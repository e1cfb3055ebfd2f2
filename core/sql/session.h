/* session.h: one user's SQL state (a SQLite connection with their tables, views and functions) over
 * a shared trace.
 *
 *   for (size_t at = 0; tsp_script_has_statement(script, at);)
 *     TSP_TRY(tsp_session_run(session, script, &at, sink, err));
 *
 * Threads: one at a time for each session. Sessions run side by side over one trace. */
#pragma once

#include "core/sql/packages.h"
#include "core/sql/parameters.h"
#include "core/sql/result.h"
#include "core/store/trace.h"

typedef struct tsp_session_options {
  bool no_direct;               /* Runs every statement through SQLite. */
  bool allow_file_access;       /* Lets SQL read and write files. */
  const tsp_packages *packages; /* Optional, and borrowed for as long as the session lasts. */
} tsp_session_options;

typedef struct tsp_session tsp_session;

/* The session holds a reference to the trace. */
tsp_status tsp_session_new(tsp_trace *trace, const tsp_session_options *options, tsp_session **out,
                           tsp_error *err);
void tsp_session_free(tsp_session *session); /* Accepts NULL. */

/* Borrows the values for the placeholders of later statements, until it is called with NULL. */
void tsp_session_set_parameters(tsp_session *session, const tsp_parameters *parameters);

/* Whether anything but space, comments and semicolons follows `offset`. */
bool tsp_script_has_statement(tsp_str script, size_t offset);

/* Whether the text ends with a whole statement and its semicolon: when a prompt may run it. */
bool tsp_script_is_complete(tsp_str script);

/* Runs the first statement at or after `*offset`, which there must be, and moves `*offset` past it
 * before the sink is first called. An error starts with the line and column in `script`, and ends
 * with the cause. */
tsp_status tsp_session_run(tsp_session *session, tsp_str script, size_t *offset, tsp_sink *sink,
                           tsp_error *err);

/* Calls `visit` with the name of each table and view that a query can use. */
void tsp_session_list_tables(tsp_session *session, void (*visit)(void *context, const char *name),
                             void *context);
