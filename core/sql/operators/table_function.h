/* table_function.h: functions that are used as tables: `FROM ancestor_slice(id)`.
 *
 * One is a declaration and a `fill` that adds its rows; table_function.c is the virtual table for
 * all of them. Only the columns that a query uses are filled. */
#pragma once

#include "core/sql/catalog.h"
#include "core/sql/operators/cursor.h"
#include "core/store/lookup.h"

typedef struct tsp_table_call tsp_table_call;

enum { TSP_MAX_OPTIONS = 8 };

typedef struct tsp_table_function {
  const char *name;
  /* A letter for each argument: i for an integer, t for text, or r for the id of a row of `keys`.
   * Anything else is an error, but NULL gives no rows. */
  const char *types;
  tsp_table_id keys;
  /* Its columns are the first `copied` of a table's, then its own, which are declared as SQL. */
  tsp_table_id source;
  size_t copied;
  const char *own_columns;
  /* Its result is worth keeping, and indexing, while a join repeats the arguments. */
  bool is_large;
  tsp_status (*fill)(tsp_table_call *call, tsp_error *err); /* May unwind (see memory.h). */
  /* The names of further arguments, of any type, which may be given in order or as `WHERE name =
   * value`. One that is left out is a null pointer in `argv`. */
  const char *options[TSP_MAX_OPTIONS];
} tsp_table_function;

struct tsp_table_call {
  const tsp_table_function *function;
  tsp_catalog *catalog;
  sqlite3_value **argv;
  uint64_t used_columns;
  tsp_rowset rows;        /* For a large function, its scope is new at each call. */
  tsp_row_array lists[2]; /* Working space in that scope. */
};

/* Each ends with an entry that has no name. */
extern const tsp_table_function tsp_tree_functions[];
extern const tsp_table_function tsp_layout_functions[];
extern const tsp_table_function tsp_schema_functions[];
extern const tsp_table_function tsp_profile_table_functions[];

static inline tsp_table *tsp_table_call_table(const tsp_table_call *call, tsp_table_id id) {
  return &call->catalog->trace->tables[id];
}

/* Adds a row with the copied columns of a row of the source. Its own are for the caller to put. */
tsp_row tsp_table_call_copy(tsp_table_call *call, tsp_row source);

/* Text that need not be the trace's. NULL is NULL. */
void tsp_table_call_put_text(tsp_table_call *call, size_t column, tsp_row row, const char *text);
