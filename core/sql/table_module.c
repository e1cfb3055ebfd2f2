/* table_module.c: the virtual table over a columnar table. A cursor steps through the batches of a
 * scan (scan.h), and the planner is told what each kind of scan costs. */
#include "core/sql/dialect.h"
#include "core/sql/scan/order.h"
#include "core/sql/values.h"
#include "core/sql/vtab.h"
#include "core/store/index.h"

/* `idxNum` has two flags, and then the terms of a sort, first term lowest. A term is its column's
 * number plus one, above a bit for DESC. */
enum { PLAN_BACKWARD = 1, PLAN_ONE_ID = 2, FLAG_BITS = 2, TERM_BITS = 7, MAX_SORT_TERMS = 4 };

/* Fewer rows than this are left to SQLite's sorter, which costs less to start. */
enum { FEWEST_SORTED_ROWS = 512 };

/* Costs, where handing SQLite one row costs 1. */
#define COST_TESTED_ROW 0.05
#define COST_LISTED_ROW 0.5
#define COST_SORTED_ROW 0.5
#define COST_ID_LOOKUP 1.0
#define COST_LOOKUP 4.0

typedef struct table {
  tsp_vtab base;
  tsp_table *rows;
  tsp_holding *holding; /* NULL for a built-in table. */
  int old_type_column;  /* Its number, if there is one. See dialect.h. */
} table;

typedef struct cursor {
  tsp_cursor base;
  const tsp_row *at, *end; /* In the scan's batch or in `sorted`. They meet only at the end. */
  const tsp_column *columns;
  const tsp_pool *strings;
  unsigned plan; /* `idxNum` */
  TSP_ARRAY(tsp_row) sorted;
  tsp_scan scan;
} cursor;

static const char *hidden_column_of(const tsp_relation *relation) {
  if (relation->is_made) return "_auto_id INTEGER";
  bool has_type = tsp_relation_has_old_type(relation);
  if (tsp_relation_width(relation) == relation->column_count)
    return has_type ? TSP_OLD_TYPE_COLUMN " TEXT" : NULL;
  return has_type ? TSP_INPUT_COLUMN " INTEGER HIDDEN, " TSP_OLD_TYPE_COLUMN " TEXT"
                  : TSP_INPUT_COLUMN " INTEGER";
}

int tsp_table_connect(tsp_catalog *catalog, const tsp_relation *relation, sqlite3_vtab **out) {
  tsp_vtab prototype = {.catalog = catalog,
                        .def = relation->table->def,
                        .column_count = relation->column_count,
                        .hidden_column = hidden_column_of(relation),
                        .strings = relation->table->strings,
                        .table_size = sizeof(table),
                        .cursor_size = sizeof(cursor)};
  int result = tsp_vtab_connect(&prototype, out);
  if (result != SQLITE_OK) return result;
  table *self = (table *)*out;
  self->rows = relation->table;
  self->old_type_column = (int)tsp_relation_width(relation);
  return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db;
  const tsp_relation *built_in = argc == 3 ? tsp_catalog_find(catalog, argv[2]) : NULL;
  if (built_in) return tsp_table_connect(catalog, built_in, out);
  tsp_holding *holding = tsp_catalog_find_holding(catalog, argc, argv, error);
  int result = holding ? tsp_table_connect(catalog, holding->object, out) : SQLITE_ERROR;
  if (result == SQLITE_OK) ((table *)*out)->holding = holding;
  return result;
}

static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  if (argc > 3 && !tsp_catalog_may_create(catalog, argc, argv, error)) return SQLITE_ERROR;
  return connect_table(db, catalog, argc, argv, out, error);
}

static int destroy_table(sqlite3_vtab *vtab) {
  table *self = (table *)vtab;
  if (self->holding) tsp_catalog_doubt(self->base.catalog, self->holding);
  return tsp_vtab_disconnect(vtab);
}

static int rename_table(sqlite3_vtab *vtab, const char *name) {
  return ((table *)vtab)->holding ? SQLITE_OK : tsp_vtab_rename(vtab, name);
}

/* Whether only SQLite can test and sort a column. -1 is the rowid. */
static bool is_opaque(const table *self, int column) {
  return column == self->old_type_column ||
         (column >= 0 && tsp_type_is_opaque(self->rows->columns[column].type));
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

/* The terms of a sort that gives the wanted order, or 0 if SQLite is to see to it. DISTINCT is left
 * to it, so that values come in the order in which they first appear. */
static unsigned plan_sort(sqlite3_index_info *info) {
  if (info->nOrderBy > MAX_SORT_TERMS || sqlite3_vtab_distinct(info) > 1) return 0;
  unsigned terms = 0;
  for (int i = info->nOrderBy; i-- > 0;) {
    unsigned term = (unsigned)(info->aOrderBy[i].iColumn + 1) << 1 | (info->aOrderBy[i].desc != 0);
    if (term < 2 || term >> TERM_BITS) return 0;
    terms = terms << TERM_BITS | term;
  }
  return terms;
}

static void plan_order(const table *self, sqlite3_index_info *info) {
  for (int i = 0; i < info->nOrderBy; i++)
    if (is_opaque(self, info->aOrderBy[i].iColumn)) return;
  if (has_order(self, info)) {
    info->orderByConsumed = true;
    if (info->aOrderBy[0].desc) info->idxNum |= PLAN_BACKWARD;
    return;
  }
  unsigned terms = info->estimatedRows >= FEWEST_SORTED_ROWS ? plan_sort(info) : 0;
  if (!terms) return;
  info->orderByConsumed = true;
  info->idxNum |= (int)(terms << FLAG_BITS);
  info->estimatedCost += (double)info->estimatedRows * COST_SORTED_ROW;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const table *self = (const table *)vtab;
  double total = fmax(1, self->rows->row_count);
  estimate guess = {.rows = total, .in_range = total, .listed = INFINITY};
  int taken = 0;
  for (int i = 0; i < info->nConstraint; i++) {
    int number = info->aConstraint[i].iColumn;
    if (is_opaque(self, number) || (number < 0 && !is_id(self, 0))) continue;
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
  plan_order(self, info);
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

/* Runs the whole scan, and makes its sorted rows the one batch. */
static int sort_rows(cursor *self, const table *owner) {
  tsp_memory *memory = owner->base.memory;
  self->sorted.count = 0;
  TSP_RESERVE(memory, &self->sorted, self->scan.end - self->scan.first);
  while (!tsp_scan_done(&self->scan)) {
    if (next_batch(self) != SQLITE_OK) return SQLITE_INTERRUPT;
    while (self->at < self->end) self->sorted.items[self->sorted.count++] = *self->at++;
  }
  tsp_order_term terms[MAX_SORT_TERMS];
  size_t count = 0;
  for (unsigned bits = self->plan >> FLAG_BITS; bits; bits >>= TERM_BITS)
    terms[count++] = (tsp_order_term){bits % (1U << TERM_BITS) / 2 - 1, bits & 1};
  tsp_order_rows(owner->rows, terms, count, self->sorted.items, self->sorted.count, memory);
  self->at = self->sorted.items;
  self->end = self->at + self->sorted.count;
  return SQLITE_OK;
}

static int start_scan(tsp_cursor *base) {
  cursor *self = (cursor *)base;
  const table *owner = (const table *)base->base.pVtab;
  self->scan.memory = owner->base.memory;
  tsp_scan_start(&self->scan, owner->rows, base->terms.items, base->term_count,
                 self->plan & PLAN_BACKWARD);
  bool sorts = self->plan >> FLAG_BITS && !tsp_scan_done(&self->scan);
  return sorts ? sort_rows(self, owner) : next_batch(self);
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  tsp_release(((tsp_vtab *)base->pVtab)->memory, self->sorted.items);
  memset(&self->sorted, 0, sizeof self->sorted);
  return tsp_vtab_close(base);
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
  self->plan = (unsigned)flags;
  return tsp_cursor_filter(&self->base, plan, argv, start_scan);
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
  const table *owner = (const table *)base->pVtab;
  if (TSP_UNLIKELY(number == owner->old_type_column)) {
    sqlite3_result_text(context, owner->base.def->name, -1, SQLITE_STATIC);
    return SQLITE_OK;
  }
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
    .xDestroy = destroy_table,
    .xOpen = tsp_vtab_open,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = eof,
    .xColumn = column,
    .xRowid = rowid,
    .xRename = rename_table,
};
