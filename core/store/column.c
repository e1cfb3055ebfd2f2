#include "core/store/column.h"

/* The loops have no branches, so that they become vector instructions. */
#define DEFINE_WIDEN(bits)                                                                    \
  TSP_VECTORIZED static void widen_##bits(const uint##bits##_t *restrict codes, size_t count, \
                                          const tsp_block *block, tsp_cell *restrict out) {   \
    uint64_t base = (uint64_t)block->min;                                                     \
    if (!block->has_nulls) {                                                                  \
      for (size_t i = 0; i < count; i++) out[i] = (tsp_cell)(base + codes[i]);                \
      return;                                                                                 \
    }                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                      \
      uint64_t code = codes[i];                                                               \
      out[i] = code == UINT##bits##_MAX ? TSP_NULL : (tsp_cell)(base + code);                 \
    }                                                                                         \
  }
DEFINE_WIDEN(8)
DEFINE_WIDEN(16)
DEFINE_WIDEN(32)

TSP_VECTORIZED static void count_from(tsp_cell first, uint64_t step, size_t count, tsp_cell *out) {
  uint64_t next = (uint64_t)first;
  for (size_t i = 0; i < count; i++, next += step) out[i] = (tsp_cell)next;
}

void tsp_block_read(const tsp_block *block, const tsp_heap *heap, size_t first, size_t count,
                    tsp_cell *out) {
  const uint8_t *data = block->size ? tsp_heap_at(heap, block->data) : NULL;
  if (!data) {
    bool counts = block->encoding == TSP_ENCODING_SEQUENCE;
    count_from(counts ? block->min + (tsp_cell)first : block->min, counts, count, out);
    return;
  }
  switch (block->encoding) {
    case TSP_ENCODING_OFFSETS_8: widen_8(data + first, count, block, out); break;
    case TSP_ENCODING_OFFSETS_16:
      widen_16((const uint16_t *)data + first, count, block, out);
      break;
    case TSP_ENCODING_OFFSETS_32:
      widen_32((const uint32_t *)data + first, count, block, out);
      break;
    case TSP_ENCODING_DICTIONARY:
      for (size_t i = 0; i < count; i++)
        out[i] = ((const tsp_cell *)(data + TSP_BLOCK_ROWS))[data[first + i]];
      break;
    default: memcpy(out, (const tsp_cell *)data + first, count * sizeof *out);
  }
}

static tsp_cell add_cells(tsp_cell a, tsp_cell b) {
  return a == TSP_NULL || b == TSP_NULL ? TSP_NULL : (tsp_cell)((uint64_t)a + (uint64_t)b);
}

static const tsp_block *block_of(const tsp_column *column, tsp_row row) {
  return &column->blocks[row >> TSP_BLOCK_BITS];
}

tsp_cell tsp_column_get_sum(const tsp_column *column, tsp_row row) {
  size_t i = row % TSP_BLOCK_ROWS;
  return add_cells(tsp_block_get(block_of(column->addends[0], row), column->heap, i),
                   tsp_block_get(block_of(column->addends[1], row), column->heap, i));
}

static void read_sum(const tsp_column *column, tsp_row row, size_t count, tsp_cell *out) {
  tsp_cell other[TSP_BLOCK_ROWS];
  size_t first = row % TSP_BLOCK_ROWS;
  tsp_block_read(block_of(column->addends[0], row), column->heap, first, count, out);
  tsp_block_read(block_of(column->addends[1], row), column->heap, first, count, other);
  for (size_t i = 0; i < count; i++) out[i] = add_cells(out[i], other[i]);
}

void tsp_column_read(const tsp_column *column, tsp_row first, size_t count, tsp_cell *out) {
  while (count > 0) {
    const tsp_block *block = block_of(column, first);
    size_t part = TSP_MIN(count, TSP_BLOCK_ROWS - first % TSP_BLOCK_ROWS);
    if (block->encoding == TSP_ENCODING_SUM)
      read_sum(column, first, part, out);
    else
      tsp_block_read(block, column->heap, first % TSP_BLOCK_ROWS, part, out);
    first += (tsp_row)part;
    out += part;
    count -= part;
  }
}

tsp_row tsp_column_lower_bound(const tsp_column *column, tsp_cell cell) {
  tsp_row low = 0;
  tsp_row high = column->row_count;
  while (low < high) {
    tsp_row middle = low + (high - low) / 2;
    if (tsp_column_get(column, middle) < cell)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

tsp_column tsp_column_of_blocks(const tsp_heap *heap, const tsp_block *blocks, tsp_row row_count,
                                tsp_type type) {
  tsp_column column = {heap, blocks, .row_count = row_count, .type = type};
  column.min = column.max = TSP_NULL;
  column.sorted = type != TSP_STRING;
  for (size_t i = 0; i < tsp_block_count(row_count); i++) {
    const tsp_block *block = &blocks[i];
    column.sorted = column.sorted && block->sorted && block->min >= column.max;
    column.has_nulls |= block->has_nulls;
    column.max = TSP_MAX(column.max, block->max);
    if (block->min != TSP_NULL && (column.min == TSP_NULL || block->min < column.min))
      column.min = block->min;
  }
  return column;
}
