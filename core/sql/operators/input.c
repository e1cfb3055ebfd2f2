/* input.c: see input.h. */
#include "core/sql/operators/input.h"

#include "core/base/c_string.h"
#include "core/sql/connection.h"
#include "core/sql/execution.h"
#include "core/sql/operators/bulk.h"

/* An input may be another operator, or by way of a view the same one. */
enum { MAX_NESTING = 64 };
static _Thread_local int nesting;

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

static tsp_status check_nesting(tsp_error *err) {
  if (nesting < MAX_NESTING) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "span joins are nested more than %d deep, or in a circle",
                  MAX_NESTING);
}

int tsp_input_nesting(void) {
  return nesting;
}

tsp_status tsp_input_prepare(sqlite3 *db, const char *sql, tsp_memory *memory, sqlite3_stmt **out,
                             tsp_error *err) {
  TSP_TRY(check_nesting(err));
  nesting++;
  int result = sqlite3_prepare_v2(db, sql, -1, out, NULL);
  nesting--;
  TSP_TRY(tsp_connection_check(db, result, err));
  tsp_memory_defer(memory, finalize, *out);
  return TSP_OK;
}

static const char *copy_text(tsp_memory *memory, const char *text) {
  return tsp_c_string(memory, tsp_str_of(text ? text : ""));
}

void tsp_input_end_scope(void *holder) {
  tsp_memory **scope = holder;
  tsp_memory_free(*scope);
  *scope = NULL;
}

tsp_memory **tsp_input_scope(tsp_memory *memory) {
  tsp_memory **holder = TSP_NEW(memory, tsp_memory *);
  tsp_memory_defer(memory, tsp_input_end_scope, holder);
  *holder = tsp_memory_new();
  if (!*holder) tsp_out_of_memory();
  return holder;
}

tsp_status tsp_input_describe(tsp_input *input, sqlite3 *db, tsp_memory *memory, tsp_error *err) {
  tsp_buffer sql = {.memory = memory};
  tsp_buffer_printf(&sql, "SELECT * FROM %s", input->name);
  tsp_memory **holder = tsp_input_scope(memory);
  sqlite3_stmt *statement = NULL;
  TSP_TRY(tsp_input_prepare(db, (const char *)sql.data, *holder, &statement, err));
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    tsp_input_column column = {copy_text(memory, sqlite3_column_name(statement, i)),
                               copy_text(memory, sqlite3_column_decltype(statement, i))};
    *TSP_PUSH(memory, &input->columns) = column;
  }
  tsp_input_end_scope(holder);
  return TSP_OK;
}

int tsp_input_find(const tsp_input *input, const char *name) {
  for (size_t i = 0; i < input->columns.count; i++)
    if (sqlite3_stricmp(input->columns.items[i].name, name) == 0) return (int)i;
  return TSP_NO_COLUMN;
}

enum { KNOWN_STRINGS = 1 << 10 };

/* The set's id for a string of a pool that may not outlive the query. */
typedef struct known_string {
  const tsp_pool *pool;
  tsp_strid theirs, ours;
} known_string;

typedef struct reader {
  tsp_sink sink;
  tsp_query query;
  const size_t *places;
  tsp_rowset *out;
  known_string *known;
} reader;

static void copy_strings(reader *self, size_t column, tsp_row first, const tsp_vector *vector,
                         size_t count) {
  tsp_cell cells[TSP_BLOCK_ROWS];
  for (size_t i = 0; i < count; i++) {
    tsp_strid theirs = tsp_cell_string(vector->cells[i]);
    known_string *known = &self->known[theirs % KNOWN_STRINGS];
    if (theirs && (known->theirs != theirs || known->pool != vector->strings))
      *known = (known_string){
          vector->strings, theirs,
          tsp_pool_intern(tsp_rowset_bytes(self->out), tsp_pool_text(vector->strings, theirs))};
    cells[i] = theirs ? known->ours : TSP_NULL;
  }
  tsp_rowset_put_cells(self->out, column, first, TSP_ITEM_TEXT, cells, count);
}

static tsp_status take_vectors(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                               tsp_error *err) {
  (void)err;
  reader *self = TSP_CONTAINER_OF(sink, reader, sink);
  tsp_rowset *out = self->out;
  tsp_row first = tsp_rowset_add(out, row_count);
  for (size_t i = 0; i < self->query.column_count; i++) {
    const tsp_vector *vector = &columns[i];
    size_t column = self->places[i];
    if (!vector->cells) {
      for (tsp_row row = 0; row < row_count; row++)
        tsp_rowset_put(out, column, first + row, tsp_rowset_keep(out, vector->values[row]));
    } else if (vector->type == TSP_STRING &&
               vector->strings != &self->query.catalog->trace->strings) {
      copy_strings(self, column, first, vector, row_count);
    } else {
      if (vector->type == TSP_STRING) tsp_rowset_column_at(out, column)->strings = vector->strings;
      tsp_rowset_put_cells(out, column, first, tsp_cell_item(0, vector->type).kind, vector->cells,
                           row_count);
    }
  }
  tsp_rowset_pack(out);
  return TSP_OK;
}

static tsp_status run_query(void *context, tsp_error *err) {
  reader *self = context;
  tsp_query *query = &self->query;
  if (!query->memory) return tsp_fail_no_memory(err);
  tsp_source *source = TSP_NEW(query->memory, tsp_source);
  tsp_text *text = TSP_NEW(query->memory, tsp_text);
  source->text = query->sql;
  *text = tsp_text_of((tsp_site){.source = source}, query->sql.size, query->memory);
  query->text = text;
  self->known = tsp_alloc(query->memory, KNOWN_STRINGS * sizeof(known_string));
  TSP_TRY(tsp_query_prepare(query, err));
  TSP_TRY(tsp_query_run(query, &self->sink, err));
  tsp_rowset_finish(self->out);
  return TSP_OK;
}

tsp_status tsp_input_query(tsp_str sql, const size_t *places, tsp_catalog *catalog, tsp_rowset *out,
                           tsp_error *err) {
  TSP_TRY(check_nesting(err));
  reader self = {
      {.rows = take_vectors}, {catalog, tsp_memory_new(), .sql = sql}, places, .out = out};
  nesting++;
  tsp_status status = tsp_guard(run_query, &self, err);
  nesting--;
  tsp_memory_free(self.query.memory);
  /* The user did not write this query, so its traceback, which ends with a caret, is left out. */
  const char *caret = status == TSP_BAD_INPUT ? strstr(err->message, "^\n") : NULL;
  if (caret) tsp_error_set(err, "%s", caret + 2);
  return status;
}

/* In double quotes, the name of a column that has gone would be a string. */
void tsp_input_quote(tsp_buffer *sql, const char *name) {
  tsp_buffer_byte(sql, '`');
  for (const char *at = name; *at; at++) tsp_buffer_printf(sql, *at == '`' ? "%c`" : "%c", *at);
  tsp_buffer_printf(sql, "`");
}

tsp_status tsp_input_read(const tsp_input_request *request, tsp_catalog *catalog, tsp_rowset *out,
                          tsp_error *err) {
  tsp_buffer sql = {.memory = out->memory};
  size_t *places = tsp_alloc(out->memory, request->width * sizeof *places);
  for (size_t i = 0, count = 0; i < request->width; i++) {
    if (request->sources[i] == TSP_NO_COLUMN) continue;
    tsp_buffer_printf(&sql, count ? ", " : "SELECT ");
    tsp_input_quote(&sql, request->input->columns.items[request->sources[i]].name);
    places[count++] = i;
  }
  tsp_buffer_printf(&sql, " FROM %s%s%.*s", request->input->name,
                    request->condition.size ? " WHERE " : "", TSP_STR_ARGS(request->condition));
  return tsp_input_query(tsp_buffer_str(&sql), places, catalog, out, err);
}
