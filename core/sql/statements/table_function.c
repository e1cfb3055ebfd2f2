/* table_function.c: CREATE PERFETTO FUNCTION, where it returns a table.
 *
 * The function is a virtual table whose hidden columns are its parameters. Rows stream from the
 * body as they are asked for. */
#include "core/sql/statements/routine.h"
#include "core/sql/vtab.h"

/* What the planner is told of a call. */
#define CALL_ROWS 25
#define CALL_COST 100.0
#define HOPELESS_COST 1e50

typedef struct function {
  tsp_routine *routine;
  const char *declaration;
  int column_count;
} function;

typedef struct table {
  sqlite3_vtab base;
  tsp_catalog *catalog;
  tsp_holding *holding;
  function function;
} table;

typedef struct cursor {
  sqlite3_vtab_cursor base;
  const function *function;
  sqlite3_stmt *call; /* NULL at the end. */
  sqlite3_int64 row;
  sqlite3_value *arguments[];
} cursor;

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  tsp_holding *holding = tsp_catalog_find_holding(catalog, argc, argv, error);
  if (!holding) return SQLITE_ERROR;
  const function *defined = holding->object;
  int result = sqlite3_declare_vtab(db, defined->declaration);
  if (result != SQLITE_OK) {
    *error = sqlite3_mprintf("%s", sqlite3_errmsg(db));
    return result;
  }
  table *self = sqlite3_malloc(sizeof *self);
  if (!self) return SQLITE_NOMEM;
  *self = (table){.catalog = catalog, .holding = holding, .function = *defined};
  *out = &self->base;
  return SQLITE_OK;
}

static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  if (!tsp_catalog_may_create(catalog, argc, argv, error)) return SQLITE_ERROR;
  return connect_table(db, catalog, argc, argv, out, error);
}

static int disconnect_table(sqlite3_vtab *vtab) {
  sqlite3_free(vtab);
  return SQLITE_OK;
}

static int destroy_table(sqlite3_vtab *vtab) {
  tsp_catalog_doubt(((table *)vtab)->catalog, ((table *)vtab)->holding);
  return disconnect_table(vtab);
}

/* The constraint that gives a parameter its value, a usable one if there is any, or -1. */
static int find_argument(const sqlite3_index_info *info, int column) {
  int found = -1;
  for (int i = 0; i < info->nConstraint; i++) {
    if (info->aConstraint[i].iColumn != column ||
        info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    if (info->aConstraint[i].usable) return i;
    found = i;
  }
  return found;
}

/* Arguments that are missing are only an error if the plan is run: SQLite also asks about each
 * branch of an OR, with none of them. */
static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const function *self = &((table *)vtab)->function;
  int wanted = (int)self->routine->parameter_count;
  int given = 0;
  for (int i; given < wanted && (i = find_argument(info, self->column_count + given)) >= 0;) {
    if (!info->aConstraint[i].usable) return SQLITE_CONSTRAINT;
    info->aConstraintUsage[i].argvIndex = ++given;
    info->aConstraintUsage[i].omit = true;
  }
  info->estimatedRows = CALL_ROWS;
  info->estimatedCost = given == wanted ? CALL_COST : HOPELESS_COST;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  const function *defined = &((table *)vtab)->function;
  size_t size = sizeof(cursor) + defined->routine->parameter_count * sizeof(sqlite3_value *);
  cursor *self = sqlite3_malloc64(size);
  if (!self) return SQLITE_NOMEM;
  memset(self, 0, size);
  self->function = defined;
  *out = &self->base;
  return SQLITE_OK;
}

static void end_call(cursor *self) {
  tsp_routine_end(self->function->routine, self->call);
  self->call = NULL;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  end_call(self);
  for (size_t i = 0; i < self->function->routine->parameter_count; i++)
    sqlite3_value_free(self->arguments[i]);
  sqlite3_free(self);
  return SQLITE_OK;
}

/* Takes over `message`. */
static int fail(cursor *self, char *message) {
  sqlite3_vtab *vtab = self->base.pVtab;
  end_call(self);
  sqlite3_free(vtab->zErrMsg);
  vtab->zErrMsg = message;
  return SQLITE_ERROR;
}

static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  int result = tsp_routine_step(self->function->routine, self->call);
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    return fail(self, tsp_routine_explain(self->function->routine, result));
  if (result == SQLITE_DONE) end_call(self);
  self->row++;
  return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)flags, (void)plan;
  cursor *self = (cursor *)base;
  end_call(self);
  self->row = 0;
  tsp_routine *routine = self->function->routine;
  if ((size_t)argc < routine->parameter_count)
    return fail(self, sqlite3_mprintf("%s: too few arguments: %s is missing", routine->name,
                                      routine->parameters[argc].name));
  for (int i = 0; i < argc; i++) {
    sqlite3_value_free(self->arguments[i]);
    self->arguments[i] = sqlite3_value_dup(argv[i]);
    if (!self->arguments[i]) return SQLITE_NOMEM;
  }
  int result = tsp_routine_start(routine, argv, &self->call);
  return result == SQLITE_OK ? next(base) : fail(self, tsp_routine_explain(routine, result));
}

static int eof(sqlite3_vtab_cursor *base) {
  return !((const cursor *)base)->call;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  const cursor *self = (const cursor *)base;
  int parameter = number - self->function->column_count;
  sqlite3_result_value(context, parameter < 0 ? sqlite3_column_value(self->call, number)
                                              : self->arguments[parameter]);
  return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = ((const cursor *)base)->row;
  return SQLITE_OK;
}

const sqlite3_module tsp_function_module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xDestroy = destroy_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = eof,
    .xColumn = column,
    .xRowid = rowid,
};

static const char *write_declaration(const tsp_statement *statement, tsp_memory *memory) {
  const tsp_definition *definition = &statement->definition;
  tsp_text text = {0};
  for (size_t i = 0; i < definition->columns.count; i++) {
    const tsp_field *field = &definition->columns.items[i];
    tsp_statement_write(statement, &text, "%s\"%w\" %s", i ? ", " : "", field->name,
                        tsp_vtab_type_name(field->type));
  }
  for (size_t i = 0; i < definition->parameters.count; i++)
    tsp_statement_write(statement, &text, ", \"in_%w\" HIDDEN",
                        definition->parameters.items[i].name);
  tsp_buffer declaration = {.memory = memory};
  tsp_buffer_printf(&declaration, "CREATE TABLE x(%.*s)", TSP_STR_ARGS(text.sql));
  return tsp_buffer_str(&declaration).data;
}

typedef struct creation {
  const tsp_statement *statement;
  tsp_routine *routine;
} creation;

/* Runs once the table exists, since the body may use it. */
static tsp_status set_body(void *context, tsp_error *err) {
  const creation *work = context;
  const tsp_statement *statement = work->statement;
  const tsp_fields *columns = &statement->definition.columns;
  tsp_query body;
  TSP_TRY(
      tsp_statement_prepare(statement, &statement->text, statement->definition.body, &body, err));
  TSP_TRY(tsp_statement_check_columns(statement, &body, err));
  for (size_t i = 0; i < columns->count; i++)
    if (tsp_fields_find(columns, body.column_names[i]) != i)
      return tsp_fail_at(&statement->text, columns->items[i].at, err,
                         "%s: column %zu is declared as '%s', but the body selects '%s' there",
                         statement->definition.name, i + 1, columns->items[i].name,
                         body.column_names[i]);
  return tsp_routine_set_body(work->routine, &body, err);
}

tsp_status tsp_create_table_function(tsp_statement *statement, tsp_error *err) {
  tsp_holding *holding = tsp_catalog_hold(statement->interpreter->catalog, TSP_FUNCTION_MODULE);
  function *defined = TSP_NEW(holding->memory, function);
  defined->routine = tsp_routine_new(statement, holding->memory);
  defined->declaration = write_declaration(statement, holding->memory);
  defined->column_count = (int)statement->definition.columns.count;
  holding->object = defined;
  tsp_text text = {0};
  tsp_statement_write(statement, &text, "CREATE VIRTUAL TABLE \"%w\"%s", statement->definition.name,
                      holding->clause);
  return tsp_statement_install(statement, "TABLE", &text, set_body,
                               &(creation){statement, defined->routine}, err);
}
