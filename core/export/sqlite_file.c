#include "core/export/sqlite_file.h"

#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/files.h"

typedef struct exporter {
  tsp_session *session;
  sqlite3 *file;
  tsp_status status; /* Of the first table that failed. */
  tsp_error *err;

  /* For the table that is being copied. */
  tsp_sink column_sink, row_sink;
  sqlite3_str *columns, *parameters; /* Lists in which each item follows a comma. */
  sqlite3_stmt *insert;
} exporter;

static tsp_status check(const exporter *self, int result, tsp_error *err) {
  if (result == SQLITE_OK || result == SQLITE_DONE) return TSP_OK;
  return tsp_fail(err, TSP_IO_ERROR, "%s", sqlite3_errmsg(self->file));
}

static tsp_status ignore_header(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  (void)sink, (void)header, (void)err;
  return TSP_OK;
}

/* The quoted name and type of each column that `SELECT *` gives. */
static const char list_columns[] =
    "SELECT printf(iif(type = '', '\"%%w\"', '\"%%w\" \"%%w\"'), name, type) "
    "FROM pragma_table_xinfo(%Q) WHERE hidden != 1";

static tsp_status add_columns(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                              tsp_error *err) {
  (void)err;
  exporter *self = TSP_CONTAINER_OF(sink, exporter, column_sink);
  for (size_t row = 0; row < row_count; row++) {
    sqlite3_str_appendf(self->columns, ",%.*s", TSP_STR_ARGS(tsp_vector_get(columns, row).bytes));
    sqlite3_str_appendall(self->parameters, ",?");
  }
  return TSP_OK;
}

static int bind_value(sqlite3_stmt *insert, int index, tsp_value value) {
  switch (value.type) {
    case TSP_VALUE_INTEGER: return sqlite3_bind_int64(insert, index, value.integer);
    case TSP_VALUE_REAL: return sqlite3_bind_double(insert, index, value.real);
    case TSP_VALUE_TEXT:
      return sqlite3_bind_text64(insert, index, value.bytes.size ? value.bytes.data : "",
                                 value.bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    case TSP_VALUE_BLOB:
      return sqlite3_bind_blob64(insert, index, value.bytes.size ? value.bytes.data : "",
                                 value.bytes.size, SQLITE_STATIC);
    default: return sqlite3_bind_null(insert, index);
  }
}

static tsp_status insert_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                              tsp_error *err) {
  exporter *self = TSP_CONTAINER_OF(sink, exporter, row_sink);
  int count = sqlite3_bind_parameter_count(self->insert);
  for (size_t row = 0; row < row_count; row++) {
    for (int i = 0; i < count; i++)
      TSP_TRY(check(self, bind_value(self->insert, i + 1, tsp_vector_get(&columns[i], row)), err));
    TSP_TRY(check(self, sqlite3_step(self->insert), err));
    sqlite3_reset(self->insert);
  }
  return TSP_OK;
}

/* Runs a statement in the session. `format` is SQLite's kind, and takes the table's name. */
static tsp_status read_table(exporter *self, const char *format, const char *name, tsp_sink *sink,
                             tsp_error *err) {
  char *sql = sqlite3_mprintf(format, name);
  if (!sql) return tsp_fail_no_memory(err);
  tsp_status status = tsp_session_run(self->session, tsp_str_of(sql), &(size_t){0}, sink, err);
  sqlite3_free(sql);
  return status;
}

/* Creates the table in the file, and prepares its INSERT. */
static tsp_status create_table(exporter *self, const char *name, tsp_error *err) {
  const char *columns = sqlite3_str_value(self->columns);
  const char *parameters = sqlite3_str_value(self->parameters);
  if (!columns || !parameters) return tsp_fail(err, TSP_BAD_INPUT, "its columns are not known");
  char *create = sqlite3_mprintf("CREATE TABLE \"%w\"(%s)", name, columns + 1);
  char *insert = sqlite3_mprintf("INSERT INTO \"%w\" VALUES (%s)", name, parameters + 1);
  tsp_status status = create && insert ? TSP_OK : tsp_fail_no_memory(err);
  if (status == TSP_OK)
    status = check(self, sqlite3_exec(self->file, create, NULL, NULL, NULL), err);
  if (status == TSP_OK)
    status = check(self, sqlite3_prepare_v2(self->file, insert, -1, &self->insert, NULL), err);
  sqlite3_free(insert);
  sqlite3_free(create);
  return status;
}

static void copy_table(void *context, const char *name) {
  exporter *self = context;
  bool is_internal = tsp_str_starts_with(tsp_str_of(name), TSP_STR("sqlite_"));
  if (self->status != TSP_OK || is_internal) return;
  tsp_error *err = self->err;
  self->columns = sqlite3_str_new(NULL);
  self->parameters = sqlite3_str_new(NULL);
  self->insert = NULL;
  tsp_status status = read_table(self, list_columns, name, &self->column_sink, err);
  if (status == TSP_OK) status = create_table(self, name, err);
  if (status == TSP_OK)
    status = read_table(self, "SELECT * FROM \"%w\"", name, &self->row_sink, err);
  if (status != TSP_OK) self->status = tsp_fail(err, status, "table %s: %s", name, err->message);
  sqlite3_finalize(self->insert);
  sqlite3_free(sqlite3_str_finish(self->parameters));
  sqlite3_free(sqlite3_str_finish(self->columns));
}

static tsp_status write_database(tsp_session *session, const char *path, tsp_error *err) {
  exporter self = {.session = session,
                   .err = err,
                   .column_sink = {.begin = ignore_header, .rows = add_columns},
                   .row_sink = {.begin = ignore_header, .rows = insert_rows}};
  int result = sqlite3_open_v2(
      path, &self.file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
  /* A file that is not finished is removed, so it needs no journal. */
  if (result == SQLITE_OK)
    result = sqlite3_exec(self.file, "PRAGMA journal_mode = OFF; BEGIN", NULL, NULL, NULL);
  self.status = check(&self, result, err);
  tsp_session_list_tables(session, copy_table, &self);
  if (self.status == TSP_OK)
    self.status = check(&self, sqlite3_exec(self.file, "COMMIT", NULL, NULL, NULL), err);
  sqlite3_close(self.file);
  return self.status;
}

static bool is_database(const char *path) {
  static const char magic[] = "SQLite format 3";
  char start[sizeof magic] = {0};
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  size_t size = fread(start, 1, sizeof start, file);
  (void)fclose(file);
  return size == 0 || memcmp(start, magic, sizeof magic) == 0;
}

tsp_status tsp_check_sqlite_target(const char *path, tsp_error *err) {
  uv_stat_t status;
  bool exists = tsp_file_stat(path, &status) == 0;
  if (exists && !(tsp_stat_is(&status, S_IFREG) && is_database(path)))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "cannot export to '%s': it exists and is not a SQLite database", path);
  return TSP_OK;
}

static tsp_status move_file(const char *from, const char *to, tsp_error *err) {
  int result = tsp_rename(from, to);
  return result < 0 ? tsp_fail(err, TSP_IO_ERROR, "%s", uv_strerror(result)) : TSP_OK;
}

tsp_status tsp_export_sqlite_file(tsp_session *session, const char *path, tsp_error *err) {
  TSP_TRY(tsp_check_sqlite_target(path, err));
  unsigned unique = 0;
  sqlite3_randomness(sizeof unique, &unique);
  char *draft = sqlite3_mprintf("%s.%08x.tmp", path, unique);
  if (!draft) return tsp_fail_no_memory(err);
  tsp_status status = write_database(session, draft, err);
  if (status == TSP_OK) status = move_file(draft, path, err);
  if (status != TSP_OK) {
    (void)remove(draft);
    tsp_error_set(err, "cannot export to '%s': %s", path, err->message);
  }
  sqlite3_free(draft);
  return status;
}
