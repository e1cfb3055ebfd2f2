/* mipmap_module.c: the virtual tables __intrinsic_slice_mipmap and __intrinsic_counter_mipmap.
 *
 * The input is read when the table is created. A rollback makes SQLite connect to its tables anew,
 * and the input is then read again on first use. A cursor computes each row as it comes to it. */
#include "core/sql/connection.h"
#include "core/sql/operators/cursor.h"
#include "core/sql/operators/mipmap_input.h"
#include "core/sql/operators/operators.h"

#define SLICE_MODULE "__intrinsic_slice_mipmap"
#define COUNTER_MODULE "__intrinsic_counter_mipmap"

/* SQLite's arguments to xConnect come before the user's. */
enum { ARGUMENT_MODULE = 0, ARGUMENT_INPUT = 3 };

enum { WINDOW_START, WINDOW_END, WINDOW_STEP, WINDOW_COLUMNS };
enum {
  SLICE_TS = WINDOW_COLUMNS,
  SLICE_ID,
  SLICE_COUNT,
  SLICE_DUR,
  SLICE_DEPTH,
  SLICE_TOTAL,
  SLICE_PARTITION
};
enum {
  COUNTER_MIN = WINDOW_COLUMNS,
  COUNTER_MAX,
  COUNTER_LAST_TS,
  COUNTER_LAST,
  COUNTER_PARTITION
};

enum { ASSUMED_ROWS_PER_PARTITION = 1000, ASSUMED_PARTITIONS = 10000 };

typedef struct table {
  sqlite3_vtab base;
  tsp_memory *memory;
  tsp_mipmap_definition definition;
  tsp_mipmap mipmap; /* In a scope of its own, which is NULL until the input has been read. */
  const tsp_column *ids;
} table;

typedef struct cursor {
  sqlite3_vtab_cursor base;
  tsp_mipmap_walk walk;
} cursor;

typedef struct connection {
  table *table;
  const char *const *arguments;
  int count;
} connection;

static tsp_status define(void *context, tsp_error *err) {
  const connection *job = context;
  tsp_mipmap_definition *definition = &job->table->definition;
  TSP_TRY(tsp_mipmap_parse(definition, job->arguments, job->count, job->table->memory, err));
  sqlite3 *db = definition->catalog->db;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendf(text,
                      "CREATE TABLE x(in_window_start BIGINT HIDDEN, in_window_end BIGINT HIDDEN, "
                      "in_window_step BIGINT HIDDEN, %s",
                      definition->is_counter
                          ? "min_value DOUBLE, max_value DOUBLE, last_ts BIGINT, last_value DOUBLE"
                          : "ts BIGINT, id BIGINT, count INTEGER, dur BIGINT, depth INTEGER");
  if (definition->partition)
    sqlite3_str_appendf(text, ", %s\"%w\" BIGINT",
                        definition->is_counter ? "" : "total_dur BIGINT, ", definition->partition);
  sqlite3_str_appendall(text, ")");
  return tsp_connection_check(db, tsp_operator_declare(db, text), err);
}

static int disconnect_table(sqlite3_vtab *vtab) {
  tsp_memory_free(((table *)vtab)->mipmap.memory);
  tsp_memory_free(((table *)vtab)->memory);
  return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db;
  tsp_memory *memory = tsp_memory_new();
  table *self = memory ? tsp_try_alloc(memory, sizeof *self) : NULL;
  int result = SQLITE_NOMEM;
  if (self) {
    bool is_counter = sqlite3_stricmp(argv[ARGUMENT_MODULE], COUNTER_MODULE) == 0;
    self->memory = memory;
    self->definition = (tsp_mipmap_definition){catalog, is_counter ? COUNTER_MODULE : SLICE_MODULE,
                                               .is_counter = is_counter};
    connection job = {self, argv + ARGUMENT_INPUT, argc - ARGUMENT_INPUT};
    result = tsp_operator_run(define, &job, error);
  }
  if (result == SQLITE_OK)
    *out = &self->base;
  else
    tsp_memory_free(memory);
  return result;
}

typedef struct reading {
  table *table;
  tsp_mipmap mipmap;
} reading;

static tsp_status read_rows(void *context, tsp_error *err) {
  reading *job = context;
  if (!job->mipmap.memory) return tsp_fail_no_memory(err);
  return tsp_mipmap_read(&job->table->definition, &job->mipmap, &job->table->ids, err);
}

static int read_input(table *self, char **error) {
  reading job = {self, {.memory = tsp_memory_new()}};
  int result = tsp_operator_run(read_rows, &job, error);
  if (result == SQLITE_OK)
    self->mipmap = job.mipmap;
  else
    tsp_memory_free(job.mipmap.memory);
  return result;
}

static int create_table(sqlite3 *db, void *catalog, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **error) {
  int result = connect_table(db, catalog, argc, argv, out, error);
  if (result != SQLITE_OK) return result;
  result = read_input((table *)*out, error);
  if (result != SQLITE_OK) disconnect_table(*out);
  return result;
}

static int partition_column(const table *self) {
  return self->definition.is_counter ? (int)COUNTER_PARTITION : (int)SLICE_PARTITION;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const table *self = (const table *)vtab;
  for (int column = 0; column < WINDOW_COLUMNS; column++)
    if (!tsp_operator_take_argument(info, column, column + 1))
      return tsp_operator_plan_without_argument(info, column + 1);
  bool has_key = tsp_operator_take_argument(info, partition_column(self), WINDOW_COLUMNS + 1);
  bool is_one = has_key || !self->definition.partition;
  info->estimatedRows = (int64_t)ASSUMED_ROWS_PER_PARTITION * (is_one ? 1 : ASSUMED_PARTITIONS);
  info->estimatedCost = (double)info->estimatedRows;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  (void)vtab;
  cursor *self = sqlite3_malloc(sizeof *self);
  if (!self) return SQLITE_NOMEM;
  *self = (cursor){.walk.lane = 0};
  *out = &self->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  sqlite3_free(base);
  return SQLITE_OK;
}

static tsp_status advance(void *walk, tsp_error *err) {
  (void)err;
  return tsp_mipmap_next(walk);
}

static int next(sqlite3_vtab_cursor *base) {
  return tsp_operator_run(advance, &((cursor *)base)->walk, &base->pVtab->zErrMsg);
}

/* False if the value equals no integer. */
static bool read_key(sqlite3_value *value, int64_t *out) {
  int type = sqlite3_value_numeric_type(value);
  *out = sqlite3_value_int64(value);
  return type == SQLITE_INTEGER ||
         (type == SQLITE_FLOAT && sqlite3_value_double(value) == (double)*out);
}

static int refuse(table *self, const char *reason) {
  sqlite3_free(self->base.zErrMsg);
  self->base.zErrMsg = sqlite3_mprintf("%s: %s", self->definition.module, reason);
  return SQLITE_ERROR;
}

static int filter(sqlite3_vtab_cursor *base, int plan, const char *text, int argc,
                  sqlite3_value **argv) {
  (void)plan, (void)text;
  table *owner = (table *)base->pVtab;
  cursor *self = (cursor *)base;
  self->walk = (tsp_mipmap_walk){.lane = 0};
  if (argc < WINDOW_COLUMNS) return refuse(owner, "expected the arguments (start, end, step)");
  for (int i = 0; i < argc; i++)
    if (sqlite3_value_type(argv[i]) == SQLITE_NULL) return SQLITE_OK;
  tsp_mipmap_window window = {sqlite3_value_int64(argv[WINDOW_START]),
                              sqlite3_value_int64(argv[WINDOW_END]),
                              sqlite3_value_int64(argv[WINDOW_STEP])};
  if (window.step <= 0) return refuse(owner, "the step must be positive");
  int64_t key = 0;
  bool has_key = argc > WINDOW_COLUMNS;
  if (has_key && !read_key(argv[WINDOW_COLUMNS], &key)) return SQLITE_OK;
  int result = owner->mipmap.memory ? SQLITE_OK : read_input(owner, &owner->base.zErrMsg);
  if (result != SQLITE_OK) return result;
  self->walk = tsp_mipmap_start(&owner->mipmap, window, has_key ? &key : NULL);
  return next(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
  const tsp_mipmap_walk *walk = &((const cursor *)base)->walk;
  return walk->lane == walk->lane_end;
}

static tsp_cell slice_cell(const table *owner, const tsp_mipmap_walk *walk, int column) {
  const tsp_mipmap *mipmap = &owner->mipmap;
  tsp_row row = walk->summary.highest_row;
  switch (column) {
    case SLICE_TS: return tsp_column_get(mipmap->ts, row);
    case SLICE_ID: return owner->ids ? tsp_column_get(owner->ids, row) : row;
    case SLICE_COUNT: return (tsp_cell)walk->count;
    case SLICE_DUR: return walk->summary.highest == INT64_MAX ? -1 : walk->summary.highest;
    case SLICE_DEPTH: return mipmap->lanes.items[walk->lane].depth;
    default: return walk->summary.total;
  }
}

static tsp_cell counter_cell(const tsp_mipmap_walk *walk, int column) {
  switch (column) {
    case COUNTER_MIN: return walk->summary.lowest;
    case COUNTER_MAX: return walk->summary.highest;
    case COUNTER_LAST_TS: return tsp_column_get(walk->mipmap->ts, walk->last_row);
    default: return tsp_column_get(walk->mipmap->values, walk->last_row);
  }
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const table *owner = (const table *)base->pVtab;
  const tsp_mipmap_walk *walk = &((const cursor *)base)->walk;
  tsp_cell cell = TSP_NULL;
  bool is_real = false;
  if (column < WINDOW_COLUMNS) {
    cell = (const int64_t[]){walk->window.start, walk->window.end, walk->window.step}[column];
  } else if (column == partition_column(owner)) {
    cell = owner->mipmap.lanes.items[walk->lane].partition;
  } else if (owner->definition.is_counter) {
    cell = counter_cell(walk, column);
    is_real = column != COUNTER_LAST_TS;
  } else {
    cell = slice_cell(owner, walk, column);
  }
  if (is_real)
    sqlite3_result_double(context, tsp_cell_real(cell));
  else if (cell != TSP_NULL)
    sqlite3_result_int64(context, cell);
  return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  const tsp_mipmap_walk *walk = &((const cursor *)base)->walk;
  *out = (sqlite3_int64)(walk->lane << 32 | walk->next);
  return SQLITE_OK;
}

static const sqlite3_module module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_rowid,
};

int tsp_mipmaps_register(tsp_catalog *catalog) {
  int result = sqlite3_create_module(catalog->db, SLICE_MODULE, &module, catalog);
  if (result != SQLITE_OK) return result;
  return sqlite3_create_module(catalog->db, COUNTER_MODULE, &module, catalog);
}
