#include "core/base/memory.h"

#include <uv.h>

#include "core/base/budget.h"
#include "core/base/parallel.h"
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

enum { TASKS = 4, TASK_BYTES = 1000 };

typedef struct meeting {
  tsp_memory *memory;
  uv_barrier_t barrier;
} meeting;

static void allocate_on_own_thread(void *context, size_t index, tsp_memory *scratch) {
  (void)index, (void)scratch;
  meeting *self = context;
  uv_barrier_wait(&self->barrier);
  tsp_try_alloc(self->memory, TASK_BYTES);
}

static void parallel_tasks_share_the_callers_budget(void **state) {
  (void)state;
  meeting self = {.memory = tsp_memory_new()};
  assert_int_equal(uv_barrier_init(&self.barrier, TASKS), 0);
  tsp_budget budget = {.limit = TASKS * TASK_BYTES - 1};
  tsp_thread_budget = &budget;
  tsp_parallel_for(TASKS, TASKS, allocate_on_own_thread, &self);
  assert_true(budget.was_refused);
  assert_int_equal(budget.used, (TASKS - 1) * TASK_BYTES);
  tsp_memory_free(self.memory);
  tsp_thread_budget = NULL;
  assert_int_equal(budget.used, 0);
  uv_barrier_destroy(&self.barrier);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(running_out_unwinds_to_the_innermost_guard),
      cmocka_unit_test(resizing_keeps_the_bytes_and_zeroes_the_rest),
      cmocka_unit_test(cleanups_run_newest_first),
      cmocka_unit_test(parallel_tasks_share_the_callers_budget),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
