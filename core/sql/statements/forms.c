/* forms.c: what the forms share. See forms.h. */
#include "core/sql/statements/forms.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/sql/connection.h"

tsp_status tsp_statement_prepare(const tsp_statement *statement, const tsp_text *text, tsp_str sql,
                                 tsp_query *out, tsp_error *err) {
  *out = (tsp_query){statement->interpreter->catalog, statement->memory, text, .sql = sql};
  return tsp_query_prepare(out, err);
}

void tsp_statement_write(const tsp_statement *statement, tsp_text *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *words = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!words) tsp_out_of_memory();
  tsp_memory_defer(statement->memory, sqlite3_free, words);
  out->copy.memory = statement->memory;
  tsp_text_make_up(out, tsp_str_of(words),
                   tsp_text_site(&statement->text, statement->definition.name_at));
}

static tsp_status run(const tsp_statement *statement, const tsp_text *text, tsp_error *err) {
  tsp_query query;
  TSP_TRY(tsp_statement_prepare(statement, text, text->sql, &query, err));
  return tsp_query_run(&query, NULL, err);
}

typedef struct installation {
  const tsp_statement *statement;
  const char *kind;
  const tsp_text *creation;
} installation;

static tsp_status drop_and_create(void *context, tsp_error *err) {
  const installation *work = context;
  const tsp_definition *definition = &work->statement->definition;
  if (definition->replaces) {
    tsp_text drop = {0};
    tsp_statement_write(work->statement, &drop, "DROP %s IF EXISTS \"%w\"", work->kind,
                        definition->name);
    TSP_TRY(run(work->statement, &drop, err));
  }
  return run(work->statement, work->creation, err);
}

tsp_status tsp_statement_install(tsp_statement *statement, const char *kind,
                                 const tsp_text *creation,
                                 tsp_status (*check)(void *context, tsp_error *err), void *context,
                                 tsp_error *err) {
  if (!statement->definition.replaces && !check) return run(statement, creation, err);
  tsp_catalog *catalog = statement->interpreter->catalog;
  TSP_TRY(tsp_connection_check(catalog->db, tsp_catalog_exec(catalog, "SAVEPOINT install"), err));
  tsp_status status = tsp_guard(drop_and_create, &(installation){statement, kind, creation}, err);
  if (status == TSP_OK && check) status = tsp_guard(check, context, err);
  if (status != TSP_OK) tsp_catalog_exec(catalog, "ROLLBACK TO install");
  tsp_catalog_exec(catalog, "RELEASE install");
  return status;
}

tsp_status tsp_statement_check_columns(const tsp_statement *statement, const tsp_query *query,
                                       tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  const tsp_fields *declared = &definition->columns;
  bool *is_selected = tsp_alloc(statement->memory, declared->count + 1);
  const char *extra = NULL;
  for (size_t i = 0; i < query->column_count; i++) {
    size_t position = tsp_fields_find(declared, query->column_names[i]);
    if (!extra && (position == declared->count || is_selected[position]))
      extra = query->column_names[i];
    is_selected[position] = true;
  }
  for (size_t i = 0; i < declared->count; i++)
    if (!is_selected[i])
      return tsp_fail_at(&statement->text, declared->items[i].at, err,
                         "column '%s' of %s is declared in the schema, but not selected",
                         declared->items[i].name, definition->name);
  if (!extra) return TSP_OK;
  return tsp_fail_at(&statement->text, definition->body.data, err,
                     "column '%s' of %s is selected, but not declared in the schema", extra,
                     definition->name);
}

tsp_str tsp_statement_key(const tsp_statement *statement, uintptr_t group) {
  tsp_buffer key = {.memory = statement->memory};
  tsp_buffer_printf(&key, "%" PRIuPTR " %s", group, statement->definition.name);
  for (size_t i = 0; i < key.size; i++) key.data[i] = (uint8_t)tolower(key.data[i]);
  return tsp_buffer_str(&key);
}
