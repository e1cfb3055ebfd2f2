/* execution.c: see execution.h. */
#include "core/sql/execution.h"

#include <limits.h>

#include "core/direct/direct.h"
#include "core/sql/connection.h"
#include "core/sql/dialect.h"
#include "core/sql/values.h"

/* Each costs another try at preparing the statement. */
enum { MAX_OLD_TYPE_COLUMNS = 32 };

/* Words a failure of SQLite's, unless a tick had asked it to stop. */
static tsp_status fail(const tsp_query *query, size_t offset, tsp_error *err) {
  TSP_TRY(query->catalog->pulse.status);
  tsp_status status = tsp_connection_fail(query->catalog->db, err);
  tsp_error_set(err, "%s", tsp_dialect_column_name(err->message, query->memory));
  tsp_text_blame(query->text, query->sql.data + offset, err);
  return status;
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

static tsp_status compile(tsp_query *query, tsp_error *err) {
  sqlite3 *db = query->catalog->db;
  for (int tries = 0;; tries++) {
    tsp_str sql = query->respelled;
    int size = (int)TSP_MIN(sql.size, INT_MAX); /* SQLite refuses far less. */
    if (sqlite3_prepare_v2(db, sql.data, size, &query->statement, NULL) == SQLITE_OK) break;
    int reported = sqlite3_error_offset(db);
    size_t offset = reported >= 0 && (size_t)reported <= query->sql.size ? (size_t)reported : 0;
    if (tries == MAX_OLD_TYPE_COLUMNS ||
        !tsp_dialect_use_old_type(&query->respelled, offset, sqlite3_errmsg(db), query->memory))
      return fail(query, offset, err);
  }
  tsp_memory_defer(query->memory, finalize, query->statement);
  return TSP_OK;
}

tsp_status tsp_query_prepare(tsp_query *query, tsp_error *err) {
  const char *nul = memchr(query->sql.data, '\0', query->sql.size);
  if (nul)
    return tsp_fail_at(query->text, nul, err, "SQL cannot hold a NUL byte: is the text UTF-16?");
  query->respelled = tsp_dialect_respell(query->sql, query->catalog, query->memory);
  TSP_TRY(compile(query, err));
  query->column_count = (size_t)sqlite3_column_count(query->statement);
  query->column_names = tsp_alloc(query->memory, query->column_count * sizeof(const char *));
  for (size_t i = 0; i < query->column_count; i++) {
    const char *name = sqlite3_column_name(query->statement, (int)i);
    if (!name) return tsp_fail_no_memory(err);
    query->column_names[i] = tsp_dialect_column_name(name, query->memory);
  }
  return TSP_OK;
}

static tsp_status step_rows(const tsp_query *query, tsp_sink *sink, tsp_error *err) {
  size_t count = sink ? query->column_count : 0;
  tsp_value *values = tsp_alloc(query->memory, count * sizeof *values);
  tsp_vector *columns = tsp_alloc(query->memory, count * sizeof *columns);
  for (size_t i = 0; i < count; i++) columns[i].values = &values[i];
  int result = SQLITE_ROW;
  while ((result = sqlite3_step(query->statement)) == SQLITE_ROW) {
    for (size_t i = 0; i < count; i++)
      values[i] = tsp_sqlite_value(sqlite3_column_value(query->statement, (int)i));
    if (count) TSP_TRY(sink->rows(sink, columns, 1, err));
  }
  return result == SQLITE_DONE ? query->catalog->pulse.status : fail(query, 0, err);
}

/* The direct path has one sink for rows and ticks. This parts them. */
typedef struct relay {
  tsp_sink sink;
  tsp_sink *rows, *ticks;
} relay;

static tsp_status relay_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                             tsp_error *err) {
  tsp_sink *to = ((relay *)sink)->rows;
  return to->rows(to, columns, row_count, err);
}

static tsp_status relay_tick(tsp_sink *sink, tsp_error *err) {
  tsp_sink *to = ((relay *)sink)->ticks;
  return to && to->tick ? to->tick(to, err) : TSP_OK;
}

static tsp_status run_plan(const tsp_query *query, tsp_plan *plan, tsp_sink *sink, tsp_error *err) {
  relay parted = {{.rows = relay_rows, .tick = relay_tick}, sink, query->catalog->pulse.sink};
  return tsp_direct_run(plan, &(tsp_pulse){.sink = &parted.sink, .err = err}, query->memory);
}

tsp_status tsp_query_run(const tsp_query *query, tsp_sink *sink, tsp_error *err) {
  tsp_catalog *catalog = query->catalog;
  if (!query->statement) return TSP_OK;
  tsp_plan *plan = catalog->no_direct || !sink
                       ? NULL
                       : tsp_direct_plan(query->respelled, catalog, query->memory);
  TSP_TRY(catalog->pulse.status);
  return plan ? run_plan(query, plan, sink, err) : step_rows(query, sink, err);
}
