/* vtab.c: see vtab.h.
 *
 * A plan is text: for each argument of xFilter, a column number and a letter for the test. */
#include "core/sql/vtab.h"

#include "core/sql/values.h"

/* A comparison's letter is 'a' plus its number. */
enum { TEST_COMPARISON = 'a', TEST_LIST = 'L', TEST_NULL = 'N', TEST_NOT_NULL = 'V' };

const char *tsp_vtab_type_name(tsp_type type) {
  static const char *const names[] = {[TSP_INTEGER] = "INTEGER",
                                      [TSP_REAL] = "DOUBLE",
                                      [TSP_STRING] = "TEXT",
                                      [TSP_BLOB] = "BLOB",
                                      [TSP_BOXED_INTEGER] = "INTEGER"};
  return names[type];
}

static int declare(const tsp_vtab *table) {
  sqlite3 *db = table->catalog->db;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (size_t i = 0; i < table->column_count; i++)
    sqlite3_str_appendf(text, "%s\"%w\" %s", i ? "," : "", table->def->columns[i].name,
                        tsp_vtab_type_name(table->def->columns[i].type));
  if (table->hidden_column) sqlite3_str_appendf(text, ",%s HIDDEN", table->hidden_column);
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  int result = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return result == SQLITE_OK ? sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS) : result;
}

int tsp_vtab_connect(const tsp_vtab *prototype, sqlite3_vtab **out) {
  int result = declare(prototype);
  if (result != SQLITE_OK) return result;
  tsp_memory *memory = tsp_memory_new();
  tsp_vtab *table = memory ? tsp_try_alloc(memory, prototype->table_size) : NULL;
  if (!table) {
    tsp_memory_free(memory);
    return SQLITE_NOMEM;
  }
  *table = *prototype;
  table->memory = memory;
  *out = &table->base;
  return SQLITE_OK;
}

int tsp_vtab_disconnect(sqlite3_vtab *table) {
  tsp_memory_free(((tsp_vtab *)table)->memory);
  return SQLITE_OK;
}

int tsp_vtab_rename(sqlite3_vtab *table, const char *name) {
  table->zErrMsg = sqlite3_mprintf("a built-in table cannot be renamed: make %s a view", name);
  return SQLITE_ERROR;
}

int tsp_vtab_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
  tsp_vtab *self = (tsp_vtab *)table;
  tsp_cursor *cursor = self->spare ? self->spare : tsp_try_alloc(self->memory, self->cursor_size);
  if (!cursor) return SQLITE_NOMEM;
  if (self->spare) self->spare = cursor->next_spare;
  *out = &cursor->base;
  return SQLITE_OK;
}

int tsp_vtab_close(sqlite3_vtab_cursor *cursor) {
  tsp_vtab *table = (tsp_vtab *)cursor->pVtab;
  ((tsp_cursor *)cursor)->next_spare = table->spare;
  table->spare = (tsp_cursor *)cursor;
  return SQLITE_OK;
}

static const struct operator_info {
  unsigned char op;
  char test;
  tsp_reach reach;
} operators[] = {
    {SQLITE_INDEX_CONSTRAINT_EQ, TEST_COMPARISON + TSP_EQ, TSP_REACH_VALUE},
    {SQLITE_INDEX_CONSTRAINT_IS, TEST_COMPARISON + TSP_IS, TSP_REACH_VALUE},
    {SQLITE_INDEX_CONSTRAINT_LT, TEST_COMPARISON + TSP_LT, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_LE, TEST_COMPARISON + TSP_LE, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_GT, TEST_COMPARISON + TSP_GT, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_GE, TEST_COMPARISON + TSP_GE, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_GLOB, TEST_COMPARISON + TSP_GLOB, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_NE, TEST_COMPARISON + TSP_NE, TSP_REACH_MOST},
    {SQLITE_INDEX_CONSTRAINT_ISNOT, TEST_COMPARISON + TSP_IS_NOT, TSP_REACH_MOST},
    {SQLITE_INDEX_CONSTRAINT_ISNULL, TEST_NULL, TSP_REACH_RANGE},
    {SQLITE_INDEX_CONSTRAINT_ISNOTNULL, TEST_NOT_NULL, TSP_REACH_MOST},
};

static const struct operator_info *find_operator(unsigned char op) {
  for (size_t i = 0; i < TSP_COUNT_OF(operators); i++)
    if (operators[i].op == op) return &operators[i];
  return NULL;
}

typedef enum fidelity { CANNOT_APPLY, NEEDS_RECHECK, EXACT } fidelity;

/* Whether a number is compared with a string column as text or as a number depends on the affinity
 * of its expression, which SQLite does not tell. So only a text constant is certain. Equality with
 * anything else is still worth an index, and SQLite checks the rows that come of it. */
static fidelity judge_string_constraint(sqlite3_index_info *info, int i, tsp_reach reach) {
  sqlite3_value *constant = NULL;
  sqlite3_vtab_rhs_value(info, i, &constant);
  if (!constant) return reach == TSP_REACH_VALUE ? NEEDS_RECHECK : CANNOT_APPLY;
  if (sqlite3_value_type(constant) != SQLITE_TEXT) return CANNOT_APPLY;
  return sqlite3_value_bytes(constant) <= TSP_MAX_PATTERN_BYTES ? EXACT : CANNOT_APPLY;
}

static fidelity judge(sqlite3_index_info *info, int i, const struct operator_info *op,
                      tsp_type type) {
  if (op->test == TEST_NULL || op->test == TEST_NOT_NULL) return EXACT;
  if (type != TSP_STRING) return op->op == SQLITE_INDEX_CONSTRAINT_GLOB ? CANNOT_APPLY : EXACT;
  if (sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0) return CANNOT_APPLY;
  return judge_string_constraint(info, i, op->reach);
}

tsp_reach tsp_vtab_take(const tsp_vtab *table, sqlite3_index_info *info, int i, size_t column) {
  const struct operator_info *op = find_operator(info->aConstraint[i].op);
  if (!op || !info->aConstraint[i].usable) return TSP_REACH_DECLINED;
  fidelity verdict = judge(info, i, op, table->def->columns[column].type);
  if (verdict == CANNOT_APPLY) return TSP_REACH_DECLINED;

  bool is_list = sqlite3_vtab_in(info, i, -1);
  char *plan = sqlite3_mprintf("%s%d%c", info->idxStr, (int)column, is_list ? TEST_LIST : op->test);
  if (!plan) return TSP_REACH_DECLINED;
  sqlite3_free(info->idxStr);
  info->idxStr = plan;
  info->needToFreeIdxStr = true;

  int taken = 0;
  for (int other = 0; other < info->nConstraint; other++)
    taken += info->aConstraintUsage[other].argvIndex > 0;
  info->aConstraintUsage[i].argvIndex = taken + 1;
  info->aConstraintUsage[i].omit = verdict == EXACT;
  if (is_list) sqlite3_vtab_in(info, i, 1);
  return is_list ? TSP_REACH_LIST : op->reach;
}

/* Whether the value is one that only SQLite's recheck can compare with the column. */
static bool is_undecidable(const tsp_predicate *predicate, sqlite3_value *value) {
  if (predicate->type != TSP_STRING) return false;
  int type = sqlite3_value_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static const tsp_value null_value = {.type = TSP_VALUE_NULL};

static void set_list(tsp_predicate *predicate, sqlite3_value *list) {
  tsp_predicate_begin_list(predicate);
  sqlite3_value *value = NULL;
  int result = sqlite3_vtab_in_first(list, &value);
  for (; result == SQLITE_OK && value; result = sqlite3_vtab_in_next(list, &value)) {
    if (is_undecidable(predicate, value)) {
      tsp_predicate_compare(predicate, TSP_IS_NOT, null_value);
      return;
    }
    tsp_predicate_add(predicate, tsp_sqlite_operand(value, predicate->type));
  }
  if (result == SQLITE_NOMEM) tsp_out_of_memory();
  tsp_predicate_end_list(predicate);
}

static void set_predicate(tsp_predicate *predicate, char test, sqlite3_value *value) {
  if (test == TEST_LIST)
    set_list(predicate, value);
  else if (test == TEST_NULL)
    tsp_predicate_compare(predicate, TSP_IS, null_value);
  else if (test == TEST_NOT_NULL || is_undecidable(predicate, value))
    tsp_predicate_compare(predicate, TSP_IS_NOT, null_value);
  else
    tsp_predicate_compare(predicate, (tsp_comparison)(test - TEST_COMPARISON),
                          tsp_sqlite_operand(value, predicate->type));
}

typedef struct filter_call {
  tsp_cursor *cursor;
  const char *plan;
  sqlite3_value **arguments;
  int (*start)(tsp_cursor *cursor);
  int result;
} filter_call;

static tsp_status run_filter(void *context, tsp_error *err) {
  (void)err;
  filter_call *call = context;
  tsp_cursor *cursor = call->cursor;
  const tsp_vtab *table = (const tsp_vtab *)cursor->base.pVtab;
  cursor->term_count = 0;
  for (const char *at = call->plan; at && *at; at++) {
    size_t column = 0;
    while (*at <= '9') column = column * 10 + (size_t)(*at++ - '0');
    size_t term = cursor->term_count++;
    tsp_predicate *predicate = &TSP_REACH(table->memory, &cursor->terms, term)->predicate;
    predicate->memory = table->memory;
    predicate->column = column;
    predicate->type = table->def->columns[column].type;
    predicate->strings = table->strings;
    set_predicate(predicate, *at, call->arguments[term]);
  }
  call->result = call->start(cursor);
  return TSP_OK;
}

int tsp_cursor_filter(tsp_cursor *cursor, const char *plan, sqlite3_value **arguments,
                      int (*start)(tsp_cursor *cursor)) {
  filter_call call = {cursor, plan, arguments, start, SQLITE_OK};
  tsp_error err;
  return tsp_guard(run_filter, &call, &err) == TSP_OK ? call.result : SQLITE_NOMEM;
}
