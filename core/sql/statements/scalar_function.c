/* scalar_function.c: CREATE PERFETTO FUNCTION, where it returns one value. */
#include "core/sql/statements/routine.h"

static const char *const value_names[] = {[SQLITE_INTEGER] = "LONG",
                                          [SQLITE_FLOAT] = "DOUBLE",
                                          [SQLITE_TEXT] = "STRING",
                                          [SQLITE_BLOB] = "BYTES"};

static const int value_types[] = {[TSP_INTEGER] = SQLITE_INTEGER,
                                  [TSP_REAL] = SQLITE_FLOAT,
                                  [TSP_STRING] = SQLITE_TEXT,
                                  [TSP_BLOB] = SQLITE_BLOB};

/* Takes over `message`. */
static void refuse(sqlite3_context *context, tsp_routine *routine, char *message) {
  routine->interpreter->call_failed = true;
  if (message)
    sqlite3_result_error(context, message, -1);
  else
    sqlite3_result_error_nomem(context);
  sqlite3_free(message);
}

static bool check_arguments(sqlite3_context *context, tsp_routine *routine, sqlite3_value **argv) {
  for (size_t i = 0; i < routine->parameter_count; i++) {
    const tsp_parameter *parameter = &routine->parameters[i];
    int wanted = value_types[parameter->type];
    int given = sqlite3_value_type(argv[i]);
    if (given == wanted || given == SQLITE_NULL) continue;
    refuse(
        context, routine,
        sqlite3_mprintf("%s: argument %s does not have expected type: expected %s, actual %s",
                        routine->name, parameter->name, value_names[wanted], value_names[given]));
    return false;
  }
  return true;
}

static void call_routine(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  tsp_routine *routine = sqlite3_user_data(context);
  if (!check_arguments(context, routine, argv)) return;
  sqlite3_stmt *call = NULL;
  int result = tsp_routine_start(routine, argv, &call);
  if (result == SQLITE_OK) result = tsp_routine_step(routine, call);
  if (result == SQLITE_ROW) {
    sqlite3_result_value(context, sqlite3_column_value(call, 0));
    result = tsp_routine_step(routine, call);
  }
  if (result == SQLITE_ROW)
    refuse(context, routine,
           sqlite3_mprintf("%s: multiple values were returned by the body", routine->name));
  else if (result != SQLITE_DONE)
    refuse(context, routine, tsp_routine_explain(routine, result));
  tsp_routine_end(routine, call);
}

/* No routine takes the function away. */
static int register_routine(const tsp_statement *statement, tsp_routine *routine) {
  const tsp_definition *definition = &statement->definition;
  return sqlite3_create_function(
      statement->interpreter->catalog->db, definition->name, (int)definition->parameters.count,
      SQLITE_UTF8 | SQLITE_DETERMINISTIC, routine, routine ? call_routine : NULL, NULL, NULL);
}

/* Whether SQLite has any function that the definition would hide. */
static bool hides_a_function(const tsp_statement *statement) {
  const tsp_definition *definition = &statement->definition;
  tsp_text probe = {0};
  tsp_statement_write(statement, &probe, "SELECT \"%w\"(", definition->name);
  for (size_t i = 0; i < definition->parameters.count; i++)
    tsp_statement_write(statement, &probe, i ? ", 0" : "0");
  tsp_statement_write(statement, &probe, ")");
  sqlite3_stmt *prepared = NULL;
  int result = sqlite3_prepare_v2(statement->interpreter->catalog->db, probe.sql.data,
                                  (int)probe.sql.size, &prepared, NULL);
  sqlite3_finalize(prepared);
  return result == SQLITE_OK;
}

typedef struct creation {
  const tsp_statement *statement;
  tsp_memory *memory;
  tsp_routine *routine;
  bool is_registered_early;
} creation;

static tsp_status publish(const creation *work, tsp_error *err) {
  const tsp_statement *statement = work->statement;
  if (register_routine(statement, work->routine) == SQLITE_OK) return TSP_OK;
  sqlite3 *db = statement->interpreter->catalog->db;
  return tsp_fail_at(&statement->text, statement->definition.name_at, err,
                     "a function may have a name of 255 bytes and %d parameters at most",
                     sqlite3_limit(db, SQLITE_LIMIT_FUNCTION_ARG, -1));
}

static tsp_text write_body(const tsp_statement *statement) {
  const tsp_definition *definition = &statement->definition;
  tsp_text body = {.copy.memory = statement->memory, .is_expanded = statement->text.is_expanded};
  if (definition->delegates) tsp_statement_write(statement, &body, "SELECT ");
  tsp_text_append(&body, &statement->text, definition->body);
  if (!definition->delegates) return body;
  tsp_statement_write(statement, &body, "(");
  for (size_t i = 0; i < definition->parameters.count; i++)
    tsp_statement_write(statement, &body, "%s$%s", i ? ", " : "",
                        definition->parameters.items[i].name);
  tsp_statement_write(statement, &body, ")");
  return body;
}

static tsp_status build(void *context, tsp_error *err) {
  creation *work = context;
  const tsp_statement *statement = work->statement;
  work->routine = tsp_routine_new(statement, work->memory);
  /* The body may call the function, which must then be known to SQLite already. */
  work->is_registered_early = !hides_a_function(statement);
  if (work->is_registered_early) TSP_TRY(publish(work, err));

  tsp_text text = write_body(statement);
  tsp_query body;
  TSP_TRY(tsp_statement_prepare(statement, &text, text.sql, &body, err));
  if (body.column_count != 1)
    return tsp_fail_at(&text, text.sql.data, err, "%s: the body must return one column, not %zu",
                       statement->definition.name, body.column_count);
  TSP_TRY(tsp_routine_set_body(work->routine, &body, err));
  return work->is_registered_early ? TSP_OK : publish(work, err);
}

tsp_status tsp_create_function(tsp_statement *statement, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  void **slot = tsp_registry_slot(&statement->interpreter->functions,
                                  tsp_statement_key(statement, definition->parameters.count));
  if (*slot && !definition->replaces)
    return tsp_fail_at(&statement->text, definition->name_at, err, "function %s already exists",
                       definition->name);
  creation work = {statement, .memory = tsp_memory_new()};
  tsp_status status = work.memory ? tsp_guard(build, &work, err) : tsp_fail_no_memory(err);
  if (status == TSP_OK) {
    tsp_routine_free(*slot);
    *slot = work.routine;
  } else {
    if (work.is_registered_early) register_routine(statement, NULL);
    tsp_memory_free(work.memory);
  }
  return status;
}
