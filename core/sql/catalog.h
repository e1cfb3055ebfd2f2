/* catalog.h: the columnar tables of one session, and their place in its SQLite schema.
 *
 * Each is an ordinary entry of `sqlite_master`, a virtual table, so SQLite's own rules decide what
 * a name means. Threads: those of the session. */
#pragma once

#include <sqlite3.h>

#include "core/base/array.h"
#include "core/sql/pulse.h"
#include "core/store/trace.h"

#define TSP_TABLE_MODULE "tracespool"
#define TSP_FUNCTION_MODULE "table_function"

/* A name for a table, or for its leading columns. */
typedef struct tsp_relation {
  const char *name;
  tsp_table *table;
  size_t column_count;
  bool is_made;  /* By CREATE PERFETTO TABLE. Its table has `_auto_id` after these columns. */
  size_t number; /* No other relation of the session has had it. */
} tsp_relation;

/* Its columns, with the hidden one that follows them if it has all of its table's. */
static inline size_t tsp_relation_width(const tsp_relation *relation) {
  return relation->column_count +
         (relation->column_count + 1 == relation->table->def->column_count);
}

/* What a virtual table that the user has made stands for. It lasts until the schema has lost that
 * table for good, so a DROP can be rolled back. */
typedef struct tsp_holding {
  tsp_memory *memory; /* NULL once it has been freed. */
  void *object;
  size_t number;
  const char *module;
  char clause[48]; /* What follows the name in its CREATE VIRTUAL TABLE. */
  bool was_created, is_doubted;
  struct tsp_holding *next_doubted;
} tsp_holding;

typedef struct tsp_catalog {
  tsp_memory *memory;
  sqlite3 *db;
  tsp_trace *trace;
  bool no_direct;
  size_t threads;                          /* That a query may use. */
  const struct tsp_parameters *parameters; /* Of the request in hand, or NULL. */
  tsp_pulse pulse;
  TSP_ARRAY(tsp_relation) relations;             /* Those that every session starts with. */
  TSP_ARRAY(tsp_holding *) holdings;             /* Numbered on from the relations. */
  tsp_holding *doubted;                          /* Those that the schema may have lost. */
  TSP_ARRAY(const tsp_relation *) intermediates; /* See intermediates.h. */
  sqlite3_stmt *find_definition;
} tsp_catalog;

/* Puts the trace's tables into the schema. Needs `memory`, `db` and `trace`, and the catalog must
 * stay where it is until the connection has been closed. May unwind (see memory.h). */
tsp_status tsp_catalog_open(tsp_catalog *catalog, tsp_error *err);
void tsp_catalog_close(tsp_catalog *catalog); /* Before the connection is closed. */

/* Runs SQL of our own, which no tick can stop. Returns SQLite's result. */
int tsp_catalog_exec(tsp_catalog *catalog, const char *sql);

/* The built-in relation of that name, whatever has become of the name since, or NULL. */
const tsp_relation *tsp_catalog_find(const tsp_catalog *catalog, const char *name);

/* The relation that a name means in a query now. NULL if it means anything else, such as a user's
 * temporary view. */
const tsp_relation *tsp_catalog_resolve_any(tsp_catalog *catalog, const char *name);

/* The same, but also NULL if a column is opaque (see cell.h): for those that read cells. */
const tsp_relation *tsp_catalog_resolve(tsp_catalog *catalog, const char *name);

/* The CREATE statement of the view that a name means, in `memory`, or NULL. May unwind. */
const char *tsp_catalog_view(tsp_catalog *catalog, const char *name, tsp_memory *memory);

bool tsp_relation_find_column(const tsp_relation *relation, const char *name, size_t *out);

/* A new holding with an empty scope. Set its object, then create its table. May unwind. */
tsp_holding *tsp_catalog_hold(tsp_catalog *catalog, const char *module);

/* For xCreate and xConnect, with their arguments. NULL and false come with an `error`. */
tsp_holding *tsp_catalog_find_holding(tsp_catalog *catalog, int argc, const char *const *argv,
                                      char **error);
bool tsp_catalog_may_create(tsp_catalog *catalog, int argc, const char *const *argv, char **error);

/* For xDestroy. */
void tsp_catalog_doubt(tsp_catalog *catalog, tsp_holding *holding);

/* Between statements: frees the holdings that the schema has lost. */
void tsp_catalog_collect(tsp_catalog *catalog);
