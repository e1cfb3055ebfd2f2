/* functions.c: see functions.h. */
#include "core/sql/functions.h"

#include "core/sql/connection.h"
#include "core/sql/operators/operators.h"

enum { PURE = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* The user data of a function that is written with `run`. */
typedef struct binding {
  const tsp_function *function;
  tsp_catalog *catalog;
  bool refused;
  void *state;
} binding;

void tsp_function_guard(sqlite3_context *context, tsp_status (*work)(void *data, tsp_error *err),
                        void *data) {
  tsp_error err;
  switch (tsp_guard(work, data, &err)) {
    case TSP_OK: break;
    case TSP_NO_MEMORY: sqlite3_result_error_nomem(context); break;
    case TSP_CANCELLED: sqlite3_result_error_code(context, SQLITE_INTERRUPT); break;
    default: sqlite3_result_error(context, err.message, -1);
  }
}

/* What the argument should have been, or NULL if it will do. */
static const char *type_wanted(char letter, int type) {
  switch (letter) {
    case 'i': return type == SQLITE_INTEGER ? NULL : "an integer";
    case 't': return type == SQLITE_TEXT ? NULL : "text";
    case 'b': return type == SQLITE_BLOB ? NULL : "a blob";
    default: return NULL;
  }
}

static tsp_status check_and_run(void *data, tsp_error *err) {
  const tsp_call *call = data;
  const binding *bound = sqlite3_user_data(call->context);
  if (bound->refused)
    return tsp_fail(err, TSP_BAD_INPUT, "%s: SQL may not use files without --allow-sql-file-access",
                    call->name);
  const char *types = bound->function->types;
  for (int i = 0; types && i < call->argc && types[i]; i++) {
    int type = sqlite3_value_type(call->argv[i]);
    if (type == SQLITE_NULL) return TSP_OK;
    const char *wanted = type_wanted(types[i], type);
    if (wanted)
      return tsp_fail(err, TSP_BAD_INPUT, "%s: argument %d must be %s", call->name, i + 1, wanted);
  }
  return bound->function->run(call, err);
}

static void dispatch(sqlite3_context *context, int argc, sqlite3_value **argv) {
  binding *bound = sqlite3_user_data(context);
  tsp_call call = {context, argc, argv, bound->function->name, bound->catalog, &bound->state};
  tsp_function_guard(context, check_and_run, &call);
}

static int register_bound(tsp_catalog *catalog, const tsp_function *function,
                          bool allow_file_access) {
  binding *bound = TSP_NEW(catalog->memory, binding);
  *bound = (binding){function, catalog, function->uses_files && !allow_file_access, NULL};
  int flags = function->uses_files ? SQLITE_UTF8 | SQLITE_DIRECTONLY : PURE;
  return sqlite3_create_function(catalog->db, function->name, function->argument_count, flags,
                                 bound, function->final ? NULL : dispatch,
                                 function->final ? dispatch : NULL, function->final);
}

static int register_plain(sqlite3 *db, const tsp_function *function, tsp_trace *trace) {
  if (function->sqlite_since && sqlite3_libversion_number() >= function->sqlite_since)
    return SQLITE_OK;
  if (function->call)
    return sqlite3_create_function(db, function->name, function->argument_count, PURE, trace,
                                   function->call, NULL, NULL);
  return sqlite3_create_window_function(db, function->name, function->argument_count, PURE, trace,
                                        function->step, function->final, function->value,
                                        function->inverse, NULL);
}

static const tsp_function *const lists[] = {
    tsp_trace_functions,  tsp_newer_scalars,    tsp_newer_aggregates,    tsp_text_functions,
    tsp_regexp_functions, tsp_clock_functions,  tsp_latest_functions,    tsp_stack_functions,
    tsp_export_functions, tsp_ftrace_functions, tsp_intersect_functions, tsp_hash_functions,
};

tsp_status tsp_functions_install(tsp_catalog *catalog, bool allow_file_access, tsp_error *err) {
  sqlite3 *db = catalog->db;
  for (size_t i = 0; i < TSP_COUNT_OF(lists); i++) {
    for (const tsp_function *function = lists[i]; function->name; function++) {
      int result = function->run ? register_bound(catalog, function, allow_file_access)
                                 : register_plain(db, function, catalog->trace);
      TSP_TRY(tsp_connection_check(db, result, err));
    }
  }
  TSP_TRY(tsp_connection_check(db, tsp_span_joins_register(catalog), err));
  TSP_TRY(tsp_connection_check(db, tsp_mipmaps_register(catalog), err));
  TSP_TRY(tsp_connection_check(db, tsp_table_functions_register(catalog), err));
  return tsp_connection_check(db, tsp_intersect_register(catalog), err);
}
