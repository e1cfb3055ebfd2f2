#include "lanes.h"

static inline lane *lane_of(lane *lanes, size_t column, cell_type type) {
  return &lanes[column * LANES_PER_COLUMN + (type - CELL_INTEGER)];
}

static bool measure_batch(lane_table *table, wire_span batch) {
  const size_t width = table->width;
  cell_reader reader;
  if (!cells_open(batch, width, &reader)) return false;
  for (const uint8_t *types = reader.types.at; types < reader.types.end; types += width) {
    for (size_t column = 0; column < width; column++) {
      cell_type type = types[column];
      if (type == CELL_NULL) continue;
      if (type < CELL_NULL || type > CELL_BLOB) return false;
      lane *to = lane_of(table->lanes, column, type);
      to->cell_count++;
      if (type < CELL_TEXT) continue;
      wire_span bytes;
      if (!cells_take_bytes(&reader, type, &bytes)) return false;
      to->data_size += wire_size(bytes);
    }
    table->row_count++;
  }
  return true;
}

bool lanes_measure(lane_table *table) {
  for (size_t i = 0; i < table->batch_count; i++)
    if (!measure_batch(table, table->batches[i])) return false;
  return true;
}

/* Until every batch is in, `data_size` counts what has been written. */
static inline bool fill_cell(cell_reader *reader, cell_type type, lane *to, size_t row) {
  if (to->validity) to->validity[row / 8] |= (uint8_t)(1U << row % 8);
  if (type < CELL_TEXT) return cells_take_number(reader, type, &to->words[row]);
  wire_span bytes;
  if (!cells_take_bytes(reader, type, &bytes)) return false;
  memcpy(to->data + to->data_size, bytes.at, wire_size(bytes));
  to->words[row + 1] = to->data_size += wire_size(bytes);
  return true;
}

static bool fill_batch(lane *lanes, size_t width, wire_span batch, size_t *next_row) {
  cell_reader reader;
  if (!cells_open(batch, width, &reader)) return false;
  size_t row = *next_row;
  for (const uint8_t *types = reader.types.at; types < reader.types.end; types += width, row++) {
    for (size_t column = 0; column < width; column++) {
      cell_type type = types[column];
      if (type != CELL_NULL && !fill_cell(&reader, type, lane_of(lanes, column, type), row))
        return false;
    }
  }
  *next_row = row;
  return cells_are_spent(&reader);
}

bool lanes_fill(const lane_table *table) {
  const size_t lane_count = table->width * LANES_PER_COLUMN;
  for (size_t i = 0; i < lane_count; i++) {
    lane *each = &table->lanes[i];
    if (!each->cell_count) continue;
    each->data_size = each->words[0] = 0;
    if (!each->validity) continue;
    memset(each->validity, 0, lane_validity_size(table));
    memset(each->words, 0, lane_word_count(table, i) * sizeof *each->words);
  }

  size_t row = 0;
  for (size_t i = 0; i < table->batch_count; i++)
    if (!fill_batch(table->lanes, table->width, table->batches[i], &row)) return false;

  /* A null row of texts or blobs ends where the row before it does. */
  for (size_t i = 0; i < lane_count; i++) {
    if (!table->lanes[i].validity || lane_type(i) < CELL_TEXT) continue;
    uint64_t *ends = table->lanes[i].words;
    for (size_t at = 1; at <= row; at++)
      if (!ends[at]) ends[at] = ends[at - 1];
  }
  return true;
}
