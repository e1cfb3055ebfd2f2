/* trace_functions.c: the SQL functions that read the trace. */
#include "core/sql/functions.h"
#include "core/sql/values.h"

/* The id of the key in argument 1. SQLite keeps it for as long as that argument is a constant. */
static tsp_strid find_key(sqlite3_context *context, const tsp_trace *trace, sqlite3_value *key) {
  const tsp_strid *known = sqlite3_get_auxdata(context, 1);
  if (known) return *known;
  tsp_strid id = tsp_pool_find(&trace->strings, tsp_sqlite_text(key));
  tsp_strid *kept = sqlite3_malloc(sizeof *kept);
  if (kept) {
    *kept = id;
    sqlite3_set_auxdata(context, 1, kept, sqlite3_free);
  }
  return id;
}

static void result_arg(sqlite3_context *context, const tsp_arg *arg, const tsp_pool *strings) {
  switch (arg->type) {
    case TSP_ARG_NULL: break;
    case TSP_ARG_REAL: tsp_sqlite_result_cell(context, arg->value, TSP_REAL, strings); break;
    case TSP_ARG_STRING:
    case TSP_ARG_JSON:
      tsp_sqlite_result_cell(context, tsp_string_cell((tsp_strid)arg->value), TSP_STRING, strings);
      break;
    default: sqlite3_result_int64(context, arg->value);
  }
}

static void extract_arg(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  int set_type = sqlite3_value_type(argv[0]);
  if (set_type == SQLITE_NULL) return;
  if (set_type != SQLITE_INTEGER) {
    sqlite3_result_error(context, "extract_arg: the first argument must be an arg_set_id", -1);
    return;
  }
  if (sqlite3_value_type(argv[1]) != SQLITE_TEXT) {
    sqlite3_result_error(context, "extract_arg: the second argument must be a key, as text", -1);
    return;
  }
  const tsp_trace *trace = sqlite3_user_data(context);
  tsp_strid key = find_key(context, trace, argv[1]);
  tsp_arg arg;
  if (key && tsp_args_find(&trace->args, sqlite3_value_int64(argv[0]), key, &arg))
    result_arg(context, &arg, &trace->strings);
}

static int64_t trace_bound(sqlite3_context *context, size_t column) {
  const tsp_trace *trace = sqlite3_user_data(context);
  const tsp_table *bounds = &trace->tables[TSP_TABLE_trace_bounds];
  return bounds->row_count ? tsp_column_get(&bounds->columns[column], 0) : 0;
}

static void trace_start(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  sqlite3_result_int64(context, trace_bound(context, TSP_COL_trace_bounds_start_ts));
}

static void trace_end(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  sqlite3_result_int64(context, trace_bound(context, TSP_COL_trace_bounds_end_ts));
}

static void trace_dur(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  uint64_t start = (uint64_t)trace_bound(context, TSP_COL_trace_bounds_start_ts);
  uint64_t end = (uint64_t)trace_bound(context, TSP_COL_trace_bounds_end_ts);
  sqlite3_result_int64(context, (int64_t)(end - start));
}

const tsp_function tsp_trace_functions[] = {
    {"extract_arg", 2, .call = extract_arg},
    {"trace_start", 0, .call = trace_start},
    {"trace_end", 0, .call = trace_end},
    {"trace_dur", 0, .call = trace_dur},
    {0},
};
