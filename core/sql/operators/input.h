/* input.h: reads what an operator was given: a table or view by name, or a query. Where the direct
 * path understands it, the rows come a column at a time, without SQLite. All calls may unwind (see
 * memory.h). */
#pragma once

#include "core/base/buffer.h"
#include "core/sql/catalog.h"
#include "core/sql/operators/rowset.h"

typedef struct tsp_input_column {
  const char *name;
  const char *type; /* As declared, or empty. */
} tsp_input_column;

typedef struct tsp_input {
  const char *name; /* As SQL, with any quotes. */
  TSP_ARRAY(tsp_input_column) columns;
} tsp_input;

enum { TSP_NO_COLUMN = -1 };

/* A scope within another, which can be ended early but ends with it even if a call unwinds. */
tsp_memory **tsp_input_scope(tsp_memory *memory);
void tsp_input_end_scope(void *holder);

/* The statement lasts as long as the scope. */
tsp_status tsp_input_prepare(sqlite3 *db, const char *sql, tsp_memory *memory, sqlite3_stmt **out,
                             tsp_error *err);

/* Fills in the columns, in `memory`. */
tsp_status tsp_input_describe(tsp_input *input, sqlite3 *db, tsp_memory *memory, tsp_error *err);

/* The position of a column, or TSP_NO_COLUMN. */
int tsp_input_find(const tsp_input *input, const char *name);

typedef struct tsp_input_request {
  const tsp_input *input;
  tsp_str condition;  /* SQL, or empty. */
  const int *sources; /* For each column of the set, one of the input's or TSP_NO_COLUMN. */
  size_t width;
} tsp_input_request;

tsp_status tsp_input_read(const tsp_input_request *request, tsp_catalog *catalog, tsp_rowset *out,
                          tsp_error *err);

/* Column i of the SELECT goes to column `places[i]` of the set, which is then finished (bulk.h). */
tsp_status tsp_input_query(tsp_str sql, const size_t *places, tsp_catalog *catalog, tsp_rowset *out,
                           tsp_error *err);

/* How many inputs this thread is in the middle of reading, one for another. */
int tsp_input_nesting(void);

/* Appends a name as SQL. */
void tsp_input_quote(tsp_buffer *sql, const char *name);
