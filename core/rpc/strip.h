/* strip.h: the fast path of the batch encoder, for columns of cells.
 *
 * The wire wants values row after row, but the work is quicker a column at a time. So a strip of a
 * few hundred rows is first prepared by columns, in loops without branches that the compiler
 * vectorises: each number becomes its encoded word and each string its address, with their sizes.
 * That tells exactly what the rows will take. Writing them is then one store and one addition for
 * each cell: a whole word is stored, and the next overwrites what was too much. */
#pragma once

#include "core/sql/result.h"

enum {
  TSP_STRIP_ROWS = 256, /* Few enough for the prepared columns to stay in the nearest cache. */
  TSP_STRIP_SPILL = TSP_HEAP_SLACK, /* How far past its end a write may reach. */
  TSP_STRIP_TYPES = TSP_STRING + 1,
};

typedef struct tsp_strip tsp_strip;

/* NULL when memory has run out. The strings of a pool must not change while the strip lives. */
tsp_strip *tsp_strip_new(size_t column_count);
void tsp_strip_free(tsp_strip *strip); /* Accepts NULL. */

/* Takes `count` rows, at most TSP_STRIP_ROWS, from row `first` on. Every column must have cells,
 * which the strip borrows. Sets the bytes that the rows' values of each tsp_type will take. */
void tsp_strip_prepare(tsp_strip *strip, const tsp_vector *columns, size_t first, size_t count,
                       size_t sizes[TSP_STRIP_TYPES]);

/* The bytes that one row's values of one type will take. Rows count from the strip's first. */
size_t tsp_strip_row_size(const tsp_strip *strip, tsp_type type, size_t row);

/* Both write the rows from `begin` up to `end`, and return the end of what they wrote. */
uint8_t *tsp_strip_write_cell_types(const tsp_strip *strip, size_t begin, size_t end, uint8_t *at);
uint8_t *tsp_strip_write_values(const tsp_strip *strip, tsp_type type, size_t begin, size_t end,
                                uint8_t *at);
