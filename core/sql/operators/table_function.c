/* table_function.c: see table_function.h.
 *
 * A join calls a function once for each outer row, and a correlated subquery opens a cursor as
 * often, so cursors and their rows are reused and a call allocates nothing. A plan's text is the
 * number whose bits are the used columns, then that for the arguments that are given. */
#include "core/sql/operators/table_function.h"

#include <stdlib.h>

#include "core/sql/operators/operators.h"
#include "core/sql/values.h"

enum { MAX_ARGUMENTS = 2 + TSP_MAX_OPTIONS, ASSUMED_ROWS = 8 };

typedef struct binding {
  const tsp_table_function *function;
  tsp_catalog *catalog;
} binding;

typedef struct cursor {
  tsp_rowset_cursor base;
  struct cursor *next_spare;
  tsp_table_call call;
  const char *plan; /* That `call.used_columns` and `given` were read from. */
  unsigned long given;
  sqlite3_value *argv[MAX_ARGUMENTS];
  sqlite3_value *arguments[MAX_ARGUMENTS]; /* Of a large function whose rows are ready. */
} cursor;

typedef struct table {
  sqlite3_vtab base;
  binding bound;
  int width, required_count, argument_count;
  cursor *spare;
} table;

tsp_row tsp_table_call_copy(tsp_table_call *call, tsp_row source) {
  const tsp_table *from = tsp_table_call_table(call, call->function->source);
  tsp_row row = tsp_rowset_add(&call->rows, 1);
  uint64_t wanted = call->used_columns & ((UINT64_C(1) << call->function->copied) - 1);
  for (; wanted; wanted &= wanted - 1) {
    size_t column = (size_t)__builtin_ctzll(wanted);
    const tsp_column *cells = &from->columns[column];
    tsp_rowset_put(&call->rows, column, row,
                   tsp_cell_item(tsp_column_get(cells, source), cells->type));
  }
  return row;
}

void tsp_table_call_put_text(tsp_table_call *call, size_t column, tsp_row row, const char *text) {
  tsp_value value = {.type = TSP_VALUE_NULL};
  if (text) value = (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_str_of(text)};
  tsp_rowset_put(&call->rows, column, row, tsp_rowset_keep(&call->rows, value));
}

static int connect_table(sqlite3 *db, void *bound, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)argc, (void)argv, (void)error;
  const tsp_table_function *function = ((const binding *)bound)->function;
  table self = {.bound = *(binding *)bound, .required_count = (int)strlen(function->types)};
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (size_t i = 0; i < function->copied; i++) {
    const tsp_column_def *column = &tsp_schema[function->source].columns[i];
    sqlite3_str_appendf(text, "%s %s,", column->name,
                        column->type == TSP_STRING ? "TEXT" : "NUMERIC");
  }
  if (function->own_columns) sqlite3_str_appendf(text, "%s,", function->own_columns);
  for (const char *at = sqlite3_str_value(text); at && *at; at++) self.width += *at == ',';
  for (; self.argument_count < self.required_count; self.argument_count++)
    sqlite3_str_appendf(text, "%s_fn_arg%d HIDDEN", self.argument_count ? "," : "",
                        self.argument_count);
  for (size_t i = 0; i < TSP_MAX_OPTIONS && function->options[i]; i++, self.argument_count++)
    sqlite3_str_appendf(text, ",%s HIDDEN", function->options[i]);
  sqlite3_str_appendall(text, ")");
  int result = tsp_operator_declare(db, text);
  if (result != SQLITE_OK) return result;
  *out = sqlite3_malloc(sizeof self);
  if (*out) memcpy(*out, &self, sizeof self);
  return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static void discard_rows(cursor *self) {
  for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
    sqlite3_value_free(self->arguments[i]);
    self->arguments[i] = NULL;
  }
  tsp_memory_free(self->call.rows.memory);
  self->call = (tsp_table_call){self->call.function, self->call.catalog,
                                .used_columns = self->call.used_columns};
}

static int disconnect_table(sqlite3_vtab *vtab) {
  for (cursor *spare = ((table *)vtab)->spare, *next = NULL; spare; spare = next) {
    next = spare->next_spare;
    discard_rows(spare);
    sqlite3_free(spare);
  }
  sqlite3_free(vtab);
  return SQLITE_OK;
}

static bool is_constrained(const sqlite3_index_info *info, int column) {
  for (int i = 0; i < info->nConstraint; i++)
    if (info->aConstraint[i].iColumn == column) return true;
  return false;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const table *self = (const table *)vtab;
  const tsp_table_function *function = self->bound.function;
  unsigned given = 0;
  for (int i = 0; i < self->argument_count; i++) {
    if (tsp_operator_take_argument(info, self->width + i, __builtin_popcount(given) + 1)) {
      given |= 1U << i;
      continue;
    }
    if (is_constrained(info, self->width + i)) return SQLITE_CONSTRAINT; /* In another order. */
    if (i >= self->required_count) continue;
    return tsp_operator_plan_without_argument(info, i + 1);
  }
  info->estimatedRows = ASSUMED_ROWS;
  info->estimatedCost = ASSUMED_ROWS;
  if (function->is_large) tsp_rowset_plan_lookup(info, self->width, __builtin_popcount(given) + 1);
  info->idxStr = sqlite3_mprintf("%llu %u", info->colUsed, given);
  info->needToFreeIdxStr = true;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  table *owner = (table *)vtab;
  cursor *self = owner->spare;
  if (self) {
    owner->spare = self->next_spare;
  } else {
    self = sqlite3_malloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    *self = (cursor){.call = {owner->bound.function, owner->bound.catalog}};
  }
  *out = &self->base.base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  table *owner = (table *)base->pVtab;
  if (self->call.function->is_large || self->call.rows.count > TSP_BLOCK_ROWS) discard_rows(self);
  self->plan = NULL;
  self->next_spare = owner->spare;
  owner->spare = self;
  return SQLITE_OK;
}

static tsp_status fill(void *context, tsp_error *err) {
  tsp_table_call *call = context;
  const tsp_table_function *function = call->function;
  if (!call->rows.memory) call->rows.memory = tsp_memory_new();
  if (!call->rows.memory) return tsp_fail_no_memory(err);
  call->rows.count = 0;
  const table *owner = (const table *)TSP_CONTAINER_OF(call, cursor, call)->base.base.pVtab;
  for (size_t i = call->rows.columns.count; i < (size_t)owner->width; i++)
    tsp_rowset_column_at(&call->rows, i)->strings = &call->catalog->trace->strings;

  for (int i = 0; function->types[i]; i++) {
    int type = sqlite3_value_type(call->argv[i]);
    if (type == SQLITE_NULL) return TSP_OK;
    bool wants_text = function->types[i] == 't';
    if (type != (wants_text ? SQLITE_TEXT : SQLITE_INTEGER))
      return tsp_fail(err, TSP_BAD_INPUT, "%s: argument %d must be %s", function->name, i + 1,
                      wants_text ? "text" : "an integer");
    if (function->types[i] == 'r')
      TSP_TRY(tsp_table_check_id(tsp_table_call_table(call, function->keys),
                                 sqlite3_value_int64(call->argv[i]), function->name, err));
  }
  TSP_TRY(function->fill(call, err));
  return tsp_operator_pulse(&call->catalog->pulse, call->rows.count);
}

static bool is_same_argument(sqlite3_value *kept, sqlite3_value *given) {
  if (!kept || !given) return kept == given;
  if (sqlite3_value_type(kept) != sqlite3_value_type(given)) return false;
  if (sqlite3_value_type(kept) == SQLITE_FLOAT)
    return sqlite3_value_double(kept) == sqlite3_value_double(given);
  if (sqlite3_value_type(kept) == SQLITE_TEXT)
    return tsp_str_equal(tsp_sqlite_text(kept), tsp_sqlite_text(given));
  return sqlite3_value_int64(kept) == sqlite3_value_int64(given);
}

static int filter(sqlite3_vtab_cursor *base, int lookup, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)argc;
  cursor *self = (cursor *)base;
  if (!plan) {
    sqlite3_free(base->pVtab->zErrMsg);
    base->pVtab->zErrMsg =
        sqlite3_mprintf("%s: argument %d is missing", self->call.function->name, lookup);
    return SQLITE_ERROR;
  }
  int count = ((const table *)base->pVtab)->argument_count;
  bool is_large = self->call.function->is_large;
  if (plan != self->plan) {
    char *rest = NULL;
    self->call.used_columns = strtoull(plan, &rest, 10);
    self->given = strtoul(rest, NULL, 10);
  }
  self->plan = plan;
  bool is_ready = is_large;
  for (int i = 0; i < count; i++) {
    self->argv[i] = self->given >> i & 1 ? *argv++ : NULL;
    is_ready = is_ready && is_same_argument(self->arguments[i], self->argv[i]);
  }
  if (!is_ready) {
    if (is_large) discard_rows(self);
    self->call.argv = self->argv;
    int result = tsp_operator_run(fill, &self->call, &base->pVtab->zErrMsg);
    if (result != SQLITE_OK) return result;
    for (int i = 0; i < count && is_large; i++)
      self->arguments[i] = sqlite3_value_dup(self->argv[i]);
  }
  return tsp_rowset_cursor_start(&self->base, &self->call.rows, lookup, argv);
}

static const sqlite3_module module = {
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xRowid = tsp_rowset_cursor_rowid,
    TSP_ROWSET_CURSOR_METHODS,
};

int tsp_table_functions_register(tsp_catalog *catalog) {
  static const tsp_table_function *const lists[] = {
      tsp_tree_functions, tsp_layout_functions, tsp_schema_functions, tsp_profile_table_functions};
  for (size_t i = 0; i < TSP_COUNT_OF(lists); i++) {
    for (const tsp_table_function *function = lists[i]; function->name; function++) {
      binding *bound = TSP_NEW(catalog->memory, binding);
      *bound = (binding){function, catalog};
      int result = sqlite3_create_module(catalog->db, function->name, &module, bound);
      if (result != SQLITE_OK) return result;
    }
  }
  return SQLITE_OK;
}
