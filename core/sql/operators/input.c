/* input.c: see input.h. */
#include "core/sql/operators/input.h"

#include "core/base/buffer.h"
#include "core/direct/direct.h"
#include "core/sql/connection.h"
#include "core/sql/operators/cursor.h"
#include "core/sql/tokenizer.h"
#include "core/sql/values.h"

/* An input may be another operator, or by way of a view the same one. */
enum { MAX_NESTING = 64 };
static _Thread_local int nesting;

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

/* The statement lasts as long as the scope. */
static tsp_status prepare(sqlite3 *db, const char *sql, tsp_memory *memory, sqlite3_stmt **out,
                          tsp_error *err) {
  if (nesting >= MAX_NESTING)
    return tsp_fail(err, TSP_BAD_INPUT, "span joins are nested more than %d deep, or in a circle",
                    MAX_NESTING);
  nesting++;
  int result = sqlite3_prepare_v2(db, sql, -1, out, NULL);
  nesting--;
  TSP_TRY(tsp_connection_check(db, result, err));
  tsp_memory_defer(memory, finalize, *out);
  return TSP_OK;
}

static const char *copy_text(tsp_memory *memory, const char *text) {
  tsp_buffer copy = {.memory = memory};
  tsp_buffer_printf(&copy, "%s", text ? text : "");
  return (const char *)copy.data;
}

static void free_scope(void *holder) {
  tsp_memory_free(*(tsp_memory **)holder);
}

tsp_status tsp_input_describe(tsp_input *input, sqlite3 *db, tsp_memory *memory, tsp_error *err) {
  tsp_buffer sql = {.memory = memory};
  tsp_buffer_printf(&sql, "SELECT * FROM %s", input->name);
  /* A scope within the caller's, so that the statement ends here even if this call unwinds. */
  tsp_memory **holder = TSP_NEW(memory, tsp_memory *);
  tsp_memory_defer(memory, free_scope, holder);
  *holder = tsp_memory_new();
  if (!*holder) return tsp_fail_no_memory(err);
  sqlite3_stmt *statement = NULL;
  TSP_TRY(prepare(db, (const char *)sql.data, *holder, &statement, err));
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    tsp_input_column column = {copy_text(memory, sqlite3_column_name(statement, i)),
                               copy_text(memory, sqlite3_column_decltype(statement, i))};
    *TSP_PUSH(memory, &input->columns) = column;
  }
  tsp_memory_free(*holder);
  *holder = NULL;
  return TSP_OK;
}

int tsp_input_find(const tsp_input *input, const char *name) {
  for (size_t i = 0; i < input->columns.count; i++)
    if (sqlite3_stricmp(input->columns.items[i].name, name) == 0) return (int)i;
  return TSP_NO_COLUMN;
}

/* One read. It is also the sink of the direct path. */
typedef struct reader {
  tsp_sink sink;
  tsp_catalog *catalog;
  tsp_rowset *out;
  size_t width;
  int *places; /* For each column of the set, one of the query's or TSP_NO_COLUMN. */
} reader;

static tsp_status take_vectors(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                               tsp_error *err) {
  (void)err;
  const reader *self = (const reader *)sink;
  tsp_rowset *out = self->out;
  tsp_row first = tsp_rowset_add(out, row_count);
  for (size_t column = 0; column < self->width; column++) {
    if (self->places[column] == TSP_NO_COLUMN) continue;
    const tsp_vector *vector = &columns[self->places[column]];
    tsp_rowset_column_at(out, column)->strings = vector->strings;
    for (tsp_row i = 0; i < row_count; i++)
      tsp_rowset_put(out, column, first + i,
                     vector->cells ? tsp_cell_item(vector->cells[i], vector->type)
                                   : tsp_rowset_keep(out, vector->values[i]));
  }
  return TSP_OK;
}

static tsp_status pass_tick(tsp_sink *sink, tsp_error *err) {
  (void)err;
  return tsp_operator_pulse(&((reader *)sink)->catalog->pulse, TSP_PULSE_WORK);
}

static tsp_status step_rows(reader *self, sqlite3_stmt *statement, tsp_error *err) {
  for (;;) {
    nesting++;
    int result = sqlite3_step(statement);
    nesting--;
    if (result == SQLITE_DONE) return TSP_OK;
    if (result != SQLITE_ROW) return tsp_connection_fail(self->catalog->db, err);
    tsp_row row = tsp_rowset_add(self->out, 1);
    for (size_t column = 0; column < self->width; column++) {
      if (self->places[column] == TSP_NO_COLUMN) continue;
      tsp_value value = tsp_sqlite_value(sqlite3_column_value(statement, self->places[column]));
      tsp_rowset_put(self->out, column, row, tsp_rowset_keep(self->out, value));
    }
  }
}

static void write_query(const tsp_input_request *request, int *places, tsp_buffer *sql) {
  int count = 0;
  for (size_t i = 0; i < request->width; i++) {
    int source = request->sources[i];
    places[i] = source == TSP_NO_COLUMN ? TSP_NO_COLUMN : count++;
    if (source == TSP_NO_COLUMN) continue;
    /* In double quotes, the name of a column that has gone would be a string. */
    tsp_buffer_printf(sql, count == 1 ? "SELECT `" : ", `");
    for (const char *at = request->input->columns.items[source].name; *at; at++)
      tsp_buffer_printf(sql, *at == '`' ? "%c`" : "%c", *at);
    tsp_buffer_byte(sql, '`');
  }
  tsp_buffer_printf(sql, " FROM %s%s%.*s", request->input->name,
                    request->condition.size ? " WHERE " : "", TSP_STR_ARGS(request->condition));
}

/* If the input is a view of the main schema that still has the columns it had, plans its SELECT. */
static tsp_status plan_view(const tsp_input *input, tsp_catalog *catalog, tsp_memory *memory,
                            tsp_plan **out, tsp_error *err) {
  static const char find[] =
      "SELECT sql FROM main.sqlite_master WHERE type = 'view' AND name = ?1 COLLATE NOCASE AND "
      "NOT EXISTS (SELECT 1 FROM temp.sqlite_master WHERE name = ?1 COLLATE NOCASE)";
  sqlite3_stmt *view = NULL;
  TSP_TRY(prepare(catalog->db, find, memory, &view, err));
  sqlite3_bind_text(view, 1, input->name, -1, SQLITE_STATIC);
  if (sqlite3_step(view) != SQLITE_ROW) return TSP_OK;
  tsp_str sql = tsp_str_of(copy_text(memory, (const char *)sqlite3_column_text(view, 0)));
  sqlite3_reset(view);

  tsp_input now = {.name = input->name};
  TSP_TRY(tsp_input_describe(&now, catalog->db, memory, err));
  for (size_t i = 0; i < input->columns.count; i++)
    if (tsp_input_find(&now, input->columns.items[i].name) != (int)i) return TSP_OK;

  size_t offset = 0;
  for (int i = 0; i < 3; i++) tsp_token_next(sql, &offset); /* CREATE VIEW name */
  if (tsp_token_is(tsp_token_next(sql, &offset), "AS"))
    *out = tsp_direct_plan(tsp_str_skip(sql, offset), catalog, memory);
  return TSP_OK;
}

tsp_status tsp_input_read(const tsp_input_request *request, tsp_catalog *catalog, tsp_rowset *out,
                          tsp_error *err) {
  tsp_memory *memory = out->memory;
  reader self = {{.rows = take_vectors, .tick = pass_tick},
                 catalog,
                 out,
                 request->width,
                 tsp_alloc(memory, request->width * sizeof(int))};
  tsp_buffer sql = {.memory = memory};
  write_query(request, self.places, &sql);
  sqlite3_stmt *statement = NULL;
  TSP_TRY(prepare(catalog->db, (const char *)sql.data, memory, &statement, err));

  if (catalog->no_direct) return step_rows(&self, statement, err);
  tsp_plan *plan = tsp_direct_plan(tsp_buffer_str(&sql), catalog, memory);
  if (!plan && !request->condition.size) {
    TSP_TRY(plan_view(request->input, catalog, memory, &plan, err));
    if (plan) memcpy(self.places, request->sources, request->width * sizeof(int));
  }
  if (!plan) return step_rows(&self, statement, err);
  return tsp_direct_run(plan, &(tsp_pulse){.sink = &self.sink, .err = err}, memory);
}
