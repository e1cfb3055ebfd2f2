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

typedef enum tsp_type { TSP_INTEGER, TSP_REAL, TSP_STRING } tsp_type;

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

/* A row of a table, which is also its id. Ids that point at rows use TSP_NO_ROW for NULL. */
typedef uint32_t tsp_row;
#define TSP_NO_ROW UINT32_MAX

static inline tsp_cell tsp_row_cell(tsp_row row) {
  return row == TSP_NO_ROW ? TSP_NULL : (tsp_cell)row;
}
