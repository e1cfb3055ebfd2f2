/* older_forms.c: import(), create_function() and create_view_function(), which old scripts call
 * through SELECT for their effect.
 *
 * SQLite cannot change its schema freely in the middle of a query. So each call only writes the
 * statement that it stands for, and the interpreter runs that when the query is over. */
#include "core/sql/statements/forms.h"

typedef struct older_form {
  const char *name;
  int argument_count;
  const char *before[3]; /* What comes before each argument in the statement. */
} older_form;

static const older_form import = {"import", 1, {"INCLUDE PERFETTO MODULE "}};
static const older_form scalar = {
    "create_function", 3, {"CREATE OR REPLACE PERFETTO FUNCTION ", " RETURNS ", " AS "}};
static const older_form tabular = {
    "create_view_function",
    3,
    {"CREATE OR REPLACE PERFETTO FUNCTION ", " RETURNS TABLE(", "\n) AS "}};

typedef struct call {
  const older_form *form;
  tsp_buffer *script;
  sqlite3_value **argv;
} call;

static tsp_status write_statement(void *context, tsp_error *err) {
  const call *c = context;
  for (int i = 0; i < c->form->argument_count; i++) {
    const unsigned char *text =
        sqlite3_value_type(c->argv[i]) == SQLITE_TEXT ? sqlite3_value_text(c->argv[i]) : NULL;
    if (!text) return tsp_fail(err, TSP_BAD_INPUT, "%s: its arguments must be text", c->form->name);
    tsp_buffer_printf(c->script, "%s%s", c->form->before[i], text);
  }
  tsp_buffer_append(c->script, TSP_STR("\n;\n"));
  return TSP_OK;
}

static void defer(sqlite3_context *context, const older_form *form, sqlite3_value **argv) {
  tsp_interpreter *interpreter = sqlite3_user_data(context);
  tsp_error err;
  if (tsp_guard(write_statement, &(call){form, &interpreter->deferred, argv}, &err) != TSP_OK)
    sqlite3_result_error(context, err.message, -1);
}

static void call_import(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  defer(context, &import, argv);
}

static void call_create_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  defer(context, &scalar, argv);
}

static void call_create_view_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  defer(context, &tabular, argv);
}

static int add(tsp_interpreter *interpreter, const older_form *form,
               void (*function)(sqlite3_context *, int, sqlite3_value **)) {
  return sqlite3_create_function(interpreter->catalog->db, form->name, form->argument_count,
                                 SQLITE_UTF8, interpreter, function, NULL, NULL);
}

int tsp_older_forms_register(tsp_interpreter *interpreter) {
  int result = add(interpreter, &import, call_import);
  if (result == SQLITE_OK) result = add(interpreter, &scalar, call_create_function);
  return result == SQLITE_OK ? add(interpreter, &tabular, call_create_view_function) : result;
}
