/* intersect_module.c: the three steps by which the library's macros intersect intervals.
 *
 *   SELECT ts, dur, id_0, id_1, key_0 AS cpu
 *   FROM __intersection_rows((SELECT __intersect(
 *     (SELECT __intervals(id, ts, dur, cpu) FROM a),
 *     (SELECT __intervals(id, ts, dur, cpu) FROM b))))
 *
 * An aggregate can read any subquery, even one that names an enclosing WITH or a parameter. The
 * steps pass pointers, which SQL can neither see nor forge. SQLite evaluates the SELECT around
 * __intersect() once, however often a join scans the rows.
 *
 * The passes of sweeps.h go the same way. Their set may also be `__samples(id, ts, value, keys)`.
 *
 *   SELECT ts, value_0 AS open, key_0 AS cpu
 *   FROM __sweep_rows((SELECT __sweep('count', __intervals(id, ts, dur, cpu), 0) FROM a))
 *
 * intersect_producer.c reads the first form without SQLite. */
#include "core/sql/functions.h"
#include "core/sql/operators/bulk.h"
#include "core/sql/operators/intersect.h"
#include "core/sql/operators/operators.h"
#include "core/sql/operators/sweeps.h"
#include "core/sql/values.h"

#define SET_POINTER "tsp_intervals"
#define RESULT_POINTER "tsp_intersection"

enum { ARGUMENT_ID, ARGUMENT_TS, ARGUMENT_DUR, ARGUMENT_VALUE = ARGUMENT_DUR, ARGUMENT_FIRST_KEY };

typedef struct intersection {
  tsp_rowset rows;   /* Its scope owns this struct. */
  size_t references; /* The SQL value's, and each cursor's. */
} intersection;

static void release(void *pointer) {
  intersection *self = pointer;
  if (self && --self->references == 0) tsp_memory_free(self->rows.memory);
}

typedef struct collector {
  tsp_memory *memory;
  tsp_intervals *set;
} collector;

static void put_argument(tsp_rowset *rows, size_t column, sqlite3_value *value) {
  tsp_rowset_put(rows, column, rows->count - 1, tsp_rowset_keep(rows, tsp_sqlite_value(value)));
}

static tsp_status add_to_set(const tsp_call *call, bool is_sample, tsp_error *err) {
  if (call->argc < ARGUMENT_FIRST_KEY || call->argc > ARGUMENT_FIRST_KEY + TSP_INTERSECT_MAX_KEYS)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "interval intersect: expected id, ts, dur and at most %d partition columns",
                    TSP_INTERSECT_MAX_KEYS);
  collector *self = sqlite3_aggregate_context(call->context, sizeof *self);
  if (self && !self->memory) self->memory = tsp_memory_new();
  if (!self || !self->memory) return tsp_fail_no_memory(err);
  size_t key_count = (size_t)call->argc - ARGUMENT_FIRST_KEY;
  if (!self->set) self->set = tsp_intervals_new(self->memory, key_count);

  tsp_rowset *rows = &self->set->rows;
  tsp_rowset_pack(rows);
  tsp_row row = tsp_rowset_add(rows, 1);
  int64_t dur = is_sample ? 0 : sqlite3_value_int64(call->argv[ARGUMENT_DUR]);
  tsp_rowset_put(rows, TSP_SPAN_DUR, row, tsp_integer_item(dur));
  tsp_rowset_put(rows, TSP_SPAN_TS, row,
                 tsp_integer_item(sqlite3_value_int64(call->argv[ARGUMENT_TS])));
  put_argument(rows, TSP_INTERSECT_ID, call->argv[ARGUMENT_ID]);
  for (size_t i = 0; i < key_count; i++)
    put_argument(rows, TSP_INTERSECT_KEY + i, call->argv[ARGUMENT_FIRST_KEY + i]);
  if (!is_sample) return TSP_OK;
  tsp_value value = {TSP_VALUE_REAL, .real = sqlite3_value_double(call->argv[ARGUMENT_VALUE])};
  tsp_rowset_put(rows, TSP_SAMPLE_VALUE, row, tsp_rowset_keep(rows, value));
  return TSP_OK;
}

static tsp_status collect_interval(const tsp_call *call, tsp_error *err) {
  return add_to_set(call, false, err);
}

static tsp_status collect_sample(const tsp_call *call, tsp_error *err) {
  return add_to_set(call, true, err);
}

static void free_set(void *set) {
  tsp_memory_free(((tsp_intervals *)set)->rows.memory);
}

static void finish_collecting(sqlite3_context *context) {
  const collector *self = sqlite3_aggregate_context(context, 0);
  if (self && self->set)
    sqlite3_result_pointer(context, self->set, SET_POINTER, free_set);
  else if (self)
    tsp_memory_free(self->memory);
}

/* Makes empty rows the call's result, which frees them even if the call then fails. */
static tsp_rowset *return_rows(const tsp_call *call) {
  tsp_memory *memory = tsp_memory_new();
  intersection *result = memory ? tsp_try_alloc(memory, sizeof *result) : NULL;
  if (!result) {
    tsp_memory_free(memory);
    tsp_out_of_memory();
  }
  *result = (intersection){{.memory = memory}, 1};
  sqlite3_result_pointer(call->context, result, RESULT_POINTER, release);
  return &result->rows;
}

/* NULL if any set is empty. */
static tsp_status intersect(const tsp_call *call, tsp_error *err) {
  if (call->argc < 1 || call->argc > TSP_INTERSECT_MAX_SETS)
    return tsp_fail(err, TSP_BAD_INPUT, "interval intersect: expected 1 to %d tables",
                    TSP_INTERSECT_MAX_SETS);
  tsp_intervals *sets[TSP_INTERSECT_MAX_SETS];
  for (int i = 0; i < call->argc; i++) {
    sets[i] = sqlite3_value_pointer(call->argv[i], SET_POINTER);
    if (!sets[i]) return TSP_OK;
    if (sets[i]->key_count != sets[0]->key_count)
      return tsp_fail(err, TSP_BAD_INPUT, "interval intersect: the tables' partitions differ");
  }
  return tsp_intersect(sets, (size_t)call->argc, NULL, &call->catalog->pulse, return_rows(call),
                       err);
}

static tsp_status sweep(const tsp_call *call, tsp_error *err) {
  tsp_intervals *set = sqlite3_value_pointer(call->argv[1], SET_POINTER);
  if (!set) return TSP_OK;
  TSP_TRY(tsp_intervals_finish(set, &call->catalog->pulse));
  return tsp_sweep(tsp_sqlite_text(call->argv[0]), set, sqlite3_value_int64(call->argv[2]),
                   &call->catalog->pulse, return_rows(call), err);
}

const tsp_function tsp_intersect_functions[] = {
    {"__intervals", -1, .run = collect_interval, .final = finish_collecting},
    {"__samples", -1, .run = collect_sample, .final = finish_collecting},
    {"__sweep", 3, .run = sweep, .types = "t"},
    {"__intersect", -1, .run = intersect},
    {0},
};

static int connect_table(sqlite3 *db, void *prefix, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)argc, (void)argv, (void)error;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(ts INTEGER, dur INTEGER");
  for (int i = 0; i < TSP_INTERSECT_MAX_SETS; i++)
    sqlite3_str_appendf(text, ", %s_%d", (char *)prefix, i);
  for (int i = 0; i < TSP_INTERSECT_MAX_KEYS; i++) sqlite3_str_appendf(text, ", key_%d", i);
  sqlite3_str_appendall(text, ", intersection HIDDEN)");
  int result = tsp_operator_declare(db, text);
  if (result != SQLITE_OK) return result;
  *out = sqlite3_malloc(sizeof **out);
  if (*out) **out = (sqlite3_vtab){0};
  return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static int disconnect_table(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table;
  if (!tsp_operator_take_argument(info, TSP_INTERSECT_WIDTH, 1)) return SQLITE_CONSTRAINT;
  tsp_rowset_plan_lookup(info, TSP_INTERSECT_WIDTH, 2);
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
  (void)table;
  tsp_rowset_cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (tsp_rowset_cursor){0};
  *out = &cursor->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
  release(((tsp_rowset_cursor *)cursor)->rows);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int lookup, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)plan, (void)argc;
  tsp_rowset_cursor *cursor = (tsp_rowset_cursor *)base;
  intersection *result = sqlite3_value_pointer(argv[0], RESULT_POINTER);
  if (result) result->references++;
  release(cursor->rows);
  return tsp_rowset_cursor_start(cursor, result ? &result->rows : NULL, lookup, argv + 1);
}

static const sqlite3_module module = {
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xRowid = tsp_rowset_cursor_rowid,
    TSP_ROWSET_CURSOR_METHODS,
};

int tsp_intersect_register(tsp_catalog *catalog) {
  int result = sqlite3_create_module(catalog->db, "__intersection_rows", &module, (void *)"id");
  if (result != SQLITE_OK) return result;
  return sqlite3_create_module(catalog->db, "__sweep_rows", &module, (void *)"value");
}
