/* execution.c: see execution.h. */
#include "core/sql/execution.h"

#include <limits.h>

#include "core/direct/constants.h"
#include "core/direct/direct.h"
#include "core/sql/connection.h"
#include "core/sql/dialect.h"
#include "core/sql/parameters.h"
#include "core/sql/tokenizer.h"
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
  size_t offset = 0;
  query->explains_path = tsp_token_is(tsp_token_next(query->sql, &offset), "EXPLAIN") &&
                         tsp_token_is(tsp_token_next(query->sql, &offset), "PATH");
  if (query->explains_path) query->sql = tsp_str_skip(query->sql, offset);
  query->respelled = tsp_dialect_respell(query->sql, query->catalog, query->memory);
  TSP_TRY(compile(query, err));
  static const char *const path_columns[] = {"path", "detail"};
  query->column_count = query->explains_path ? TSP_COUNT_OF(path_columns)
                                             : (size_t)sqlite3_column_count(query->statement);
  query->column_names = tsp_alloc(query->memory, query->column_count * sizeof(const char *));
  for (size_t i = 0; i < query->column_count; i++) {
    const char *name =
        query->explains_path ? path_columns[i] : sqlite3_column_name(query->statement, (int)i);
    if (!name) return tsp_fail_no_memory(err);
    query->column_names[i] = tsp_dialect_column_name(name, query->memory);
  }
  return TSP_OK;
}

static tsp_status step_rows(const tsp_query *query, sqlite3_stmt *statement, tsp_sink *sink,
                            tsp_error *err) {
  int result = SQLITE_OK;
  TSP_TRY(tsp_sqlite_send_rows(statement, sink, query->memory, &result, err));
  return result == SQLITE_DONE ? query->catalog->pulse.status : fail(query, 0, err);
}

static tsp_status run_directly(const tsp_query *query, tsp_sink *sink, tsp_path *path,
                               tsp_direct_outcome *out, tsp_error *err) {
  tsp_direct_request request = {query->respelled, query->catalog, query->memory, sink, path};
  *out = (tsp_direct_outcome){.is_done = false};
  if (query->catalog->no_direct || !sink ||
      !tsp_parameters_inline(query->catalog->parameters, query->statement, &request.sql,
                             query->memory))
    return TSP_OK;
  return tsp_direct_run(&request, out, err);
}

static tsp_status drop_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                            tsp_error *err) {
  (void)sink, (void)columns, (void)row_count, (void)err;
  return TSP_OK;
}

/* The direct path decides as it goes, so its steps are really run. SQLite's are not. */
static tsp_status explain_path(const tsp_query *query, tsp_sink *sink, tsp_error *err) {
  tsp_path path = {0};
  tsp_direct_outcome outcome;
  TSP_TRY(run_directly(query, &(tsp_sink){.rows = drop_rows}, &path, &outcome, err));
  if (path.count == 0)
    *TSP_PUSH(query->memory, &path) =
        (tsp_path_step){false, query->catalog->no_direct ? "--no-direct" : "it reads no table"};
  for (size_t i = 0; sink && i < path.count; i++) {
    const tsp_value values[] = {
        {TSP_VALUE_TEXT, .bytes = tsp_str_of(path.items[i].is_direct ? "direct" : "sqlite")},
        {TSP_VALUE_TEXT, .bytes = tsp_str_of(path.items[i].detail)}};
    TSP_TRY(
        sink->rows(sink, (tsp_vector[]){{.values = &values[0]}, {.values = &values[1]}}, 1, err));
  }
  return TSP_OK;
}

tsp_status tsp_query_run(const tsp_query *query, tsp_sink *sink, tsp_error *err) {
  tsp_catalog *catalog = query->catalog;
  if (!query->statement) return TSP_OK;
  TSP_TRY(tsp_parameters_bind(catalog->parameters, query->statement, err));
  if (query->explains_path) return explain_path(query, sink, err);
  tsp_direct_outcome outcome;
  TSP_TRY(run_directly(query, sink, NULL, &outcome, err));
  if (outcome.is_done) return TSP_OK;
  sqlite3_stmt *rest = NULL;
  if (outcome.rest) sqlite3_prepare_v2(catalog->db, outcome.rest, -1, &rest, NULL);
  if (rest) tsp_memory_defer(query->memory, finalize, rest);
  return step_rows(query, rest ? rest : query->statement, sink, err);
}
