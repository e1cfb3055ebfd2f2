/* input.h: reads a table or view that an operator was given by name. Where the direct path
 * understands it, the rows come a column at a time, without SQLite. Both calls may unwind (see
 * memory.h). */
#pragma once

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
