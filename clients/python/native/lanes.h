/* lanes.h: turns batches of rows into Arrow's buffers.
 *
 * SQL gives a type to each cell, and Arrow to each array. So a column is split into lanes, one for
 * each type that it holds. A lane is as long as the column, and null where the cell is of another
 * type. Most columns have one.
 *
 *   lanes_measure()   counts, so that every buffer is allocated once and at its exact size
 *   the caller        gives buffers to the lanes that have cells
 *   lanes_fill()      writes all of their bytes
 *
 * Both return false for a malformed batch. Neither calls Python, so neither needs the GIL. */
#pragma once

#include "cells.h"

enum { LANES_PER_COLUMN = CELL_BLOB - CELL_INTEGER + 1 };

typedef struct lane {
  size_t cell_count, data_size;
  uint8_t *validity; /* A bit for each row, or NULL if every row is in this lane. */
  uint64_t *words;   /* A number for each row, or else 0 and where each row ends in `data`. */
  uint8_t *data;     /* Of texts or blobs. */
} lane;

typedef struct lane_table {
  const wire_span *batches;
  size_t batch_count, width, row_count;
  lane *lanes; /* LANES_PER_COLUMN for each column, in the order of cell_type. Start them zeroed. */
} lane_table;

static inline cell_type lane_type(size_t index) {
  return (cell_type)(CELL_INTEGER + index % LANES_PER_COLUMN);
}

static inline size_t lane_word_count(const lane_table *table, size_t index) {
  return table->row_count + (lane_type(index) >= CELL_TEXT);
}

static inline size_t lane_validity_size(const lane_table *table) {
  return (table->row_count + 7) / 8;
}

bool lanes_measure(lane_table *table);
bool lanes_fill(const lane_table *table);
