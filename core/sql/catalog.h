/* catalog.h: the columnar tables of one session, and their place in its SQLite schema.
 *
 * Each is an ordinary entry of `sqlite_master`, a virtual table, so SQLite's own rules decide what
 * a name means. Threads: those of the session. */
#pragma once

#include <sqlite3.h>

#include "core/base/array.h"
#include "core/sql/pulse.h"
#include "core/store/trace.h"

/* A name for a table, or for its leading columns. */
typedef struct tsp_relation {
  const char *name;
  tsp_table *table;
  size_t column_count;
} tsp_relation;

typedef struct tsp_catalog {
  tsp_memory *memory;
  sqlite3 *db;
  tsp_trace *trace;
  tsp_pulse pulse;
  TSP_ARRAY(tsp_relation) relations;
  sqlite3_stmt *find_definition;
} tsp_catalog;

/* Puts the trace's tables into the schema. Needs `memory`, `db` and `trace`, and the catalog must
 * stay where it is until the connection has been closed. May unwind (see memory.h). */
tsp_status tsp_catalog_open(tsp_catalog *catalog, tsp_error *err);
void tsp_catalog_close(tsp_catalog *catalog); /* Before the connection is closed. */

/* The relation that was registered under a name, whatever has become of the name since, or NULL. */
const tsp_relation *tsp_catalog_find(const tsp_catalog *catalog, const char *name);

/* The relation that a name means in a query now. NULL if it means anything else, such as a user's
 * temporary view. */
const tsp_relation *tsp_catalog_resolve(tsp_catalog *catalog, const char *name);
