/* routine.c: see routine.h. */
#include "core/sql/statements/routine.h"

/* Not one of SQLite's results. */
enum { TOO_DEEP = -1 };

static void finalize_idle(void *context) {
  tsp_routine *routine = context;
  while (routine->idle_count) sqlite3_finalize(routine->idle[--routine->idle_count]);
  sqlite3_free((void *)routine->idle);
}

static const char *copy_text(tsp_memory *memory, const char *prefix, tsp_str text) {
  tsp_buffer copy = {.memory = memory};
  tsp_buffer_printf(&copy, "%s%.*s", prefix, TSP_STR_ARGS(text));
  return tsp_buffer_str(&copy).data;
}

tsp_routine *tsp_routine_new(const tsp_statement *statement, tsp_memory *memory) {
  const tsp_fields *fields = &statement->definition.parameters;
  tsp_routine *routine = TSP_NEW(memory, tsp_routine);
  *routine = (tsp_routine){statement->interpreter, memory,
                           copy_text(memory, "", tsp_str_of(statement->definition.name)),
                           .parameters = tsp_alloc(memory, fields->count * sizeof(tsp_parameter)),
                           .parameter_count = fields->count};
  for (size_t i = 0; i < fields->count; i++)
    routine->parameters[i] = (tsp_parameter){
        copy_text(memory, "$", tsp_str_of(fields->items[i].name)), fields->items[i].type, 0};
  tsp_memory_defer(memory, finalize_idle, routine);
  return routine;
}

tsp_status tsp_routine_set_body(tsp_routine *routine, const tsp_query *body, tsp_error *err) {
  if (!sqlite3_stmt_readonly(body->statement))
    return tsp_fail_at(body->text, body->sql.data, err, "%s: a function cannot change a table",
                       routine->name);
  routine->sql = copy_text(routine->memory, "", body->respelled);
  for (size_t i = 0; i < routine->parameter_count; i++)
    routine->parameters[i].variable =
        sqlite3_bind_parameter_index(body->statement, routine->parameters[i].name);
  return TSP_OK;
}

void tsp_routine_free(tsp_routine *routine) {
  if (routine) tsp_memory_free(routine->memory);
}

static int prepare_another(tsp_routine *routine, sqlite3_stmt **call) {
  sqlite3_stmt **idle = (sqlite3_stmt **)sqlite3_realloc64(
      (void *)routine->idle, (routine->prepared_count + 1) * sizeof(sqlite3_stmt *));
  if (!idle) return SQLITE_NOMEM;
  routine->idle = idle;
  int result = sqlite3_prepare_v3(routine->interpreter->catalog->db, routine->sql, -1,
                                  SQLITE_PREPARE_PERSISTENT, call, NULL);
  routine->prepared_count += result == SQLITE_OK;
  return result;
}

int tsp_routine_start(tsp_routine *routine, sqlite3_value **arguments, sqlite3_stmt **call) {
  *call = routine->idle_count ? routine->idle[--routine->idle_count] : NULL;
  int result = *call ? SQLITE_OK : prepare_another(routine, call);
  for (size_t i = 0; i < routine->parameter_count && result == SQLITE_OK; i++)
    if (routine->parameters[i].variable)
      result = sqlite3_bind_value(*call, routine->parameters[i].variable, arguments[i]);
  return result;
}

int tsp_routine_step(tsp_routine *routine, sqlite3_stmt *call) {
  tsp_interpreter *interpreter = routine->interpreter;
  if (interpreter->call_depth == TSP_MAX_CALL_DEPTH) return TOO_DEEP;
  interpreter->call_depth++;
  int result = sqlite3_step(call);
  interpreter->call_depth--;
  return result;
}

void tsp_routine_end(tsp_routine *routine, sqlite3_stmt *call) {
  if (!call) return;
  sqlite3_reset(call);
  routine->idle[routine->idle_count++] = call;
}

/* Only the innermost function puts its name to an error. */
char *tsp_routine_explain(tsp_routine *routine, int result) {
  tsp_interpreter *interpreter = routine->interpreter;
  const char *cause =
      result == SQLITE_NOMEM ? "out of memory" : sqlite3_errmsg(interpreter->catalog->db);
  if (interpreter->call_failed) return sqlite3_mprintf("%s", cause);
  interpreter->call_failed = true;
  if (result != TOO_DEEP) return sqlite3_mprintf("%s: %s", routine->name, cause);
  return sqlite3_mprintf("%s: function calls are nested past the limit of %d", routine->name,
                         TSP_MAX_CALL_DEPTH);
}
