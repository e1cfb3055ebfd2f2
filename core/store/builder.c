#include "core/store/builder.h"

/* Rings a whole number of pages apart would all fall in one set of the processor's cache. */
enum { RING_STRIDE = TSP_STAGED_ROWS + 8 };

typedef struct tsp_column_builder {
  TSP_ARRAY(tsp_block) blocks;
} column_builder;

void tsp_builder_init(tsp_builder *builder, const tsp_table_def *def, tsp_heap *heap,
                      tsp_memory *scratch) {
  *builder = (tsp_builder){.def = def, .scratch = scratch, .packer.heap = heap};
  builder->columns = tsp_alloc(scratch, def->column_count * sizeof *builder->columns);
  builder->staged = tsp_alloc(scratch, def->column_count * sizeof *builder->staged);
}

static bool is_stored(const tsp_builder *builder, size_t column) {
  return builder->def->columns[column].source == TSP_SOURCE_STORED;
}

static void allocate_rings(tsp_builder *builder) {
  size_t stored = 0;
  for (size_t c = 0; c < builder->def->column_count; c++) stored += is_stored(builder, c);
  tsp_cell *ring = tsp_alloc(builder->scratch, stored * RING_STRIDE * sizeof *ring);
  for (size_t c = 0; c < builder->def->column_count; c++) {
    if (!is_stored(builder, c)) continue;
    builder->staged[c] = ring;
    ring += RING_STRIDE;
  }
}

static void pack_oldest_block(tsp_builder *builder) {
  size_t count = TSP_MIN(builder->row_count - builder->first_staged, TSP_BLOCK_ROWS);
  for (size_t c = 0; c < builder->def->column_count; c++) {
    if (!builder->staged[c]) continue;
    const tsp_cell *cells = &builder->staged[c][builder->first_staged % TSP_STAGED_ROWS];
    tsp_block block = tsp_pack(&builder->packer, builder->def->columns[c].type, cells, count);
    *TSP_PUSH(builder->scratch, &builder->columns[c].blocks) = block;
  }
  builder->first_staged += (tsp_row)count;
}

TSP_VECTORIZED static void fill_with_nulls(tsp_cell *cells) {
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) cells[i] = TSP_NULL;
}

void tsp_builder_start_block(tsp_builder *builder) {
  if (builder->row_count > TSP_NO_ROW - 2 * TSP_BLOCK_ROWS) tsp_out_of_memory();
  if (builder->row_count == 0) allocate_rings(builder);
  if (builder->row_count - builder->first_staged == TSP_STAGED_ROWS) {
    if (builder->before_packing) builder->before_packing(builder->packing_context, builder);
    pack_oldest_block(builder);
  }
  for (size_t c = 0; c < builder->def->column_count; c++)
    if (builder->staged[c])
      fill_with_nulls(&builder->staged[c][builder->row_count % TSP_STAGED_ROWS]);
}

void tsp_builder_patch(tsp_builder *builder, tsp_row row, size_t column, tsp_cell cell) {
  tsp_repack(&builder->packer, &builder->columns[column].blocks.items[row >> TSP_BLOCK_BITS],
             row % TSP_BLOCK_ROWS, cell);
}

tsp_cell tsp_builder_get_packed(const tsp_builder *builder, tsp_row row, size_t column) {
  return tsp_block_get(&builder->columns[column].blocks.items[row >> TSP_BLOCK_BITS],
                       builder->packer.heap, row % TSP_BLOCK_ROWS);
}

void tsp_builder_assign(tsp_builder *builder, tsp_input_id input) {
  TSP_RESERVE(builder->scratch, &builder->inputs, builder->row_count);
  while (builder->inputs.count < builder->row_count)
    builder->inputs.items[builder->inputs.count++] = input;
}

static size_t rows_in_block(const tsp_builder *builder, size_t index) {
  return TSP_MIN(builder->row_count - index * TSP_BLOCK_ROWS, TSP_BLOCK_ROWS);
}

static void pack_all(tsp_builder *builder) {
  while (builder->first_staged < builder->row_count) pack_oldest_block(builder);
}

static void shift_block(tsp_builder *builder, tsp_block *block, size_t index,
                        const int64_t *offsets) {
  const tsp_input_id *inputs = builder->inputs.items + index * TSP_BLOCK_ROWS;
  size_t count = rows_in_block(builder, index);
  tsp_cell cells[TSP_BLOCK_ROWS];
  tsp_block_read(block, builder->packer.heap, 0, count, cells);
  bool moves = false;
  for (size_t i = 0; i < count; i++) {
    if (cells[i] != TSP_NULL) cells[i] = tsp_saturated_sum(cells[i], offsets[inputs[i]]);
    moves |= offsets[inputs[i]] != 0;
  }
  if (moves) *block = tsp_pack(&builder->packer, TSP_INTEGER, cells, count);
}

void tsp_builder_shift(tsp_builder *builder, const int64_t *offsets) {
  for (size_t c = 0; c < builder->def->column_count; c++) {
    if (!is_stored(builder, c) || strcmp(builder->def->columns[c].name, "ts") != 0) continue;
    pack_all(builder);
    for (size_t i = 0; i < builder->columns[c].blocks.count; i++)
      shift_block(builder, &builder->columns[c].blocks.items[i], i, offsets);
  }
}

/* Such cells are never PLAIN, so each is its block's minimum plus a code. */
void tsp_builder_raise(tsp_builder *builder, size_t column, uint32_t amount) {
  pack_all(builder);
  for (size_t i = 0; i < builder->columns[column].blocks.count; i++) {
    tsp_block *block = &builder->columns[column].blocks.items[i];
    if (block->max == TSP_NULL) continue;
    block->min += amount;
    block->max += amount;
  }
}

void tsp_builder_move(tsp_builder *builder, tsp_heap *heap) {
  tsp_ref shift = tsp_heap_adopt(heap, builder->packer.heap);
  builder->packer = (tsp_packer){.heap = heap};
  for (size_t c = 0; c < builder->def->column_count; c++) {
    for (size_t i = 0; i < builder->columns[c].blocks.count; i++) {
      tsp_block *block = &builder->columns[c].blocks.items[i];
      if (block->size) block->data += shift;
    }
  }
}

static tsp_block input_block(tsp_builder *builder, size_t index) {
  if (builder->inputs.count == 0) return (tsp_block){.sorted = true};
  tsp_cell cells[TSP_BLOCK_ROWS];
  size_t count = rows_in_block(builder, index);
  for (size_t i = 0; i < count; i++) cells[i] = builder->inputs.items[index * TSP_BLOCK_ROWS + i];
  return tsp_pack(&builder->packer, TSP_INTEGER, cells, count);
}

static tsp_block row_number_block(tsp_row row_count, size_t index) {
  tsp_cell first = (tsp_cell)index * TSP_BLOCK_ROWS;
  return (tsp_block){first, TSP_MIN(first + TSP_BLOCK_ROWS, (tsp_cell)row_count) - 1,
                     .encoding = TSP_ENCODING_SEQUENCE, .sorted = true};
}

static tsp_block sum_block(const tsp_block *a, const tsp_block *b) {
  tsp_block sum = {.encoding = TSP_ENCODING_SUM, .has_nulls = a->has_nulls || b->has_nulls};
  if (a->max == TSP_NULL || b->max == TSP_NULL) {
    sum.min = sum.max = TSP_NULL;
  } else if (__builtin_add_overflow(a->min, b->min, &sum.min) || sum.min == TSP_NULL ||
             __builtin_add_overflow(a->max, b->max, &sum.max)) {
    sum = (tsp_block){TSP_NULL + 1, INT64_MAX, .encoding = TSP_ENCODING_SUM, .has_nulls = true};
  }
  return sum;
}

static tsp_block block_of(tsp_builder *builder, size_t column, size_t index) {
  const tsp_column_def *def = &builder->def->columns[column];
  if (def->source == TSP_SOURCE_ROW) return row_number_block(builder->row_count, index);
  if (def->source == TSP_SOURCE_INPUT) return input_block(builder, index);
  if (def->source == TSP_SOURCE_SUM)
    return sum_block(&builder->columns[def->of[0]].blocks.items[index],
                     &builder->columns[def->of[1]].blocks.items[index]);
  return builder->columns[column].blocks.items[index];
}

static tsp_column finish_column(tsp_builder *builder, size_t index) {
  tsp_heap *heap = builder->packer.heap;
  size_t count = tsp_block_count(builder->row_count);
  tsp_block *blocks = tsp_heap_at(heap, tsp_heap_alloc_block(heap, count * sizeof *blocks));
  tsp_column column = {heap, blocks, .row_count = builder->row_count, .min = TSP_NULL,
                       .max = TSP_NULL};
  column.type = builder->def->columns[index].type;
  column.sorted = column.type != TSP_STRING;
  for (size_t i = 0; i < count; i++) {
    const tsp_block block = blocks[i] = block_of(builder, index, i);
    column.sorted = column.sorted && block.sorted && block.min >= column.max;
    column.has_nulls |= block.has_nulls;
    column.max = TSP_MAX(column.max, block.max);
    if (block.min != TSP_NULL && (column.min == TSP_NULL || block.min < column.min))
      column.min = block.min;
  }
  return column;
}

void tsp_builder_finish(tsp_builder *builder, const tsp_pool *strings, tsp_table *out) {
  pack_all(builder);
  const tsp_table_def *def = builder->def;
  tsp_column *columns =
      tsp_alloc(builder->packer.heap->memory, def->column_count * sizeof *columns);
  for (size_t c = 0; c < def->column_count; c++)
    if (def->columns[c].source != TSP_SOURCE_COPY) columns[c] = finish_column(builder, c);
  for (size_t c = 0; c < def->column_count; c++) {
    const uint16_t *of = def->columns[c].of;
    if (def->columns[c].source == TSP_SOURCE_COPY) columns[c] = columns[of[0]];
    if (def->columns[c].source == TSP_SOURCE_SUM)
      for (size_t i = 0; i < 2; i++) columns[c].addends[i] = &columns[of[i]];
  }
  *out = (tsp_table){
      .def = def, .strings = strings, .row_count = builder->row_count, .columns = columns};
}
