/* trace_functions.c: the SQL functions that read the trace. */
#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "core/store/lookup.h"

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

/* The first entry with the name in the last argument. Each earlier argument must equal a column. */
static tsp_status find_metadata(const tsp_call *call, const size_t *columns, int column_count) {
  const tsp_table *table = &call->catalog->trace->tables[TSP_TABLE_metadata];
  tsp_strid name = tsp_pool_find(table->strings, tsp_sqlite_text(call->argv[column_count]));
  for (tsp_row row = 0; name && row < table->row_count; row++) {
    bool matches = tsp_table_cell(table, TSP_COL_metadata_name, row) == name;
    for (int i = 0; i < column_count && matches; i++)
      matches = tsp_table_cell(table, columns[i], row) == sqlite3_value_int64(call->argv[i]);
    if (!matches) continue;
    bool is_text = tsp_table_cell(table, TSP_COL_metadata_str_value, row) != TSP_NULL;
    const tsp_column *value =
        &table->columns[is_text ? TSP_COL_metadata_str_value : TSP_COL_metadata_int_value];
    tsp_sqlite_result_cell(call->context, tsp_column_get(value, row), value->type, table->strings);
    break;
  }
  return TSP_OK;
}

/* By name, by machine and name, or by machine, trace and name. */
static tsp_status extract_metadata(const tsp_call *call, tsp_error *err) {
  (void)err;
  static const size_t columns[] = {TSP_COL_metadata_machine_id, TSP_COL_metadata_trace_id};
  return find_metadata(call, columns, TSP_MIN(call->argc - 1, (int)TSP_COUNT_OF(columns)));
}

static tsp_status extract_metadata_for_trace(const tsp_call *call, tsp_error *err) {
  (void)err;
  return find_metadata(call, (const size_t[]){TSP_COL_metadata_trace_id}, 1);
}

typedef struct slice_place {
  tsp_cell track, depth, ts, dur;
} slice_place;

static slice_place place_of(const tsp_table *slices, tsp_row row) {
  return (slice_place){tsp_table_cell(slices, TSP_COL_slice_track_id, row),
                       tsp_table_cell(slices, TSP_COL_slice_depth, row),
                       tsp_table_cell(slices, TSP_COL_slice_ts, row),
                       tsp_table_cell(slices, TSP_COL_slice_dur, row)};
}

/* Perfetto judges this by times and depths, and not by parent_id. NULL for an unknown id. */
static tsp_status slice_is_ancestor(const tsp_call *call, tsp_error *err) {
  (void)err;
  const tsp_table *slices = &call->catalog->trace->tables[TSP_TABLE_slice];
  uint64_t outer_id = (uint64_t)sqlite3_value_int64(call->argv[0]);
  uint64_t inner_id = (uint64_t)sqlite3_value_int64(call->argv[1]);
  if (outer_id >= slices->row_count || inner_id >= slices->row_count) return TSP_OK;
  slice_place outer = place_of(slices, (tsp_row)outer_id);
  slice_place inner = place_of(slices, (tsp_row)inner_id);
  bool outlasts =
      outer.dur == -1 || (__int128)outer.ts + outer.dur >= (__int128)inner.ts + inner.dur;
  sqlite3_result_int(call->context, outer.track == inner.track && outer.depth < inner.depth &&
                                        outer.ts <= inner.ts && outlasts);
  return TSP_OK;
}

const tsp_function tsp_trace_functions[] = {
    {"extract_arg", 2, .call = extract_arg},
    {"trace_start", 0, .call = trace_start},
    {"trace_end", 0, .call = trace_end},
    {"trace_dur", 0, .call = trace_dur},
    {"extract_metadata", 1, .run = extract_metadata, .types = "."},
    {"extract_metadata_for_machine", 2, .run = extract_metadata, .types = "i."},
    {"extract_metadata_for_trace", 2, .run = extract_metadata_for_trace, .types = "i."},
    {"extract_exact_metadata", 3, .run = extract_metadata, .types = "ii."},
    {"slice_is_ancestor", 2, .run = slice_is_ancestor, .types = "ii"},
    {0},
};
