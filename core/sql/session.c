/* session.c: see session.h. */
#include "core/sql/session.h"

#include "core/sql/connection.h"
#include "core/sql/functions.h"
#include "core/sql/reference.h"
#include "core/sql/statements/interpreter.h"
#include "core/sql/values.h"

enum {
  STEPS_PER_REPORT = 4096, /* Of SQLite's virtual machine. */
  WORK_PER_STEP = 16,      /* In the units of the pulse. */
};

struct tsp_session {
  tsp_catalog catalog; /* Its scope owns the session. */
  tsp_interpreter interpreter;
  tsp_session_options options;
};

static int report_progress(void *pulse) {
  return !tsp_pulse_work(pulse, (size_t)STEPS_PER_REPORT * WORK_PER_STEP);
}

static tsp_status open_session(void *context, tsp_error *err) {
  tsp_session *session = context;
  tsp_catalog *catalog = &session->catalog;
  TSP_TRY(tsp_connection_open(session->options.allow_file_access, &catalog->db, err));
  sqlite3_progress_handler(catalog->db, STEPS_PER_REPORT, report_progress, &catalog->pulse);
  TSP_TRY(tsp_functions_install(catalog, session->options.allow_file_access, err));
  TSP_TRY(tsp_catalog_open(catalog, err));
  TSP_TRY(tsp_connection_check(catalog->db, tsp_reference_register(catalog), err));
  return tsp_interpreter_open(&session->interpreter, err);
}

tsp_status tsp_session_new(tsp_trace *trace, const tsp_session_options *options, tsp_session **out,
                           tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  tsp_session *session = memory ? tsp_try_alloc(memory, sizeof *session) : NULL;
  if (!session) {
    tsp_memory_free(memory);
    return tsp_fail_no_memory(err);
  }
  *session = (tsp_session){
      {.memory = memory, .trace = tsp_trace_retain(trace), .no_direct = options->no_direct},
      {.catalog = &session->catalog, .packages = options->packages},
      *options};
  tsp_status status = tsp_guard(open_session, session, err);
  if (status == TSP_OK)
    *out = session;
  else
    tsp_session_free(session);
  return status;
}

void tsp_session_free(tsp_session *session) {
  if (!session) return;
  tsp_interpreter_close(&session->interpreter);
  tsp_catalog_close(&session->catalog);
  sqlite3_close(session->catalog.db);
  tsp_trace_release(session->catalog.trace);
  tsp_memory_free(session->catalog.memory);
}

void tsp_session_set_parameters(tsp_session *session, const tsp_parameters *parameters) {
  session->catalog.parameters = parameters;
}

tsp_status tsp_session_run(tsp_session *session, tsp_str script, size_t *offset, tsp_sink *sink,
                           tsp_error *err) {
  tsp_pulse *pulse = &session->catalog.pulse;
  *pulse = (tsp_pulse){sink, err, TSP_OK, pulse->work};
  tsp_status status =
      tsp_interpret(&session->interpreter, &(tsp_source){.text = script}, offset, NULL, sink, err);
  *pulse = (tsp_pulse){.work = pulse->work};
  return status;
}

void tsp_session_list_tables(tsp_session *session, void (*visit)(void *context, const char *name),
                             void *context) {
  static const char sql[] =
      "SELECT name FROM main.sqlite_master WHERE type IN ('table', 'view') AND "
      "sql NOT GLOB '* USING " TSP_FUNCTION_MODULE
      "(*)' UNION "
      "SELECT name FROM temp.sqlite_master WHERE type IN ('table', 'view')";
  sqlite3_stmt *names = NULL;
  if (sqlite3_prepare_v2(session->catalog.db, sql, sizeof sql, &names, NULL) != SQLITE_OK) return;
  while (sqlite3_step(names) == SQLITE_ROW)
    visit(context, tsp_sqlite_text(sqlite3_column_value(names, 0)).data);
  sqlite3_finalize(names);
}
