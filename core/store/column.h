/* column.h: a finished column: blocks of TSP_BLOCK_ROWS cells, each packed as narrowly as its own
 * values allow, with direct access to any row.
 *
 *   CONSTANT    no data; every cell is `min` (NULL for a block of NULLs)
 *   SEQUENCE    no data; cell i is `min + i`
 *   OFFSETS_n   n-bit codes; a cell is `min + code`, and the all-ones code is NULL
 *   DICTIONARY  TSP_BLOCK_ROWS 8-bit codes, then the distinct cells that they index
 *   PLAIN       the cells themselves
 *   SUM         no data; a cell is the sum of the column's two addends, or NULL if either is
 *
 * Threads: immutable, so any number of readers. */
#pragma once

#include <stdbool.h>

#include "core/store/cell.h"

enum { TSP_BLOCK_BITS = 10, TSP_BLOCK_ROWS = 1 << TSP_BLOCK_BITS };

typedef enum tsp_encoding {
  TSP_ENCODING_CONSTANT,
  TSP_ENCODING_SEQUENCE,
  TSP_ENCODING_OFFSETS_8,
  TSP_ENCODING_OFFSETS_16,
  TSP_ENCODING_OFFSETS_32,
  TSP_ENCODING_DICTIONARY,
  TSP_ENCODING_PLAIN,
  TSP_ENCODING_SUM,
} tsp_encoding;

typedef struct tsp_block {
  /* No cell but NULL lies outside these. Both are NULL when all the cells are. */
  tsp_cell min, max;
  tsp_ref data;
  uint16_t size; /* Of the data, in bytes. */
  uint8_t encoding;
  bool has_nulls; /* False promises that there are none. */
  bool sorted;    /* No cell is NULL or less than the one before. */
} tsp_block;

typedef struct tsp_column {
  const tsp_heap *heap;
  const tsp_block *blocks;
  const struct tsp_column *addends[2];
  tsp_row row_count;
  tsp_type type;
  /* The same facts as a block has, for the whole column. Strings are never called sorted. */
  tsp_cell min, max;
  bool has_nulls, sorted;
} tsp_column;

static inline size_t tsp_block_count(tsp_row row_count) {
  return ((size_t)row_count + TSP_BLOCK_ROWS - 1) >> TSP_BLOCK_BITS;
}

/* The column that these blocks make. It borrows them. */
tsp_column tsp_column_of_blocks(const tsp_heap *heap, const tsp_block *blocks, tsp_row row_count,
                                tsp_type type);

/* Cell `i` of a block that is not a SUM. */
static inline tsp_cell tsp_block_get(const tsp_block *block, const tsp_heap *heap, size_t i) {
  if (block->encoding == TSP_ENCODING_CONSTANT) return block->min;
  if (block->encoding == TSP_ENCODING_SEQUENCE) return block->min + (tsp_cell)i;
  const uint8_t *data = tsp_heap_at(heap, block->data);
  uint32_t code = 0;
  switch (block->encoding) {
    case TSP_ENCODING_OFFSETS_8: return data[i] == UINT8_MAX ? TSP_NULL : block->min + data[i];
    case TSP_ENCODING_OFFSETS_16:
      code = ((const uint16_t *)data)[i];
      return code == UINT16_MAX ? TSP_NULL : block->min + code;
    case TSP_ENCODING_OFFSETS_32:
      code = ((const uint32_t *)data)[i];
      return code == UINT32_MAX ? TSP_NULL : block->min + code;
    case TSP_ENCODING_DICTIONARY: return ((const tsp_cell *)(data + TSP_BLOCK_ROWS))[data[i]];
    default: return ((const tsp_cell *)data)[i];
  }
}

/* Writes cells `first` to `first + count` of a block that is not a SUM. */
void tsp_block_read(const tsp_block *block, const tsp_heap *heap, size_t first, size_t count,
                    tsp_cell *out);

tsp_cell tsp_column_get_sum(const tsp_column *column, tsp_row row);

static inline tsp_cell tsp_column_get(const tsp_column *column, tsp_row row) {
  const tsp_block *block = &column->blocks[row >> TSP_BLOCK_BITS];
  if (TSP_UNLIKELY(block->encoding == TSP_ENCODING_SUM)) return tsp_column_get_sum(column, row);
  return tsp_block_get(block, column->heap, row & (TSP_BLOCK_ROWS - 1));
}

/* Writes the cells of `count` consecutive rows, which may span blocks. */
void tsp_column_read(const tsp_column *column, tsp_row first, size_t count, tsp_cell *out);

/* In a sorted column, the first row whose cell is at least `cell`, or the row count. */
tsp_row tsp_column_lower_bound(const tsp_column *column, tsp_cell cell);
