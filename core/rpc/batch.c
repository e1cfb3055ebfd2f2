#include "core/rpc/batch.h"

#include <stdlib.h>

#include "core/base/c_string.h"
#include "core/rpc/strip.h"
#include "core/rpc/wire.h"

/* The first three are numbered as the types of cells are. Blobs are kept as whole fields. */
enum { VARINTS = TSP_INTEGER, DOUBLES = TSP_REAL, STRINGS = TSP_STRING, TYPES, BLOBS, PART_COUNT };
static const uint32_t field_numbers[PART_COUNT] = {
    [TYPES] = 1, [VARINTS] = 2, [DOUBLES] = 3, [BLOBS] = 4, [STRINGS] = 5};

enum {
  IS_LAST_TAG = 6 << 3,
  IS_LAST_SIZE = 2,
  MOST_OVERHEAD = 4 * 4 + IS_LAST_SIZE, /* Of a batch within the limit: tags and lengths. */
  FEWEST_STRIP_ROWS = 8,                /* Fewer are quicker one by one. */
};

/* The bytes that some rows add to each part. */
typedef struct extent {
  size_t of[PART_COUNT];
} extent;

struct tsp_batch {
  tsp_memory *memory;
  tsp_buffer parts[PART_COUNT];
  size_t column_count;
  tsp_strip *strip; /* Made when a result first needs it. */
  tsp_batch_full on_full;
  void *context;
};

tsp_status tsp_batch_new(tsp_batch **out, tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  tsp_batch *batch = memory ? tsp_try_alloc(memory, sizeof *batch) : NULL;
  if (!batch) {
    tsp_memory_free(memory);
    return tsp_fail_no_memory(err);
  }
  batch->memory = memory;
  for (size_t part = 0; part < PART_COUNT; part++) batch->parts[part].memory = memory;
  *out = batch;
  return TSP_OK;
}

void tsp_batch_free(tsp_batch *batch) {
  if (!batch) return;
  tsp_strip_free(batch->strip);
  tsp_memory_free(batch->memory);
}

static void clear(tsp_batch *batch) {
  for (size_t part = 0; part < PART_COUNT; part++) tsp_wire_clear(&batch->parts[part]);
}

void tsp_batch_start(tsp_batch *batch, size_t column_count, tsp_batch_full on_full, void *context) {
  clear(batch);
  tsp_strip_free(batch->strip);
  batch->strip = NULL;
  batch->column_count = column_count;
  batch->on_full = on_full;
  batch->context = context;
}

bool tsp_batch_is_empty(const tsp_batch *batch) {
  return batch->parts[TYPES].size == 0;
}

static size_t size_with(const tsp_batch *batch, const extent *added) {
  size_t total = batch->parts[BLOBS].size + added->of[BLOBS] + IS_LAST_SIZE;
  for (size_t part = 0; part < BLOBS; part++) {
    size_t size = batch->parts[part].size + added->of[part];
    if (size) total += tsp_field_size(field_numbers[part], size);
  }
  return total;
}

size_t tsp_batch_size(const tsp_batch *batch) {
  return size_with(batch, &(extent){0});
}

static inline bool fits(const tsp_batch *batch, const extent *added) {
  size_t bound = MOST_OVERHEAD;
  for (size_t part = 0; part < PART_COUNT; part++)
    bound += batch->parts[part].size + added->of[part];
  return bound <= TSP_BATCH_LIMIT || size_with(batch, added) <= TSP_BATCH_LIMIT;
}

static inline tsp_status reserve(tsp_batch *batch, const extent *added, tsp_error *err) {
  for (size_t part = 0; part < PART_COUNT; part++)
    TSP_TRY(tsp_wire_reserve(&batch->parts[part], added->of[part] + TSP_STRIP_SPILL, err));
  return TSP_OK;
}

/* For a row that does not fit beside what the batch holds. */
static tsp_status make_way(tsp_batch *batch, const extent *row, tsp_error *err) {
  if (!tsp_batch_is_empty(batch)) TSP_TRY(batch->on_full(batch->context, err));
  size_t size = size_with(batch, row);
  if (size <= TSP_ROW_LIMIT) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "a row of %zu bytes is over the limit of %d MiB", size,
                  TSP_ROW_LIMIT >> 20);
}

static inline void measure_value(tsp_value value, extent *row) {
  switch (value.type) {
    case TSP_VALUE_NULL: break;
    case TSP_VALUE_INTEGER: row->of[VARINTS] += tsp_varint_size((uint64_t)value.integer); break;
    case TSP_VALUE_REAL: row->of[DOUBLES] += sizeof value.real; break;
    case TSP_VALUE_TEXT: row->of[STRINGS] += tsp_until_nul(value.bytes).size + 1; break;
    case TSP_VALUE_BLOB:
      row->of[BLOBS] += tsp_field_size(field_numbers[BLOBS], value.bytes.size);
      break;
  }
}

static inline void append_value(tsp_buffer *parts, tsp_value value) {
  tsp_buffer_byte(&parts[TYPES], (uint8_t)value.type);
  switch (value.type) {
    case TSP_VALUE_NULL: break;
    case TSP_VALUE_INTEGER: tsp_buffer_varint(&parts[VARINTS], (uint64_t)value.integer); break;
    case TSP_VALUE_REAL:
      tsp_buffer_append(&parts[DOUBLES], (tsp_str){(const char *)&value.real, sizeof value.real});
      break;
    case TSP_VALUE_TEXT:
      tsp_buffer_append(&parts[STRINGS], tsp_until_nul(value.bytes));
      tsp_buffer_byte(&parts[STRINGS], 0);
      break;
    case TSP_VALUE_BLOB:
      tsp_buffer_varint(&parts[BLOBS], field_numbers[BLOBS] << 3 | TSP_WIRE_DELIMITED);
      tsp_buffer_varint(&parts[BLOBS], value.bytes.size);
      tsp_buffer_append(&parts[BLOBS], value.bytes);
      break;
  }
}

static tsp_status add_row(tsp_batch *batch, const tsp_vector *columns, size_t row, tsp_error *err) {
  size_t width = batch->column_count;
  extent added = {.of[TYPES] = width};
  for (size_t i = 0; i < width; i++) measure_value(tsp_vector_get(&columns[i], row), &added);
  if (!fits(batch, &added)) TSP_TRY(make_way(batch, &added, err));
  TSP_TRY(reserve(batch, &added, err));
  for (size_t i = 0; i < width; i++) append_value(batch->parts, tsp_vector_get(&columns[i], row));
  return TSP_OK;
}

static extent with_strip_row(const tsp_batch *batch, extent rows, size_t row) {
  rows.of[TYPES] += batch->column_count;
  for (unsigned type = 0; type < TSP_STRIP_TYPES; type++)
    rows.of[type] += tsp_strip_row_size(batch->strip, type, row);
  return rows;
}

/* Adds the strip's rows from `begin` up to `end`, which take `added`. */
static tsp_status copy_strip_rows(tsp_batch *batch, size_t begin, size_t end, const extent *added,
                                  tsp_error *err) {
  TSP_TRY(reserve(batch, added, err));
  tsp_buffer *types = &batch->parts[TYPES];
  tsp_buffer_commit(
      types, tsp_strip_write_cell_types(batch->strip, begin, end, types->data + types->size));
  for (unsigned type = 0; type < TSP_STRIP_TYPES; type++) {
    tsp_buffer *part = &batch->parts[type];
    tsp_buffer_commit(
        part, tsp_strip_write_values(batch->strip, type, begin, end, part->data + part->size));
  }
  return TSP_OK;
}

/* Adds as many rows from `*begin` on as one batch takes, and moves `*begin` past them. */
static tsp_status add_part_of_strip(tsp_batch *batch, size_t *begin, size_t count, extent *left,
                                    tsp_error *err) {
  extent added = with_strip_row(batch, (extent){0}, *begin);
  if (!fits(batch, &added)) TSP_TRY(make_way(batch, &added, err));
  size_t end = *begin + 1;
  if (fits(batch, left)) {
    added = *left;
    end = count;
  }
  for (; end < count; end++) {
    extent more = with_strip_row(batch, added, end);
    if (!fits(batch, &more)) break;
    added = more;
  }
  TSP_TRY(copy_strip_rows(batch, *begin, end, &added, err));
  for (size_t part = 0; part < PART_COUNT; part++) left->of[part] -= added.of[part];
  *begin = end;
  return TSP_OK;
}

static tsp_status add_strips(tsp_batch *batch, const tsp_vector *columns, size_t row_count,
                             tsp_error *err) {
  if (!batch->strip) batch->strip = tsp_strip_new(batch->column_count);
  if (!batch->strip) return tsp_fail_no_memory(err);
  for (size_t first = 0; first < row_count; first += TSP_STRIP_ROWS) {
    size_t count = TSP_MIN(row_count - first, (size_t)TSP_STRIP_ROWS);
    extent left = {.of[TYPES] = count * batch->column_count};
    tsp_strip_prepare(batch->strip, columns, first, count, left.of);
    for (size_t begin = 0; begin < count;)
      TSP_TRY(add_part_of_strip(batch, &begin, count, &left, err));
  }
  return TSP_OK;
}

tsp_status tsp_batch_add(tsp_batch *batch, const tsp_vector *columns, size_t row_count,
                         tsp_error *err) {
  bool use_strips = row_count >= FEWEST_STRIP_ROWS && batch->column_count > 0;
  for (size_t i = 0; use_strips && i < batch->column_count; i++) use_strips = columns[i].cells;
  if (use_strips) return add_strips(batch, columns, row_count, err);
  for (size_t row = 0; row < row_count; row++) TSP_TRY(add_row(batch, columns, row, err));
  return TSP_OK;
}

void tsp_batch_take(tsp_batch *batch, bool is_last, uint8_t *at) {
  static const size_t order[PART_COUNT] = {TYPES, VARINTS, DOUBLES, STRINGS, BLOBS};
  for (size_t i = 0; i < PART_COUNT; i++) {
    const tsp_buffer *part = &batch->parts[order[i]];
    if (part->size == 0) continue;
    if (order[i] != BLOBS) at = tsp_field_open(at, field_numbers[order[i]], part->size);
    memcpy(at, part->data, part->size);
    at += part->size;
  }
  at[0] = IS_LAST_TAG;
  at[1] = is_last;
  clear(batch);
}
