/* Holds the hand-written batch encoder against protobuf-c's decoder, on seeded random results. */
#include "core/rpc/batch.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/base/array.h"
#include "protos/rpc.pb-c.h"

enum { MOST_COLUMNS = 12, STRING_COUNT = 5000, NOISE_SIZE = 300000 };

typedef struct fixture {
  tsp_memory *memory;
  tsp_pool pool;
  char noise[NOISE_SIZE]; /* Letters, with a rare NUL in the first half. */
  uint64_t random;
  tsp_batch *batch;

  /* The result in hand: every cell that was added, and how many have been decoded. */
  size_t width;
  TSP_ARRAY(tsp_value) expected;
  size_t checked, batch_count, largest_batch;
} fixture;

static uint64_t next_random(fixture *f) {
  f->random ^= f->random << 13;
  f->random ^= f->random >> 7;
  return f->random ^= f->random << 17;
}

static size_t below(fixture *f, size_t bound) {
  return next_random(f) % bound;
}

static tsp_str random_bytes(fixture *f, size_t longest) {
  return (tsp_str){f->noise + below(f, NOISE_SIZE - longest), below(f, longest + 1)};
}

/* Of at most `bits` bits, and often right beside a change in the length of its varint. */
static int64_t random_integer(fixture *f, size_t bits) {
  uint64_t top = 1ULL << below(f, bits);
  return (int64_t)(below(f, 2) ? top - below(f, 2) : next_random(f) & (top | (top - 1)));
}

static double random_real(fixture *f) {
  static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, 5e-324};
  return below(f, 4) ? (double)(int64_t)next_random(f) / 977 : special[below(f, 5)];
}

static tsp_value random_value(fixture *f) {
  tsp_value value = {.type = (tsp_value_type)(TSP_VALUE_NULL + below(f, 5))};
  if (value.type == TSP_VALUE_INTEGER) value.integer = random_integer(f, 64);
  if (value.type == TSP_VALUE_REAL) value.real = random_real(f);
  if (value.type >= TSP_VALUE_TEXT) value.bytes = random_bytes(f, below(f, 900) ? 150 : 140000);
  return value;
}

static void fill_cells(fixture *f, tsp_type type, tsp_cell *cells, size_t count) {
  static const size_t widths[] = {1, 7, 8, 21, 28, 29, 56, 57, 63, 64};
  size_t bits = widths[below(f, TSP_COUNT_OF(widths))];
  size_t nulls_in_four = below(f, 2) ? 0 : below(f, 5);
  size_t strings = below(f, 2) ? 100 : f->pool.count;
  for (size_t i = 0; i < count; i++) {
    if (below(f, 4) < nulls_in_four)
      cells[i] = TSP_NULL;
    else if (type == TSP_STRING)
      cells[i] = tsp_string_cell((tsp_strid)below(f, strings));
    else
      cells[i] = type == TSP_REAL ? tsp_real_cell(random_real(f)) : random_integer(f, bits);
  }
}

static size_t text_size(tsp_value value) {
  return strnlen(value.bytes.data, value.bytes.size);
}

static void check_cells(fixture *f, const Tsp__Pb__CellsBatch *batch) {
  size_t varints = 0, doubles = 0, blobs = 0, text_at = 0;
  assert_in_range(batch->n_cells, 0, f->expected.count - f->checked);
  for (size_t i = 0; i < batch->n_cells; i++) {
    tsp_value value = f->expected.items[f->checked++];
    assert_int_equal(batch->cells[i], value.type);
    if (value.type == TSP_VALUE_INTEGER) {
      assert_int_equal(batch->varint_cells[varints++], value.integer);
    } else if (value.type == TSP_VALUE_REAL) {
      assert_memory_equal(&batch->float64_cells[doubles++], &value.real, sizeof value.real);
    } else if (value.type == TSP_VALUE_TEXT) {
      const char *text = (const char *)batch->string_cells.data + text_at;
      assert_true(tsp_str_equal(tsp_str_of(text), (tsp_str){value.bytes.data, text_size(value)}));
      text_at += text_size(value) + 1;
    } else if (value.type == TSP_VALUE_BLOB) {
      ProtobufCBinaryData blob = batch->blob_cells[blobs++];
      assert_true(tsp_str_equal((tsp_str){(const char *)blob.data, blob.len}, value.bytes));
    }
  }
  assert_int_equal(batch->n_varint_cells, varints);
  assert_int_equal(batch->n_float64_cells, doubles);
  assert_int_equal(batch->n_blob_cells, blobs);
  assert_int_equal(batch->string_cells.len, text_at);
}

static void take_and_check(fixture *f, bool is_last) {
  size_t size = tsp_batch_size(f->batch);
  uint8_t *bytes = malloc(size);
  tsp_batch_take(f->batch, is_last, bytes);
  Tsp__Pb__CellsBatch *batch = tsp__pb__cells_batch__unpack(NULL, size, bytes);
  assert_non_null(batch);
  assert_int_equal(tsp__pb__cells_batch__get_packed_size(batch), size);
  assert_int_equal(batch->is_last_batch, is_last);
  assert_int_equal(batch->n_cells % f->width, 0);
  assert_true(is_last || batch->n_cells > 0);
  assert_true(size <= TSP_BATCH_LIMIT || batch->n_cells == f->width);
  check_cells(f, batch);
  f->batch_count++;
  f->largest_batch = TSP_MAX(f->largest_batch, size);
  tsp__pb__cells_batch__free_unpacked(batch, NULL);
  free(bytes);
}

static tsp_status on_full(void *context, tsp_error *err) {
  (void)err;
  take_and_check(context, false);
  return TSP_OK;
}

static void start(fixture *f, size_t width) {
  f->width = width;
  f->expected.count = f->checked = f->batch_count = f->largest_batch = 0;
  tsp_batch_start(f->batch, width, on_full, f);
}

static void add(fixture *f, const tsp_vector *columns, size_t row_count) {
  for (size_t row = 0; row < row_count; row++)
    for (size_t i = 0; i < f->width; i++)
      *TSP_PUSH(f->memory, &f->expected) = tsp_vector_get(&columns[i], row);
  tsp_error err;
  assert_int_equal(tsp_batch_add(f->batch, columns, row_count, &err), TSP_OK);
}

static void finish(fixture *f) {
  take_and_check(f, true);
  assert_int_equal(f->checked, f->expected.count);
}

static void add_random_block(fixture *f, bool only_cells) {
  static tsp_cell cells[MOST_COLUMNS][TSP_BLOCK_ROWS];
  static tsp_value values[MOST_COLUMNS][TSP_BLOCK_ROWS];
  size_t count = below(f, 2) ? TSP_BLOCK_ROWS : below(f, below(f, 2) ? 20 : TSP_BLOCK_ROWS);
  tsp_vector columns[MOST_COLUMNS];
  for (size_t i = 0; i < f->width; i++) {
    if (only_cells || below(f, 2)) {
      columns[i] = (tsp_vector){cells[i], (tsp_type)below(f, 3), .strings = &f->pool};
      fill_cells(f, columns[i].type, cells[i], count);
    } else {
      columns[i] = (tsp_vector){.values = values[i]};
      for (size_t row = 0; row < count; row++) values[i][row] = random_value(f);
    }
  }
  add(f, columns, count);
}

static void random_results_decode_to_what_was_added(void **state) {
  fixture *f = *state;
  for (unsigned round = 0; round < 150; round++) {
    start(f, 1 + below(f, MOST_COLUMNS));
    for (size_t blocks = below(f, 16); blocks > 0; blocks--)
      add_random_block(f, round % 4 || below(f, 2));
    finish(f);
  }
}

/* A batch of n NULLs is a tag, a length of three bytes, n cell types and is_last_batch. */
static void batches_fill_to_the_last_byte(void **state) {
  fixture *f = *state;
  tsp_cell nulls[TSP_BLOCK_ROWS];
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) nulls[i] = TSP_NULL;
  const size_t steps[] = {1, TSP_BLOCK_ROWS}; /* Row by row, and in strips. */
  for (size_t i = 0; i < TSP_COUNT_OF(steps); i++) {
    start(f, 1);
    for (size_t left = TSP_BATCH_LIMIT - 6; left; left -= TSP_MIN(left, steps[i]))
      add(f, &(tsp_vector){.cells = nulls}, TSP_MIN(left, steps[i]));
    assert_int_equal(f->batch_count, 0);
    add(f, &(tsp_vector){.cells = nulls}, steps[i]);
    assert_int_equal(f->batch_count, 1);
    assert_int_equal(f->largest_batch, TSP_BATCH_LIMIT);
    finish(f);
  }
}

static void a_row_over_the_limit_travels_alone(void **state) {
  fixture *f = *state;
  tsp_str large = {f->noise + NOISE_SIZE / 2, TSP_BATCH_LIMIT};
  tsp_cell cells[20];
  for (size_t i = 0; i < TSP_COUNT_OF(cells); i++)
    cells[i] = tsp_pool_intern(&f->pool, i == 10 ? large : TSP_STR("small"));
  start(f, 1);
  add(f, &(tsp_vector){cells, TSP_STRING, .strings = &f->pool}, TSP_COUNT_OF(cells));
  finish(f);
  assert_int_equal(f->batch_count, 3);
}

static int set_up(void **state) {
  tsp_memory *memory = tsp_memory_new();
  fixture *f = *state = TSP_NEW(memory, fixture);
  f->memory = memory;
  f->random = 0x5eed;
  for (size_t i = 0; i < NOISE_SIZE; i++)
    f->noise[i] = (char)(i < NOISE_SIZE / 2 && below(f, 200) == 0 ? 0 : 'a' + below(f, 26));
  tsp_pool_init(&f->pool, memory);
  for (size_t i = 0; i < STRING_COUNT; i++)
    tsp_pool_intern(&f->pool, random_bytes(f, i < 200 ? 30 : 100));
  tsp_error err;
  return tsp_batch_new(&f->batch, &err) != TSP_OK;
}

static int tear_down(void **state) {
  fixture *f = *state;
  tsp_batch_free(f->batch);
  tsp_memory_free(f->memory);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_results_decode_to_what_was_added),
      cmocka_unit_test(batches_fill_to_the_last_byte),
      cmocka_unit_test(a_row_over_the_limit_travels_alone),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
