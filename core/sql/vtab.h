/* vtab.h: the virtual tables through which SQLite reads the store, and what they share: their life
 * cycle, and the pushdown that turns SQLite's constraints into the predicates of a scan.
 *
 * xBestIndex offers each constraint to tsp_vtab_take(), which notes those that it can apply exactly
 * as SQLite would. xFilter gets them back, with their values, from tsp_cursor_filter(). */
#pragma once

#include <sqlite3.h>

#include "core/sql/catalog.h"
#include "core/sql/scan/scan.h"

/* Both take the catalog as their client data. */
extern const sqlite3_module tsp_table_module; /* A relation of the catalog, found by its name. */
extern const sqlite3_module tsp_args_module;
extern const tsp_table_def tsp_args_def;

/* The xConnect of tsp_table_module, for a relation that is already in hand. */
int tsp_table_connect(tsp_catalog *catalog, const tsp_relation *relation, sqlite3_vtab **out);

/* A module's own table and cursor start with these two. */
typedef struct tsp_vtab {
  sqlite3_vtab base;
  tsp_memory *memory; /* Owns the table and its cursors. */
  tsp_catalog *catalog;
  const tsp_table_def *def;
  size_t column_count;
  const char *hidden_column; /* Optional: the declaration of one more. */
  const tsp_pool *strings;
  size_t table_size, cursor_size;
  struct tsp_cursor *spare; /* A correlated subquery opens a cursor for every outer row. */
} tsp_vtab;

typedef struct tsp_cursor {
  sqlite3_vtab_cursor base;
  struct tsp_cursor *next_spare;
  TSP_ARRAY(tsp_filter) terms; /* The first `term_count` are in use. */
  size_t term_count;
} tsp_cursor;

/* What a column of that type is declared as. */
const char *tsp_vtab_type_name(tsp_type type);

/* For xConnect: declares the columns, and makes a zeroed table that starts as `prototype`. */
int tsp_vtab_connect(const tsp_vtab *prototype, sqlite3_vtab **out);

/* These serve as the methods of the same names. */
int tsp_vtab_disconnect(sqlite3_vtab *table);
int tsp_vtab_rename(sqlite3_vtab *table, const char *name);
int tsp_vtab_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out);
int tsp_vtab_close(sqlite3_vtab_cursor *cursor);

/* How a constraint narrows the rows, for estimates. */
typedef enum tsp_reach {
  TSP_REACH_DECLINED,
  TSP_REACH_VALUE,
  TSP_REACH_LIST,
  TSP_REACH_RANGE, /* One bound, a pattern or IS NULL. */
  TSP_REACH_MOST,
} tsp_reach;

/* What a list is taken to hold, since SQLite does not say. */
enum { TSP_LIST_VALUES = 8 };

/* Takes on constraint `i`, which is about `column`, if that is possible. Sets `info->idxStr`. */
tsp_reach tsp_vtab_take(const tsp_vtab *table, sqlite3_index_info *info, int i, size_t column);

/* Sets the cursor's terms from xFilter's arguments, then returns `start(cursor)`, which may unwind.
 */
int tsp_cursor_filter(tsp_cursor *cursor, const char *plan, sqlite3_value **arguments,
                      int (*start)(tsp_cursor *cursor));
