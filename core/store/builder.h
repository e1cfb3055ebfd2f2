/* builder.h: fills a table row by row, packing blocks as it goes.
 *
 * The newest rows wait as plain cells, so that what is learnt a little later, such as a slice's
 * duration, is a plain store. A row that is already packed can still be changed, at a higher cost.
 *
 * Every call may unwind when memory runs out (see memory.h). Threads: one at a time, for all the
 * builders that share a heap. */
#pragma once

#include "core/base/array.h"
#include "core/store/packer.h"
#include "core/store/table.h"

enum { TSP_STAGED_BLOCKS = 2, TSP_STAGED_ROWS = TSP_STAGED_BLOCKS * TSP_BLOCK_ROWS };

typedef uint16_t tsp_input_id;

typedef struct tsp_builder {
  const tsp_table_def *def;
  tsp_row row_count;
  tsp_row first_staged; /* Rows before this one are packed. */
  tsp_cell **staged;    /* For each stored column, a ring of TSP_STAGED_ROWS cells. */
  struct tsp_column_builder *columns;
  tsp_memory *scratch;
  tsp_packer packer;
  TSP_ARRAY(tsp_input_id) inputs; /* Of the rows that have been assigned; the rest have 0. */
  /* Optional. May change the oldest staged block, which is full and is about to be packed. */
  void (*before_packing)(void *context, struct tsp_builder *builder);
  void *packing_context;
} tsp_builder;

/* The table goes into `heap` and that heap's scope. `scratch` may be freed once it is finished. */
void tsp_builder_init(tsp_builder *builder, const tsp_table_def *def, tsp_heap *heap,
                      tsp_memory *scratch);
void tsp_builder_finish(tsp_builder *builder, const tsp_pool *strings, tsp_table *out);

/* Gives the rows that no capture has yet to `input`. */
void tsp_builder_assign(tsp_builder *builder, tsp_input_id input);

/* Adds its capture's offset to each `ts`. All rows must be assigned, and none may follow. */
void tsp_builder_shift(tsp_builder *builder, const int64_t *offsets);

/* Adds `amount` to the cells of an integer column that lie between 0 and UINT32_MAX, as all must
 * but its NULLs. No row may follow. */
void tsp_builder_raise(tsp_builder *builder, size_t column, uint32_t amount);

/* Gives the builder's heap, which no other may share, to `heap`. That is its heap from then on. */
void tsp_builder_move(tsp_builder *builder, tsp_heap *heap);

/* The slow halves of the inline functions below. */
void tsp_builder_start_block(tsp_builder *builder);
void tsp_builder_patch(tsp_builder *builder, tsp_row row, size_t column, tsp_cell cell);
tsp_cell tsp_builder_get_packed(const tsp_builder *builder, tsp_row row, size_t column);

/* Adds a row of NULLs. */
static inline tsp_row tsp_builder_add(tsp_builder *builder) {
  if (TSP_UNLIKELY(builder->row_count % TSP_BLOCK_ROWS == 0)) tsp_builder_start_block(builder);
  return builder->row_count++;
}

/* For the row that was added last. `column` must be a stored one, here and below. */
static inline void tsp_builder_set_new(tsp_builder *builder, tsp_row row, size_t column,
                                       tsp_cell cell) {
  builder->staged[column][row % TSP_STAGED_ROWS] = cell;
}

static inline void tsp_builder_set(tsp_builder *builder, tsp_row row, size_t column,
                                   tsp_cell cell) {
  if (TSP_LIKELY(row >= builder->first_staged))
    tsp_builder_set_new(builder, row, column, cell);
  else
    tsp_builder_patch(builder, row, column, cell);
}

static inline void tsp_builder_set_string(tsp_builder *builder, tsp_row row, size_t column,
                                          tsp_strid id) {
  tsp_builder_set(builder, row, column, tsp_string_cell(id));
}

static inline tsp_cell tsp_builder_get(const tsp_builder *builder, tsp_row row, size_t column) {
  return row >= builder->first_staged ? builder->staged[column][row % TSP_STAGED_ROWS]
                                      : tsp_builder_get_packed(builder, row, column);
}
