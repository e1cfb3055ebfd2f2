/* cell.h: one value of a column, whatever its type, as a 64-bit integer.
 *
 * An integer is itself, a string is its id, and a real is its bits rearranged so that cells order
 * as the reals do (but -0.0 is the cell just below 0.0). NULL is the lowest cell in every type. So
 * the store has one encoder, and comparisons of numbers have one loop. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/store/pool.h"

typedef int64_t tsp_cell;
#define TSP_NULL INT64_MIN

typedef enum tsp_type {
  TSP_INTEGER,
  TSP_REAL,
  TSP_STRING,
  /* Only tables that users make have these. A cell names bytes in the pool of strings, and is
   * opaque: it tells nothing about order, and no scan, index or sink is given one. */
  TSP_BLOB,
  TSP_BOXED_INTEGER, /* For a column that holds INT64_MIN, which as a cell is NULL. */
} tsp_type;

static inline bool tsp_type_is_opaque(tsp_type type) {
  return type > TSP_STRING;
}

/* As PerfettoSQL spells it. */
static inline const char *tsp_type_name(tsp_type type) {
  static const char *const names[] = {"LONG", "DOUBLE", "STRING", "BYTES", "LONG"};
  return names[type];
}

/* NaN is NULL, as it is in SQLite. */
static inline tsp_cell tsp_real_cell(double value) {
  if (isnan(value)) return TSP_NULL;
  int64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline double tsp_cell_real(tsp_cell cell) {
  int64_t bits = cell < 0 ? cell ^ INT64_MAX : cell;
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline tsp_cell tsp_string_cell(tsp_strid id) {
  return id ? (tsp_cell)id : TSP_NULL;
}

static inline tsp_strid tsp_cell_string(tsp_cell cell) {
  return (tsp_strid)cell; /* The low half of NULL is 0. */
}

static inline int64_t tsp_cell_unbox(tsp_cell cell, const tsp_pool *strings) {
  int64_t integer = 0;
  memcpy(&integer, tsp_pool_text(strings, tsp_cell_string(cell)).data, sizeof integer);
  return integer;
}

/* A row of a table, which is also its id. Ids that point at rows use TSP_NO_ROW for NULL. */
typedef uint32_t tsp_row;
#define TSP_NO_ROW UINT32_MAX

static inline tsp_cell tsp_row_cell(tsp_row row) {
  return row == TSP_NO_ROW ? TSP_NULL : (tsp_cell)row;
}
