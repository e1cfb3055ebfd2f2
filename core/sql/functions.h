/* functions.h: the SQL functions and operators that a session adds to SQLite's. Each file of
 * functions has a list of them. */
#pragma once

#include <sqlite3.h>

#include "core/sql/catalog.h"

/* One call of a function that is written with `run`. */
typedef struct tsp_call {
  sqlite3_context *context;
  int argc;
  sqlite3_value **argv;
  const char *name;
  tsp_catalog *catalog;
  void **state; /* The function's own for the session, and NULL at first. */
} tsp_call;

/* Copies the text. */
static inline void tsp_call_return_text(const tsp_call *call, tsp_str text) {
  sqlite3_result_text64(call->context, text.data, text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

typedef struct tsp_function {
  const char *name;
  int argument_count; /* -1 for any number. */
  int sqlite_since;   /* The version from which SQLite has it built in, or 0. */
  /* SQLite's own form, which costs least. It finds the trace in sqlite3_user_data(). */
  void (*call)(sqlite3_context *context, int argc, sqlite3_value **argv);
  /* An aggregate, which also serves as a window function, has these instead. */
  void (*step)(sqlite3_context *context, int argc, sqlite3_value **argv);
  void (*inverse)(sqlite3_context *context, int argc, sqlite3_value **argv);
  void (*value)(sqlite3_context *context);
  void (*final)(sqlite3_context *context);
  /* Or this form, which may unwind (see memory.h), and whose failure becomes the statement's. With
   * `final` it is the step of an aggregate. */
  tsp_status (*run)(const tsp_call *call, tsp_error *err);
  /* A letter for each leading argument of `run`: i for an integer, t for text, b for a blob, and a
   * dot for anything. Another type is an error, and NULL makes the result NULL. */
  const char *types;
  bool uses_files; /* The others are deterministic. */
} tsp_function;

/* Each ends with an entry that has no name. */
extern const tsp_function tsp_trace_functions[];
extern const tsp_function tsp_newer_scalars[];
extern const tsp_function tsp_newer_aggregates[];
extern const tsp_function tsp_text_functions[];
extern const tsp_function tsp_hash_functions[];
extern const tsp_function tsp_regexp_functions[];
extern const tsp_function tsp_clock_functions[];
extern const tsp_function tsp_latest_functions[];
extern const tsp_function tsp_stack_functions[];
extern const tsp_function tsp_export_functions[];
extern const tsp_function tsp_ftrace_functions[];
extern const tsp_function tsp_intersect_functions[];

/* Needs the catalog's `memory`, `db` and `trace`. May unwind. */
tsp_status tsp_functions_install(tsp_catalog *catalog, bool allow_file_access, tsp_error *err);

/* For `final`: runs work that may unwind, and makes a failure the function's result. */
void tsp_function_guard(sqlite3_context *context, tsp_status (*work)(void *data, tsp_error *err),
                        void *data);
