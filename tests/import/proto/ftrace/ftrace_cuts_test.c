/* Ftrace bundles, whole or damaged, load the same wherever their chunks are cut. */
#include "tests/support/check.h"
#include "tests/support/load.h"

/* Three compact switches on CPU 0, and a waking on CPU 1 at the time of the second. */
#define SWITCHES                                                                          \
  "\x0a\x22\x0a\x20\x08\x00\x22\x1c\x2a\x01t\x0a\x03\x0a\x0a\x0a\x12\x03\x01\x01\x02\x1a" \
  "\x03\x01\x02\x01\x22\x03\x78\x78\x78\x32\x03\x00\x00\x00"
#define WAKING "\x0a\x0f\x0a\x0d\x08\x01\x12\x09\x08\x14\x10\x05\xa2\x01\x02\x10\x01"

static const char bundles[] = SWITCHES WAKING WAKING SWITCHES WAKING;

static void whole_trace(void **state) {
  (void)state;
  tsp_error err;
  tsp_str bytes = {bundles, sizeof bundles - 1};
  tsp_trace *trace = tsp_test_load(bytes, (tsp_load_options){.chunk_bytes = 7}, 3, &err);
  assert_non_null(trace);
  assert_int_equal(trace->tables[TSP_TABLE_sched].row_count, 5);
  assert_int_equal(trace->tables[TSP_TABLE_ftrace_event].row_count, 8);
  tsp_trace_release(trace);
  tsp_test_cuts_do_not_matter(bytes);
}

static void damaged_traces(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int round = 0; round < 60; round++) {
    char bytes[sizeof bundles];
    memcpy(bytes, bundles, sizeof bytes);
    for (size_t left = 1 + tsp_test_below(&seed, 3); left > 0; left--)
      bytes[tsp_test_below(&seed, sizeof bytes)] = (char)tsp_test_below(&seed, 256);
    tsp_test_cuts_do_not_matter((tsp_str){bytes, sizeof bytes - 1});
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(whole_trace),
                                     cmocka_unit_test(damaged_traces)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
