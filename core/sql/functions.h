/* functions.h: the SQL functions that a session adds to SQLite's. Each file has a list of them. */
#pragma once

#include <sqlite3.h>

#include "core/store/trace.h"

/* All are deterministic, and find the trace in sqlite3_user_data(). */
typedef struct tsp_function {
  const char *name;
  int argument_count; /* -1 for any number. */
  int sqlite_since;   /* The version from which SQLite has it built in, or 0. */
  void (*call)(sqlite3_context *context, int argc, sqlite3_value **argv);
  /* An aggregate, which also serves as a window function, has these instead. */
  void (*step)(sqlite3_context *context, int argc, sqlite3_value **argv);
  void (*inverse)(sqlite3_context *context, int argc, sqlite3_value **argv);
  void (*value)(sqlite3_context *context);
  void (*final)(sqlite3_context *context);
} tsp_function;

/* Each ends with an entry that has no name. */
extern const tsp_function tsp_trace_functions[];
extern const tsp_function tsp_newer_scalars[];
extern const tsp_function tsp_newer_aggregates[];

tsp_status tsp_functions_register(sqlite3 *db, tsp_trace *trace, tsp_error *err);
