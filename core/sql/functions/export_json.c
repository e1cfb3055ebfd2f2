/* export_json.c: export_json(path), which writes the trace's slices, counters and names as a Chrome
 * JSON trace. SQLite's JSON functions do the quoting. */
#include "core/base/descriptor.h"
#include "core/base/files.h"
#include "core/sql/connection.h"
#include "core/sql/functions.h"
#include "core/sql/values.h"

enum { WRITE_BYTES = 1 << 16 };

/* Microseconds, with every digit. */
#define MICROS(ns) \
  "json(printf('%s%d.%03d', iif(" ns " < 0, '-', ''), abs(" ns ") / 1000, abs(" ns ") % 1000))"

#define SLICE_FIELDS                                                                             \
  "'name', coalesce(s.name, ''), 'cat', coalesce(s.category, ''), 'pid', coalesce(p.pid, 0), "   \
  "'args', json((SELECT json_group_object("                                                      \
  "  iif(key GLOB 'args.*' OR key GLOB 'debug.*', substr(key, instr(key, '.') + 1), key), "      \
  "  iif(value_type = 'bool', json(display_value), coalesce(int_value, string_value, real_value" \
  "))) FROM args WHERE arg_set_id = s.arg_set_id))"

/* Each gives one event a row. */
static const char *const queries[] = {
    "SELECT json_object('ph', 'M', 'name', 'process_name', 'pid', pid, "
    "'args', json_object('name', name)) FROM process WHERE name IS NOT NULL",

    "SELECT json_object('ph', 'M', 'name', 'thread_name', 'pid', coalesce(pid, 0), 'tid', tid, "
    "'args', json_object('name', t.name)) "
    "FROM thread t LEFT JOIN process USING (upid) WHERE t.name IS NOT NULL AND utid != 0",

    "SELECT json_object('ph', CASE dur WHEN -1 THEN 'B' WHEN 0 THEN 'I' ELSE 'X' END, 'tid', tid, "
    "'ts', " MICROS("ts") ", 'dur', " MICROS("max(dur, 0)") ", " SLICE_FIELDS ") "
    "FROM slice s CROSS JOIN thread_track k ON k.id = track_id JOIN thread USING (utid) "
    "LEFT JOIN process p USING (upid)",

    "SELECT json_object('ph', ph, 'id2', json_object('local', printf('0x%x', track_id)), "
    "'tid', coalesce(p.pid, 0), 'ts', " MICROS("ts + dur * (ph = 'e')") ", " SLICE_FIELDS ") "
    "FROM slice s CROSS JOIN (SELECT 'n' AS ph UNION ALL SELECT 'b' UNION ALL SELECT 'e') "
    "LEFT JOIN process_track k ON k.id = track_id LEFT JOIN process p USING (upid) "
    "WHERE track_id NOT IN (SELECT id FROM thread_track) "
    "AND CASE ph WHEN 'n' THEN dur = 0 WHEN 'b' THEN dur != 0 ELSE dur > 0 END "
    "ORDER BY ts + dur * (ph = 'e'), iif(ph = 'e', -1 - s.id, s.id)",

    "SELECT json_object('ph', 'C', 'name', coalesce(t.name, ''), 'pid', coalesce(pid, 0), "
    "'ts', " MICROS("ts") ", 'args', json_object('value', value)) "
    "FROM counter CROSS JOIN counter_track t ON t.id = track_id "
    "LEFT JOIN process_counter_track k ON k.id = track_id LEFT JOIN process USING (upid)",
};

typedef struct writer {
  const char *path;
  int file;
  sqlite3_str *pending;
  const char *separator;
} writer;

static tsp_status flush(writer *self, tsp_error *err) {
  if (sqlite3_str_errcode(self->pending)) return tsp_fail_no_memory(err);
  tsp_str bytes = {sqlite3_str_value(self->pending), (size_t)sqlite3_str_length(self->pending)};
  if (!tsp_descriptor_write(self->file, bytes))
    return tsp_fail(err, TSP_IO_ERROR, "export_json: cannot write %s", self->path);
  sqlite3_str_reset(self->pending);
  return TSP_OK;
}

static tsp_status write_events(writer *self, sqlite3 *db, const char *sql, tsp_error *err) {
  sqlite3_stmt *events = NULL;
  tsp_status status = tsp_connection_check(db, sqlite3_prepare_v2(db, sql, -1, &events, NULL), err);
  int result = SQLITE_ROW;
  while (status == TSP_OK && (result = sqlite3_step(events)) == SQLITE_ROW) {
    sqlite3_str_appendf(self->pending, "%s\n%s", self->separator, sqlite3_column_text(events, 0));
    self->separator = ",";
    if (sqlite3_str_length(self->pending) >= WRITE_BYTES) status = flush(self, err);
  }
  if (status == TSP_OK && result != SQLITE_DONE) status = tsp_connection_fail(db, err);
  sqlite3_finalize(events);
  return status;
}

static tsp_status write_document(writer *self, sqlite3 *db, tsp_error *err) {
  sqlite3_str_appendall(self->pending, "{\"traceEvents\":[");
  for (size_t i = 0; i < TSP_COUNT_OF(queries); i++)
    TSP_TRY(write_events(self, db, queries[i], err));
  sqlite3_str_appendall(self->pending, "\n]}\n");
  return flush(self, err);
}

static tsp_status export_json(const tsp_call *call, tsp_error *err) {
  if (sqlite3_value_type(call->argv[0]) != SQLITE_TEXT)
    return tsp_fail(err, TSP_BAD_INPUT, "export_json: argument 1 must be a path");
  const char *path = tsp_sqlite_text(call->argv[0]).data;
  int file = tsp_open(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC, 0666);
  if (file < 0)
    return tsp_fail(err, TSP_IO_ERROR, "export_json: cannot open %s: %s", path, uv_strerror(file));
  writer self = {path, file, sqlite3_str_new(call->catalog->db), ""};
  tsp_status status = write_document(&self, call->catalog->db, err);
  sqlite3_free(sqlite3_str_finish(self.pending));
  tsp_close(file);
  return status;
}

const tsp_function tsp_export_functions[] = {
    {"export_json", 1, .run = export_json, .uses_files = true},
    {0},
};
