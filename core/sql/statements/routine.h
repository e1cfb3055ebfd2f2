/* routine.h: the body of a function that is written in SQL, scalar or table.
 *
 * Each call in progress needs a prepared statement of its own. Those that are not in use are kept,
 * so a body is prepared once for each level of recursion. */
#pragma once

#include "core/sql/statements/forms.h"

enum { TSP_MAX_CALL_DEPTH = 1000 };

typedef struct tsp_parameter {
  const char *name; /* With its dollar sign. */
  tsp_type type;
  int variable; /* Its number in the body, or 0 if that does not use it. */
} tsp_parameter;

typedef struct tsp_routine {
  tsp_interpreter *interpreter;
  tsp_memory *memory;
  const char *name, *sql;
  tsp_parameter *parameters;
  size_t parameter_count;
  sqlite3_stmt **idle; /* From sqlite3_malloc(), since SQLite's callbacks cannot unwind. */
  size_t idle_count, prepared_count;
} tsp_routine;

/* These two may unwind (see memory.h). The routine lasts as long as `memory`, which is not to
 * outlast the connection. */
tsp_routine *tsp_routine_new(const tsp_statement *statement, tsp_memory *memory);
tsp_status tsp_routine_set_body(tsp_routine *routine, const tsp_query *body, tsp_error *err);

void tsp_routine_free(tsp_routine *routine); /* With its scope. Accepts NULL. */

/* A call is a start, steps and an end, even if the start fails. They return SQLite's results. */
int tsp_routine_start(tsp_routine *routine, sqlite3_value **arguments, sqlite3_stmt **call);
int tsp_routine_step(tsp_routine *routine, sqlite3_stmt *call);
void tsp_routine_end(tsp_routine *routine, sqlite3_stmt *call); /* Accepts a NULL call. */

/* The words for a start or a step that has failed, from sqlite3_malloc(). */
char *tsp_routine_explain(tsp_routine *routine, int result);
