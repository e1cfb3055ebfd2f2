/* lanes.h: appends batches of rows to Arrow's buffers.
 *
 * SQL gives a type to each cell, and Arrow to each array. So a column is split into lanes, one for
 * each type that it holds. A lane is as long as the column, and null where the cell is of another
 * type. Most columns have one.
 *
 * Touching fresh memory costs more than decoding, so a value is written once, to the buffer that
 * the caller's frame will use. Nothing here calls Python but through `grow`. */
#pragma once

#include "cells.h"

enum { LANES_PER_COLUMN = CELL_BLOB - CELL_INTEGER + 1 };

typedef struct lane_buffer {
  uint8_t *bytes;
  size_t size, capacity;
  size_t reserved; /* These two are for `grow`. */
  void *owner;
} lane_buffer;

typedef struct lane {
  size_t cell_count;
  lane_buffer validity; /* A bit for each row. */
  lane_buffer words;    /* A number for each row, or else 0 and where each row ends in `data`. */
  lane_buffer data;     /* Of texts or blobs. */
} lane;

typedef struct lane_table {
  size_t width, row_count;
  lane *lanes; /* LANES_PER_COLUMN for each column, in the order of cell_type. Start them zeroed. */
  /* Sets `bytes`, aligned to 8, and a `capacity` of at least `size`, keeping the content. */
  bool (*grow)(struct lane_table *table, lane_buffer *buffer, size_t size);
} lane_table;

static inline cell_type lane_type(size_t index) {
  return (cell_type)(CELL_INTEGER + index % LANES_PER_COLUMN);
}

/* False if the batch is malformed or `grow` failed. The table is then good only for freeing. */
bool lanes_append(lane_table *table, wire_span batch);
