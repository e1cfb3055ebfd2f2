/* session.c: see session.h.
 *
 * SQLite prepares every statement, which settles its errors and its column names. The direct path
 * then gets the first chance to produce the rows, and SQLite runs whatever it declines. */
#include "core/sql/session.h"

#include <limits.h>

#include "core/direct/direct.h"
#include "core/sql/catalog.h"
#include "core/sql/connection.h"
#include "core/sql/dialect.h"
#include "core/sql/functions.h"
#include "core/sql/script.h"
#include "core/sql/values.h"

enum {
  STEPS_PER_REPORT = 4096, /* Of SQLite's virtual machine. */
  WORK_PER_STEP = 16,      /* In the units of the pulse. */
};

struct tsp_session {
  tsp_catalog catalog; /* Its scope owns the session. */
  tsp_session_options options;
};

/* One statement while it runs. */
typedef struct execution {
  tsp_session *session;
  tsp_memory *memory;
  tsp_str sql;
  tsp_sink *sink;
  sqlite3_stmt *statement;
  bool sql_failed; /* As opposed to the sink. */
  size_t error_offset;
} execution;

static int report_progress(void *pulse) {
  return !tsp_pulse_work(pulse, (size_t)STEPS_PER_REPORT * WORK_PER_STEP);
}

static tsp_status open_session(void *context, tsp_error *err) {
  tsp_session *session = context;
  tsp_catalog *catalog = &session->catalog;
  TSP_TRY(tsp_connection_open(session->options.allow_file_access, &catalog->db, err));
  sqlite3_progress_handler(catalog->db, STEPS_PER_REPORT, report_progress, &catalog->pulse);
  TSP_TRY(tsp_functions_register(catalog->db, catalog->trace, err));
  return tsp_catalog_open(catalog, err);
}

tsp_status tsp_session_new(tsp_trace *trace, const tsp_session_options *options, tsp_session **out,
                           tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  tsp_session *session = memory ? tsp_try_alloc(memory, sizeof *session) : NULL;
  if (!session) {
    tsp_memory_free(memory);
    return tsp_fail_no_memory(err);
  }
  *session = (tsp_session){{.memory = memory, .trace = tsp_trace_retain(trace)}, *options};
  tsp_status status = tsp_guard(open_session, session, err);
  if (status == TSP_OK)
    *out = session;
  else
    tsp_session_free(session);
  return status;
}

void tsp_session_free(tsp_session *session) {
  if (!session) return;
  tsp_catalog_close(&session->catalog);
  sqlite3_close(session->catalog.db);
  tsp_trace_release(session->catalog.trace);
  tsp_memory_free(session->catalog.memory);
}

/* Words a failure of SQLite's, unless a tick had asked it to stop. */
static tsp_status fail(execution *run, tsp_error *err) {
  tsp_catalog *catalog = &run->session->catalog;
  if (catalog->pulse.status != TSP_OK) return catalog->pulse.status;
  run->sql_failed = true;
  return tsp_connection_fail(catalog->db, err);
}

static tsp_status prepare(execution *run, tsp_str sql, tsp_error *err) {
  sqlite3 *db = run->session->catalog.db;
  const char *nul = memchr(sql.data, '\0', sql.size);
  if (nul) {
    run->sql_failed = true;
    run->error_offset = (size_t)(nul - sql.data);
    return tsp_fail(err, TSP_BAD_INPUT, "SQL cannot hold a NUL byte: is the text UTF-16?");
  }
  int size = (int)TSP_MIN(sql.size, INT_MAX); /* SQLite refuses far less. */
  if (sqlite3_prepare_v2(db, sql.data, size, &run->statement, NULL) == SQLITE_OK) return TSP_OK;
  int offset = sqlite3_error_offset(db);
  if (offset >= 0 && (size_t)offset <= run->sql.size) run->error_offset = (size_t)offset;
  return fail(run, err);
}

static tsp_status begin_result(execution *run, tsp_error *err) {
  size_t count = (size_t)sqlite3_column_count(run->statement);
  const char **names = tsp_alloc(run->memory, count * sizeof *names);
  for (size_t i = 0; i < count; i++) {
    names[i] = sqlite3_column_name(run->statement, (int)i);
    if (!names[i]) return tsp_fail_no_memory(err);
  }
  return run->sink->begin(run->sink, &(tsp_result_header){run->sql, names, count}, err);
}

static tsp_status step_rows(execution *run, tsp_error *err) {
  int count = sqlite3_column_count(run->statement);
  tsp_value *values = tsp_alloc(run->memory, (size_t)count * sizeof *values);
  tsp_vector *columns = tsp_alloc(run->memory, (size_t)count * sizeof *columns);
  for (int i = 0; i < count; i++) columns[i].values = &values[i];
  int result = SQLITE_ROW;
  while ((result = sqlite3_step(run->statement)) == SQLITE_ROW) {
    for (int i = 0; i < count; i++)
      values[i] = tsp_sqlite_value(sqlite3_column_value(run->statement, i));
    if (count) TSP_TRY(run->sink->rows(run->sink, columns, 1, err));
  }
  return result == SQLITE_DONE ? run->session->catalog.pulse.status : fail(run, err);
}

static tsp_status execute(void *context, tsp_error *err) {
  execution *run = context;
  tsp_catalog *catalog = &run->session->catalog;
  tsp_str sql = tsp_dialect_respell(run->sql, catalog, run->memory);
  TSP_TRY(prepare(run, sql, err));
  TSP_TRY(begin_result(run, err));
  tsp_plan *plan =
      run->session->options.no_direct ? NULL : tsp_direct_plan(sql, catalog, run->memory);
  TSP_TRY(catalog->pulse.status);
  if (plan) return tsp_direct_run(plan, &catalog->pulse, run->memory);
  return run->statement ? step_rows(run, err) : TSP_OK;
}

tsp_status tsp_session_run(tsp_session *session, tsp_str script, size_t *offset, tsp_sink *sink,
                           tsp_error *err) {
  execution run = {session, tsp_memory_new(), tsp_script_next(script, offset), .sink = sink};
  if (!run.memory) return tsp_fail_no_memory(err);
  tsp_pulse *pulse = &session->catalog.pulse;
  *pulse = (tsp_pulse){sink, err, TSP_OK, pulse->work};
  tsp_status status = tsp_guard(execute, &run, err);
  *pulse = (tsp_pulse){.work = pulse->work};
  sqlite3_finalize(run.statement);
  tsp_memory_free(run.memory);
  if (run.sql_failed)
    tsp_script_locate_error(script, (size_t)(run.sql.data - script.data) + run.error_offset, err);
  return status;
}

void tsp_session_list_tables(tsp_session *session, void (*visit)(void *context, const char *name),
                             void *context) {
  static const char sql[] =
      "SELECT name FROM main.sqlite_master WHERE type IN ('table', 'view') UNION "
      "SELECT name FROM temp.sqlite_master WHERE type IN ('table', 'view')";
  sqlite3_stmt *names = NULL;
  if (sqlite3_prepare_v2(session->catalog.db, sql, sizeof sql, &names, NULL) != SQLITE_OK) return;
  while (sqlite3_step(names) == SQLITE_ROW)
    visit(context, tsp_sqlite_text(sqlite3_column_value(names, 0)).data);
  sqlite3_finalize(names);
}
