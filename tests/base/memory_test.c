#include "core/base/memory.h"

#include "tests/support/check.h"

static tsp_status ask_for_too_much(void *memory, tsp_error *err) {
  (void)err;
  tsp_alloc(memory, 100);
  tsp_alloc(memory, SIZE_MAX);
  return TSP_OK;
}

static tsp_status survive_then_fail(void *memory, tsp_error *err) {
  assert_int_equal(tsp_guard(ask_for_too_much, memory, err), TSP_NO_MEMORY);
  return ask_for_too_much(memory, err);
}

static void running_out_unwinds_to_the_innermost_guard(void **state) {
  (void)state;
  tsp_memory *memory = tsp_memory_new();
  tsp_error err;
  assert_int_equal(tsp_guard(survive_then_fail, memory, &err), TSP_NO_MEMORY);
  assert_string_equal(err.message, "out of memory");
  tsp_memory_free(memory);
}

static void resizing_keeps_the_bytes_and_zeroes_the_rest(void **state) {
  (void)state;
  tsp_memory *memory = tsp_memory_new();
  uint8_t *bytes = tsp_alloc(memory, 1);
  bytes[0] = 7;
  for (size_t size = 2; size < 8 << 20; size *= 3) {
    bytes = tsp_resize(memory, bytes, size);
    assert_int_equal(bytes[0], 7);
    assert_int_equal(bytes[size - 1], 0);
  }
  tsp_memory_free(memory);
}

static void double_it(void *number) {
  *(int *)number *= 2;
}

static void add_one(void *number) {
  *(int *)number += 1;
}

static void cleanups_run_newest_first(void **state) {
  (void)state;
  int number = 3;
  tsp_memory *memory = tsp_memory_new();
  tsp_memory_defer(memory, double_it, &number);
  tsp_memory_defer(memory, add_one, &number);
  tsp_memory_free(memory);
  assert_int_equal(number, 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(running_out_unwinds_to_the_innermost_guard),
      cmocka_unit_test(resizing_keeps_the_bytes_and_zeroes_the_rest),
      cmocka_unit_test(cleanups_run_newest_first),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
