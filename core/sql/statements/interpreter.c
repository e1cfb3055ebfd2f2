/* interpreter.c: see interpreter.h. */
#include "core/sql/statements/interpreter.h"

#include "core/sql/connection.h"
#include "core/sql/script.h"
#include "core/sql/session.h"
#include "core/sql/statements/forms.h"
#include "core/sql/statements/macros.h"
#include "core/sql/statements/routine.h"
#include "core/sql/tokenizer.h"

/* What a statement counts as, in the units of the pulse, so that a long module can be cancelled. */
enum { WORK_PER_STATEMENT = TSP_PULSE_WORK / 32 };

typedef struct job {
  tsp_statement statement;
  tsp_site site;
  tsp_str written;
  tsp_sink *sink;
} job;

tsp_status tsp_interpreter_open(tsp_interpreter *interpreter, tsp_error *err) {
  tsp_catalog *catalog = interpreter->catalog;
  tsp_registry_init(&interpreter->macros, catalog->memory);
  tsp_registry_init(&interpreter->functions, catalog->memory);
  tsp_registry_init(&interpreter->indexes, catalog->memory);
  tsp_registry_init(&interpreter->inclusions, catalog->memory);
  interpreter->deferred.memory = catalog->memory;
  int result =
      sqlite3_create_module(catalog->db, TSP_FUNCTION_MODULE, &tsp_function_module, catalog);
  if (result == SQLITE_OK) result = tsp_older_forms_register(interpreter);
  TSP_TRY(tsp_connection_check(catalog->db, result, err));
  return tsp_include_prelude(interpreter, err);
}

void tsp_interpreter_close(tsp_interpreter *interpreter) {
  for (size_t i = 0; i < interpreter->functions.entries.count; i++)
    tsp_routine_free(interpreter->functions.entries.items[i]);
}

/* For a statement with one column. Scripts give it this name, or call a function of no value. */
static bool is_for_effect(tsp_str sql, const char *column_name) {
  static const char *const valueless[] = {"import", "create_function", "create_view_function",
                                          "export_json"};
  size_t at = 0;
  bool selects = tsp_token_is(tsp_token_next(sql, &at), "SELECT");
  tsp_token function = tsp_token_next(sql, &at);
  bool calls = selects && tsp_token_is(tsp_token_next(sql, &at), "(");
  for (size_t i = 0; calls && i < TSP_COUNT_OF(valueless); i++)
    if (tsp_token_is(function, valueless[i])) return true;
  return strcmp(column_name, "suppress_query_output") == 0;
}

static tsp_status begin(const job *work, const char *const *names, size_t count, tsp_error *err) {
  tsp_result_header header = {work->written, names, count,
                              count == 1 && is_for_effect(work->statement.text.sql, names[0])};
  return work->sink ? work->sink->begin(work->sink, &header, err) : TSP_OK;
}

static tsp_status run_form(job *work, tsp_error *err) {
  tsp_statement *statement = &work->statement;
  tsp_query query = {0};
  if (statement->definition.form == TSP_FORM_SQLITE)
    TSP_TRY(tsp_statement_prepare(statement, &statement->text, statement->text.sql, &query, err));
  TSP_TRY(begin(work, query.column_names, query.column_count, err));
  switch (statement->definition.form) {
    case TSP_FORM_TABLE: return tsp_create_table(statement, err);
    case TSP_FORM_VIEW: return tsp_create_view(statement, err);
    case TSP_FORM_FUNCTION: return tsp_create_function(statement, err);
    case TSP_FORM_TABLE_FUNCTION: return tsp_create_table_function(statement, err);
    case TSP_FORM_INDEX: return tsp_create_index(statement, err);
    case TSP_FORM_DROP_INDEX: return tsp_drop_index(statement, err);
    case TSP_FORM_INCLUDE: return tsp_include(statement, err);
    case TSP_FORM_MACRO:
      return tsp_macros_define(&statement->interpreter->macros, &statement->definition,
                               &statement->text, err);
    default: return tsp_query_run(&query, work->sink, err);
  }
}

static tsp_status run_deferred(const job *work, tsp_error *err) {
  tsp_interpreter *interpreter = work->statement.interpreter;
  tsp_buffer script = {.memory = work->statement.memory};
  tsp_buffer_append(&script, tsp_buffer_str(&interpreter->deferred));
  interpreter->deferred.size = 0;
  tsp_source source = {.text = tsp_buffer_str(&script)};
  return tsp_run_script(interpreter, &(tsp_site){&source, 0, &work->site}, err);
}

static tsp_status run_statement(void *context, tsp_error *err) {
  job *work = context;
  tsp_statement *statement = &work->statement;
  tsp_interpreter *interpreter = statement->interpreter;
  statement->text = tsp_text_of(work->site, work->written.size, statement->memory);
  if (interpreter->script_depth > TSP_MAX_INCLUDE_DEPTH)
    return tsp_fail_at(&statement->text, work->written.data, err,
                       "includes are nested past the limit of %d", TSP_MAX_INCLUDE_DEPTH);
  if (!tsp_defines_macro(work->written))
    TSP_TRY(tsp_macros_expand(&interpreter->macros, &statement->text, statement->memory, err));
  TSP_TRY(tsp_parse_definition(&statement->text, statement->memory, &statement->definition, err));
  TSP_TRY(run_form(work, err));
  return interpreter->deferred.size ? run_deferred(work, err) : TSP_OK;
}

tsp_status tsp_interpret(tsp_interpreter *interpreter, const tsp_source *source, size_t *offset,
                         const tsp_site *caller, tsp_sink *sink, tsp_error *err) {
  tsp_str written = tsp_script_next(source->text, offset);
  tsp_site start = {source, (size_t)(written.data - source->text.data), caller};
  job work = {{interpreter, .memory = tsp_memory_new()}, start, written, sink};
  if (!work.statement.memory) return tsp_fail_no_memory(err);
  tsp_status status = tsp_guard(run_statement, &work, err);
  tsp_memory_free(work.statement.memory);
  interpreter->deferred.size = 0;
  interpreter->call_failed = false;
  tsp_catalog_collect(interpreter->catalog);
  return status;
}

tsp_status tsp_run_script(tsp_interpreter *interpreter, tsp_site *site, tsp_error *err) {
  tsp_pulse *pulse = &interpreter->catalog->pulse;
  tsp_status status = TSP_OK;
  interpreter->script_depth++;
  while (status == TSP_OK && tsp_script_has_statement(site->source->text, site->offset)) {
    size_t next = site->offset;
    status = tsp_pulse_work(pulse, WORK_PER_STATEMENT)
                 ? tsp_interpret(interpreter, site->source, &next, site->caller, NULL, err)
                 : pulse->status;
    if (status == TSP_OK) site->offset = next;
  }
  interpreter->script_depth--;
  return status;
}
