/* result.h: how a statement's rows leave the SQL layer: pushed to a sink, a few columns' worth of
 * values at a time. The batch encoder and the command line's printers are sinks. */
#pragma once

#include "core/base/status.h"
#include "core/store/column.h"

/* Numbered as the protocol numbers its cell types. */
typedef enum tsp_value_type {
  TSP_VALUE_NULL = 1,
  TSP_VALUE_INTEGER,
  TSP_VALUE_REAL,
  TSP_VALUE_TEXT,
  TSP_VALUE_BLOB,
} tsp_value_type;

typedef struct tsp_value {
  tsp_value_type type;
  union {
    int64_t integer;
    double real;
    tsp_str bytes; /* Borrowed. */
  };
} tsp_value;

/* One column of up to TSP_BLOCK_ROWS rows: either cells of one type, straight from the store, or
 * values of any types. */
typedef struct tsp_vector {
  const tsp_cell *cells;   /* NULL when there are values instead. */
  tsp_type type;           /* Of the cells. */
  const tsp_pool *strings; /* What string cells name. */
  const tsp_value *values;
} tsp_vector;

static inline tsp_value tsp_vector_get(const tsp_vector *vector, size_t row) {
  if (!vector->cells) return vector->values[row];
  tsp_cell cell = vector->cells[row];
  if (cell == TSP_NULL) return (tsp_value){.type = TSP_VALUE_NULL};
  switch (vector->type) {
    case TSP_INTEGER: return (tsp_value){TSP_VALUE_INTEGER, .integer = cell};
    case TSP_REAL: return (tsp_value){TSP_VALUE_REAL, .real = tsp_cell_real(cell)};
    default:
      return (tsp_value){TSP_VALUE_TEXT,
                         .bytes = tsp_pool_text(vector->strings, tsp_cell_string(cell))};
  }
}

typedef struct tsp_result_header {
  tsp_str sql; /* The statement, as the user wrote it. */
  const char *const *column_names;
  size_t column_count; /* 0 for a statement with no result set. */
  bool is_silent; /* It is a SELECT that is run for its effect, so its rows are of no interest. */
} tsp_result_header;

/* Embed it in a struct of your own. All calls come on the thread that runs the statement, may
 * block, and borrow their arguments only until they return. A failure stops the statement and
 * becomes its result. */
typedef struct tsp_sink tsp_sink;
struct tsp_sink {
  /* Once for each statement that could be prepared, before its rows. */
  tsp_status (*begin)(tsp_sink *sink, const tsp_result_header *header, tsp_error *err);
  /* `columns` has a vector for each column. No row is held back while the next is sought. */
  tsp_status (*rows)(tsp_sink *sink, const tsp_vector *columns, size_t row_count, tsp_error *err);
  /* Optional. Every millisecond or so of work, rows or none: the moment to send rows that have
   * waited, or to cancel by returning TSP_CANCELLED. */
  tsp_status (*tick)(tsp_sink *sink, tsp_error *err);
};
