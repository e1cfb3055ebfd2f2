/* table_module.c: the virtual table over a columnar table. A cursor steps through the batches of a
 * scan (scan.h), and the planner is told what each kind of scan costs. */
#include "core/sql/values.h"
#include "core/sql/vtab.h"
#include "core/store/index.h"

/* The bits of `idxNum`. */
enum { PLAN_BACKWARD = 1, PLAN_ONE_ID = 2 };

/* Costs, where handing SQLite one row costs 1. */
#define COST_TESTED_ROW 0.05
#define COST_LISTED_ROW 0.5
#define COST_ID_LOOKUP 1.0
#define COST_LOOKUP 4.0

typedef struct table {
  tsp_vtab base;
  tsp_table *rows;
} table;

typedef struct cursor {
  tsp_cursor base;
  const tsp_row *at, *end; /* In the scan's batch. They meet only when the rows are over. */
  const tsp_column *columns;
  const tsp_pool *strings;
  bool backward;
  tsp_scan scan;
} cursor;

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db, (void)argc;
  const tsp_relation *relation = tsp_catalog_find(catalog, argv[2]);
  if (!relation) {
    *error = sqlite3_mprintf("%s is not a table of the trace", argv[2]);
    return SQLITE_ERROR;
  }
  tsp_vtab prototype = {.catalog = catalog,
                        .def = relation->table->def,
                        .column_count = relation->column_count,
                        .strings = relation->table->strings,
                        .table_size = sizeof(table),
                        .cursor_size = sizeof(cursor)};
  int result = tsp_vtab_connect(&prototype, out);
  if (result == SQLITE_OK) ((table *)*out)->rows = relation->table;
  return result;
}

/* A function apart from xConnect, or SQLite would also make a table of the module's own name. */
static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  return connect_table(db, catalog, argc, argv, out, error);
}

static bool is_id(const table *self, size_t column) {
  return self->base.def->columns[column].source == TSP_SOURCE_ROW;
}

typedef struct estimate {
  double rows;     /* That pass. */
  double in_range; /* That sorted columns leave to be visited. */
  double listed;   /* That the best index lists. */
  bool by_id;
} estimate;

static void apply_reach(const table *self, size_t column, tsp_reach reach, estimate *guess) {
  double total = fmax(1, self->rows->row_count);
  double share = reach == TSP_REACH_RANGE ? 0.25 : 0.9;
  if (reach == TSP_REACH_VALUE || reach == TSP_REACH_LIST) {
    double rows = is_id(self, column) ? 1 : tsp_index_rows_per_value(self->rows, column);
    share = fmin(1, rows * (reach == TSP_REACH_LIST ? TSP_LIST_VALUES : 1) / total);
    guess->listed = fmin(guess->listed, share * total);
    guess->by_id |= reach == TSP_REACH_VALUE && is_id(self, column);
  }
  if (self->rows->columns[column].sorted) guess->in_range *= share;
  guess->rows *= share;
}

/* Rows are in order of all their sorted columns at once. Reals are left out: -0.0 ties with 0.0. */
static bool has_order(const table *self, const sqlite3_index_info *info) {
  for (int i = 0; i < info->nOrderBy; i++) {
    int column = info->aOrderBy[i].iColumn;
    if (info->aOrderBy[i].desc != info->aOrderBy[0].desc) return false;
    if (column < 0 || is_id(self, (size_t)column)) return true;
    const tsp_column *cells = &self->rows->columns[column];
    if (!cells->sorted || cells->type != TSP_INTEGER) return false;
  }
  return info->nOrderBy > 0;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const table *self = (const table *)vtab;
  double total = fmax(1, self->rows->row_count);
  estimate guess = {.rows = total, .in_range = total, .listed = INFINITY};
  int taken = 0;
  for (int i = 0; i < info->nConstraint; i++) {
    int number = info->aConstraint[i].iColumn;
    if (number < 0 && !is_id(self, 0)) continue;
    size_t column = number < 0 ? 0 : (size_t)number; /* The rowid is the id. */
    tsp_reach reach = tsp_vtab_take(&self->base, info, i, column);
    if (reach == TSP_REACH_DECLINED) continue;
    apply_reach(self, column, reach, &guess);
    taken++;
  }

  guess.rows = fmax(1, guess.rows);
  double search = fmin(guess.in_range * COST_TESTED_ROW, guess.listed * COST_LISTED_ROW);
  info->estimatedRows = (sqlite3_int64)guess.rows;
  info->estimatedCost = guess.rows + (guess.by_id ? COST_ID_LOOKUP : COST_LOOKUP + search);
  if (guess.by_id) info->idxFlags |= SQLITE_INDEX_SCAN_UNIQUE;
  if (guess.by_id && taken == 1) info->idxNum |= PLAN_ONE_ID;
  info->orderByConsumed = has_order(self, info);
  if (info->orderByConsumed && info->aOrderBy[0].desc) info->idxNum |= PLAN_BACKWARD;
  return SQLITE_OK;
}

static int next_batch(cursor *self) {
  tsp_pulse *pulse = &((tsp_vtab *)self->base.base.pVtab)->catalog->pulse;
  size_t count = 0;
  while (count == 0 && !tsp_scan_done(&self->scan)) {
    if (!tsp_pulse_work(pulse, self->scan.batch_size)) return SQLITE_INTERRUPT;
    count = tsp_scan_next(&self->scan);
  }
  self->at = self->scan.rows;
  self->end = self->at + count;
  return SQLITE_OK;
}

static void start_scan(tsp_cursor *base) {
  cursor *self = (cursor *)base;
  const table *owner = (const table *)base->base.pVtab;
  self->scan.memory = owner->base.memory;
  tsp_scan_start(&self->scan, owner->rows, base->terms.items, base->term_count, self->backward);
}

static int filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)argc;
  cursor *self = (cursor *)base;
  const tsp_table *rows = ((const table *)base->pVtab)->rows;
  self->columns = rows->columns;
  self->strings = rows->strings;
  if ((flags & PLAN_ONE_ID) && sqlite3_value_type(argv[0]) == SQLITE_INTEGER) {
    uint64_t id = (uint64_t)sqlite3_value_int64(argv[0]); /* Most joins come this way. */
    self->scan.first = self->scan.end;
    self->scan.rows[0] = (tsp_row)id;
    self->at = self->scan.rows;
    self->end = self->at + (id < rows->row_count);
    return SQLITE_OK;
  }
  self->backward = flags & PLAN_BACKWARD;
  int result = tsp_cursor_filter(&self->base, plan, argv, start_scan);
  return result == SQLITE_OK ? next_batch(self) : result;
}

static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  return ++self->at < self->end || tsp_scan_done(&self->scan) ? SQLITE_OK : next_batch(self);
}

static int eof(sqlite3_vtab_cursor *base) {
  const cursor *self = (const cursor *)base;
  return self->at >= self->end;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  const cursor *self = (const cursor *)base;
  const tsp_column *cells = &self->columns[number];
  tsp_sqlite_result_cell(context, tsp_column_get(cells, *self->at), cells->type, self->strings);
  return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = *((const cursor *)base)->at;
  return SQLITE_OK;
}

const sqlite3_module tsp_table_module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = tsp_vtab_disconnect,
    .xDestroy = tsp_vtab_disconnect,
    .xOpen = tsp_vtab_open,
    .xClose = tsp_vtab_close,
    .xFilter = filter,
    .xNext = next,
    .xEof = eof,
    .xColumn = column,
    .xRowid = rowid,
    .xRename = tsp_vtab_rename,
};
