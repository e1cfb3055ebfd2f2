/* functions.c: see functions.h. */
#include "core/sql/functions.h"

#include "core/sql/connection.h"

static int register_function(sqlite3 *db, const tsp_function *function, tsp_trace *trace) {
  int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
  if (function->sqlite_since && sqlite3_libversion_number() >= function->sqlite_since)
    return SQLITE_OK;
  if (function->call)
    return sqlite3_create_function(db, function->name, function->argument_count, flags, trace,
                                   function->call, NULL, NULL);
  return sqlite3_create_window_function(db, function->name, function->argument_count, flags, trace,
                                        function->step, function->final, function->value,
                                        function->inverse, NULL);
}

tsp_status tsp_functions_register(sqlite3 *db, tsp_trace *trace, tsp_error *err) {
  const tsp_function *lists[] = {tsp_trace_functions, tsp_newer_scalars, tsp_newer_aggregates};
  for (size_t i = 0; i < TSP_COUNT_OF(lists); i++)
    for (const tsp_function *function = lists[i]; function->name; function++)
      TSP_TRY(tsp_connection_check(db, register_function(db, function, trace), err));
  return TSP_OK;
}
