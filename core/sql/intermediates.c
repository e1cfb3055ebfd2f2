/* One table function serves them all, since adding or dropping a virtual table would make SQLite
 * prepare all of the session's statements again. It only scans: SQLite indexes a subquery of it. */
#include "core/sql/intermediates.h"

#include "core/sql/values.h"

typedef struct entry {
  tsp_relation relation;
  tsp_catalog *catalog;
} entry;

static void forget(void *context) {
  const entry *gone = context;
  tsp_catalog *catalog = gone->catalog;
  catalog->intermediates.items[gone->relation.number] = NULL;
  while (catalog->intermediates.count &&
         !catalog->intermediates.items[catalog->intermediates.count - 1])
    catalog->intermediates.count--;
}

size_t tsp_intermediate_add(tsp_catalog *catalog, tsp_table *table, tsp_memory *memory) {
  entry *added = TSP_NEW(memory, entry);
  *added = (entry){
      {TSP_INTERMEDIATE, table, table->def->column_count - 1, true, catalog->intermediates.count},
      catalog};
  *TSP_PUSH(catalog->memory, &catalog->intermediates) = &added->relation;
  tsp_memory_defer(memory, forget, added);
  return added->relation.number;
}

const tsp_relation *tsp_intermediate_find(const tsp_catalog *catalog, int64_t number) {
  return (uint64_t)number < catalog->intermediates.count ? catalog->intermediates.items[number]
                                                         : NULL;
}

typedef struct function {
  sqlite3_vtab base;
  tsp_catalog *catalog;
} function;

typedef struct cursor {
  sqlite3_vtab_cursor base;
  const tsp_relation *relation;
  tsp_row row;
} cursor;

static int connect_function(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                            sqlite3_vtab **out, char **error) {
  (void)argc, (void)argv, (void)error;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (int i = 0; i < TSP_MOST_INTERMEDIATE_COLUMNS; i++) sqlite3_str_appendf(text, "c%d,", i);
  sqlite3_str_appendall(text, "\"number$\" HIDDEN)");
  char *sql = sqlite3_str_finish(text);
  int result = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  function *self = result == SQLITE_OK ? sqlite3_malloc(sizeof *self) : NULL;
  if (!self) return result == SQLITE_OK ? SQLITE_NOMEM : result;
  *self = (function){.catalog = catalog};
  *out = &self->base;
  return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table;
  for (int i = 0; i < info->nConstraint; i++) {
    if (info->aConstraint[i].iColumn != TSP_MOST_INTERMEDIATE_COLUMNS ||
        !info->aConstraint[i].usable)
      continue;
    info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
    info->estimatedCost = (double)(info->estimatedRows = TSP_BLOCK_ROWS);
    return SQLITE_OK;
  }
  return SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
  (void)table;
  cursor *self = sqlite3_malloc(sizeof *self);
  if (!self) return SQLITE_NOMEM;
  *self = (cursor){.relation = NULL};
  *out = &self->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  sqlite3_free(base);
  return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int argc,
                  sqlite3_value **argv) {
  (void)flags, (void)plan, (void)argc;
  cursor *self = (cursor *)base;
  self->relation =
      tsp_intermediate_find(((function *)base->pVtab)->catalog, sqlite3_value_int64(argv[0]));
  self->row = 0;
  return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base) {
  ((cursor *)base)->row++;
  return SQLITE_OK;
}

static int eof(sqlite3_vtab_cursor *base) {
  const cursor *self = (const cursor *)base;
  return !self->relation || self->row >= self->relation->table->row_count;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
  const cursor *self = (const cursor *)base;
  const tsp_table *table = self->relation->table;
  if ((size_t)number < self->relation->column_count)
    tsp_sqlite_result_cell(context, tsp_column_get(&table->columns[number], self->row),
                           table->columns[number].type, table->strings);
  return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = ((const cursor *)base)->row;
  return SQLITE_OK;
}

int tsp_intermediates_register(tsp_catalog *catalog) {
  static const sqlite3_module module = {
      .xConnect = connect_function,
      .xBestIndex = best_index,
      .xDisconnect = disconnect,
      .xOpen = open_cursor,
      .xClose = close_cursor,
      .xFilter = filter,
      .xNext = next,
      .xEof = eof,
      .xColumn = column,
      .xRowid = rowid,
  };
  return sqlite3_create_module(catalog->db, TSP_INTERMEDIATE, &module, catalog);
}
