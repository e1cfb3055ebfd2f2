/* latest.c: the aggregates that pick the latest of their values. */
#include "core/sql/functions.h"
#include "core/sql/values.h"

typedef struct timed_number {
  int64_t ts;
  tsp_value value; /* Has no type until there has been a row. */
} timed_number;

static tsp_status value_at_max_ts_step(const tsp_call *call, tsp_error *err) {
  timed_number *latest = sqlite3_aggregate_context(call->context, sizeof *latest);
  if (!latest) return tsp_fail_no_memory(err);
  tsp_value ts = tsp_sqlite_value(call->argv[0]);
  tsp_value value = tsp_sqlite_value(call->argv[1]);
  if (ts.type != TSP_VALUE_INTEGER)
    return tsp_fail(err, TSP_BAD_INPUT, "value_at_max_ts: ts must be an integer");
  if (value.type == TSP_VALUE_TEXT || value.type == TSP_VALUE_BLOB)
    return tsp_fail(err, TSP_BAD_INPUT, "value_at_max_ts: the value must be a number");
  if (!latest->value.type || ts.integer >= latest->ts) *latest = (timed_number){ts.integer, value};
  return TSP_OK;
}

static void value_at_max_ts_final(sqlite3_context *context) {
  const timed_number *latest = sqlite3_aggregate_context(context, 0);
  if (!latest) return;
  if (latest->value.type == TSP_VALUE_INTEGER) sqlite3_result_int64(context, latest->value.integer);
  if (latest->value.type == TSP_VALUE_REAL) sqlite3_result_double(context, latest->value.real);
}

/* Rows leave a window in the order in which they came, so its last value is the last to go. */
typedef struct window {
  sqlite3_value *last;
  int64_t values; /* That are not NULL. */
} window;

static void last_non_null_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  if (sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
  window *self = sqlite3_aggregate_context(context, sizeof *self);
  if (self) {
    sqlite3_value_free(self->last);
    *self = (window){sqlite3_value_dup(argv[0]), self->values + 1};
  }
  if (!self || !self->last) sqlite3_result_error_nomem(context);
}

static void last_non_null_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  window *self = sqlite3_aggregate_context(context, 0);
  if (self && sqlite3_value_type(argv[0]) != SQLITE_NULL) self->values--;
}

static void last_non_null_value(sqlite3_context *context) {
  const window *self = sqlite3_aggregate_context(context, 0);
  if (self && self->values && self->last) sqlite3_result_value(context, self->last);
}

static void last_non_null_final(sqlite3_context *context) {
  last_non_null_value(context);
  const window *self = sqlite3_aggregate_context(context, 0);
  if (self) sqlite3_value_free(self->last);
}

const tsp_function tsp_latest_functions[] = {
    {"value_at_max_ts", 2, .run = value_at_max_ts_step, .final = value_at_max_ts_final},
    {"last_non_null", 1, .step = last_non_null_step, .inverse = last_non_null_inverse,
     .value = last_non_null_value, .final = last_non_null_final},
    {0},
};
