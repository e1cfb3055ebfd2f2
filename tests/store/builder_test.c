#include "core/store/builder.h"

#include "tests/support/check.h"

enum { ROWS = 7 * TSP_BLOCK_ROWS + 13, STORED = 3, PATTERNS = 9 };

static const tsp_column_def columns[] = {
    {"a", TSP_INTEGER, TSP_SOURCE_STORED, {0}, ""},
    {"b", TSP_INTEGER, TSP_SOURCE_STORED, {0}, ""},
    {"c", TSP_REAL, TSP_SOURCE_STORED, {0}, ""},
    {"id", TSP_INTEGER, TSP_SOURCE_ROW, {0}, ""},
    {"copy", TSP_REAL, TSP_SOURCE_COPY, {2}, ""},
    {"sum", TSP_INTEGER, TSP_SOURCE_SUM, {0, 1}, ""},
};
static const tsp_table_def def = {"t", "", columns, TSP_COUNT_OF(columns)};
static tsp_cell expected[TSP_COUNT_OF(columns)][ROWS];

/* Between them, the patterns reach every encoding and the edges of each width. */
static tsp_cell make_cell(size_t pattern, tsp_row row, uint64_t *seed) {
  uint64_t bits = tsp_test_random(seed);
  switch (pattern) {
    case 0: return TSP_NULL;
    case 1: return -5;
    case 2: return (tsp_cell)row - 100;
    case 3: return (tsp_cell)row * 1000;
    case 4: return bits % 9 ? (tsp_cell)(bits % 256) : TSP_NULL;
    case 5: return (tsp_cell)(bits % 2) * UINT16_MAX;
    case 6: return (tsp_cell)(bits % 3) * INT32_MAX - 7;
    case 7: return bits % 2 ? INT64_MAX : TSP_NULL + (tsp_cell)(bits % 3);
    default: return (tsp_cell)bits;
  }
}

static void fill(tsp_builder *builder, uint64_t seed, size_t changes_per_100_rows) {
  size_t patterns[STORED] = {0};
  for (tsp_row row = 0; row < ROWS; row++) {
    assert_int_equal(tsp_builder_add(builder), row);
    for (size_t c = 0; c < STORED; c++) {
      if (row == 0 || tsp_test_below(&seed, 3000) == 0)
        patterns[c] = tsp_test_below(&seed, PATTERNS);
      expected[c][row] = make_cell(patterns[c], row, &seed);
      if (expected[c][row] != TSP_NULL) tsp_builder_set(builder, row, c, expected[c][row]);
    }
    if (tsp_test_below(&seed, 100) >= changes_per_100_rows) continue;
    tsp_row old = (tsp_row)tsp_test_below(&seed, row + 1);
    size_t c = tsp_test_below(&seed, STORED);
    assert_int_equal(tsp_builder_get(builder, old, c), expected[c][old]);
    expected[c][old] = make_cell(
        tsp_test_below(&seed, 8) ? patterns[c] : tsp_test_below(&seed, PATTERNS), old, &seed);
    tsp_builder_set(builder, old, c, expected[c][old]);
  }
  for (tsp_row row = 0; row < ROWS; row++) {
    tsp_cell a = expected[0][row];
    tsp_cell b = expected[1][row];
    expected[3][row] = row;
    expected[4][row] = expected[2][row];
    expected[5][row] =
        a == TSP_NULL || b == TSP_NULL ? TSP_NULL : (tsp_cell)((uint64_t)a + (uint64_t)b);
  }
}

static void check_column(const tsp_column *column, const tsp_cell *cells) {
  static tsp_cell read[ROWS];
  tsp_column_read(column, 5, ROWS - 5, read);
  assert_memory_equal(read, cells + 5, (ROWS - 5) * sizeof *read);
  for (tsp_row row = 0; row < ROWS; row++) {
    const tsp_block *block = &column->blocks[row / TSP_BLOCK_ROWS];
    tsp_cell cell = cells[row];
    bool rises = cell != TSP_NULL && (row == 0 || cells[row - 1] <= cell);
    assert_true(tsp_column_get(column, row) == cell &&
                (cell == TSP_NULL ? block->has_nulls && column->has_nulls
                                  : TSP_MAX(block->min, column->min) <= cell &&
                                        cell <= TSP_MIN(block->max, column->max)) &&
                (rises || !column->sorted) &&
                (rises || !block->sorted || row % TSP_BLOCK_ROWS == 0));
  }
}

static void cells_read_back_and_blocks_tell_the_truth(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 60; seed++) {
    tsp_heap heap = {.memory = tsp_memory_new()};
    tsp_memory *scratch = tsp_memory_new();
    tsp_builder builder;
    tsp_builder_init(&builder, &def, &heap, scratch);
    fill(&builder, seed, seed % 3 * 2);
    tsp_table table;
    tsp_builder_finish(&builder, NULL, &table);
    tsp_memory_free(scratch);
    assert_int_equal(table.row_count, ROWS);
    for (size_t c = 0; c < def.column_count; c++) check_column(&table.columns[c], expected[c]);
    assert_true(table.columns[3].sorted);
    assert_int_equal(tsp_column_lower_bound(&table.columns[3], 2000), 2000);
    tsp_memory_free(heap.memory);
  }
}

static void blocks_take_only_the_room_that_their_values_need(void **state) {
  (void)state;
  static const struct {
    size_t pattern;
    tsp_type type;
    size_t size;
  } cases[] = {{0, TSP_INTEGER, 0},    {1, TSP_INTEGER, 0},           {2, TSP_INTEGER, 0},
               {3, TSP_INTEGER, 4096}, {6, TSP_STRING, 1024 + 3 * 8}, {8, TSP_REAL, 8192}};
  tsp_heap heap = {.memory = tsp_memory_new()};
  tsp_packer packer = {.heap = &heap};
  uint64_t seed = 1;
  for (size_t i = 0; i < TSP_COUNT_OF(cases); i++) {
    tsp_cell cells[TSP_BLOCK_ROWS];
    for (tsp_row row = 0; row < TSP_BLOCK_ROWS; row++)
      cells[row] = make_cell(cases[i].pattern, row, &seed);
    assert_int_equal(tsp_pack(&packer, cases[i].type, cells, TSP_BLOCK_ROWS).size, cases[i].size);
  }
  tsp_memory_free(heap.memory);
}

static void real_cells_order_as_the_reals_do(void **state) {
  (void)state;
  const double rising[] = {-INFINITY, -1e300, -1.5, -1e-320, 0, 1e-320, 2, INFINITY};
  tsp_cell previous = tsp_real_cell(NAN);
  assert_true(previous == TSP_NULL);
  for (size_t i = 0; i < TSP_COUNT_OF(rising); i++) {
    tsp_cell cell = tsp_real_cell(rising[i]);
    assert_true(cell > previous && tsp_cell_real(cell) == rising[i]);
    previous = cell;
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cells_read_back_and_blocks_tell_the_truth),
      cmocka_unit_test(blocks_take_only_the_room_that_their_values_need),
      cmocka_unit_test(real_cells_order_as_the_reals_do),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
