#include "core/base/map.h"

#include "tests/support/check.h"

enum { SIDE = 40 };

static void agrees_with_an_array_through_sets_and_removals(void **state) {
  (void)state;
  tsp_map map = {.memory = tsp_memory_new()};
  uint64_t expected[SIDE][SIDE] = {{0}};
  size_t count = 0;
  uint64_t seed = 1;
  for (int step = 0; step < 50000; step++) {
    size_t a = tsp_test_below(&seed, SIDE);
    size_t b = tsp_test_below(&seed, SIDE);
    assert_int_equal(tsp_map_get(&map, a, b), expected[a][b]);
    uint64_t value = tsp_test_below(&seed, 3);
    count = count + (value != 0) - (expected[a][b] != 0);
    tsp_map_set(&map, a, b, expected[a][b] = value);
    assert_int_equal(map.count, count);
  }
  const tsp_map_entry *entry = NULL;
  for (size_t i = 0; (entry = tsp_map_next(&map, &i)); count--)
    assert_int_equal(entry->value, expected[entry->a][entry->b]);
  assert_int_equal(count, 0);
  tsp_memory_free(map.memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(agrees_with_an_array_through_sets_and_removals)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
