/* cursor.c: see cursor.h. `idxNum` is 0, or counts from 1 the column to look a key up in, or from
 * -1 the column to order by. */
#include "core/sql/operators/cursor.h"

#include "core/sql/values.h"

/* Sizes are not known until the work is done. These put a whole scan outermost in a join. */
enum { ASSUMED_ROWS = 1000000, ASSUMED_ROWS_PER_KEY = 20 };

int tsp_rowset_cursor_next(sqlite3_vtab_cursor *cursor) {
  tsp_row_chain *chain = &((tsp_rowset_cursor *)cursor)->chain;
  chain->first = chain->next ? chain->next[chain->first] : chain->first + 1;
  return SQLITE_OK;
}

int tsp_rowset_cursor_eof(sqlite3_vtab_cursor *cursor) {
  const tsp_rowset_cursor *self = (const tsp_rowset_cursor *)cursor;
  return !self->rows || self->chain.first >= self->rows->count;
}

int tsp_rowset_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column) {
  const tsp_rowset_cursor *self = (const tsp_rowset_cursor *)cursor;
  tsp_rowset_result(self->rows, (size_t)column, self->chain.first, context);
  return SQLITE_OK;
}

int tsp_rowset_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *out) {
  *out = ((const tsp_rowset_cursor *)cursor)->chain.first;
  return SQLITE_OK;
}

int tsp_operator_declare(sqlite3 *db, sqlite3_str *text) {
  char *sql = sqlite3_str_finish(text);
  int result = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return result;
}

static bool is_usable_equality(const struct sqlite3_index_constraint *constraint) {
  return constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
}

bool tsp_operator_take_argument(sqlite3_index_info *info, int column, int argument) {
  for (int i = 0; i < info->nConstraint; i++) {
    if (info->aConstraint[i].iColumn != column || !is_usable_equality(&info->aConstraint[i]))
      continue;
    info->aConstraintUsage[i].argvIndex = argument;
    info->aConstraintUsage[i].omit = true;
    return true;
  }
  return false;
}

static bool is_join_key(sqlite3_index_info *info, int i) {
  if (!is_usable_equality(&info->aConstraint[i])) return false;
  sqlite3_value *constant = NULL;
  sqlite3_vtab_rhs_value(info, i, &constant);
  return !constant && !sqlite3_vtab_in(info, i, -1) &&
         sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0;
}

void tsp_rowset_plan_lookup(sqlite3_index_info *info, int column_count, int argument) {
  for (int i = 0; i < info->nConstraint && !info->idxNum; i++) {
    int column = info->aConstraint[i].iColumn;
    if (column < 0 || column >= column_count || !is_join_key(info, i)) continue;
    info->aConstraintUsage[i].argvIndex = argument;
    info->idxNum = column + 1;
  }
  info->estimatedRows = info->idxNum ? ASSUMED_ROWS_PER_KEY : ASSUMED_ROWS;
  info->estimatedCost = (double)info->estimatedRows;
  if (info->idxNum || info->orderByConsumed || info->nOrderBy != 1) return;
  int column = info->aOrderBy->iColumn;
  /* DISTINCT is left to SQLite, so that values come in the order in which they first appear. */
  if (info->aOrderBy->desc || column < 0 || column >= column_count ||
      sqlite3_vtab_distinct(info) > 1)
    return;
  info->idxNum = -1 - column;
  info->orderByConsumed = true;
}

typedef struct search {
  tsp_rowset_cursor *cursor;
  int plan;
  sqlite3_value **key;
} search;

static tsp_status find_rows(void *context, tsp_error *err) {
  (void)err;
  const search *wanted = context;
  tsp_rowset *rows = wanted->cursor->rows;
  wanted->cursor->chain = wanted->plan < 0 ? tsp_rowset_order(rows, (size_t)(-1 - wanted->plan))
                                           : tsp_rowset_find(rows, (size_t)wanted->plan - 1,
                                                             tsp_sqlite_value(*wanted->key));
  return TSP_OK;
}

int tsp_rowset_cursor_start(tsp_rowset_cursor *cursor, tsp_rowset *rows, int plan,
                            sqlite3_value **key) {
  cursor->rows = rows;
  cursor->chain = (tsp_row_chain){0, NULL};
  if (!plan || !rows) return SQLITE_OK;
  search wanted = {cursor, plan, key};
  return tsp_operator_run(find_rows, &wanted, &cursor->base.pVtab->zErrMsg);
}

int tsp_operator_run(tsp_status (*work)(void *context, tsp_error *err), void *context,
                     char **message) {
  tsp_error err;
  switch (tsp_guard(work, context, &err)) {
    case TSP_OK: return SQLITE_OK;
    case TSP_NO_MEMORY: return SQLITE_NOMEM;
    case TSP_CANCELLED: return SQLITE_INTERRUPT;
    default:
      sqlite3_free(*message);
      *message = sqlite3_mprintf("%s", err.message);
      return SQLITE_ERROR;
  }
}
