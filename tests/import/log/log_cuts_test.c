/* A log, whole or damaged, loads the same wherever its chunks are cut. */
#include "tests/support/check.h"
#include "tests/support/load.h"

#define TWICE(text) text text
#define CLOUD "2019-05-10 05:02:30,000 - a.py[DEBUG]: "

static const char *const logs[] = {
    "\xef\xbb\xbf$ dmesg\r\n[    2.000000] a\r\n  b\r\n\r\n  c\r\n<3>[    1.000000][ T1] d\r\n"
    "kern  :warn  : [    3.000000 <  1.000000>]\r\n e\r\n f\r\n\x1b[32m[\xc2\xa0  3.000000] "
    "\x1b[0mg\r\n",
    "--------- beginning of main\n12-31 23:59:59.000 7 8 I A: x took 1s5ms\n\tat y\n"
    "01-01 00:00:00.000 W/B( 7): Displayed z: +5ms\n[ 12-31 23:59:59.500 7: 8 E/C ]\nlong\nform\n\n"
    "1557432150.000 root 7 8 I D: GC freed 1, total 2.5 ms\n",
    "2019/05/09 20:02:40.842999 INFO Daemon a\rb\r2019-05-09T20:02:40.1Z ERROR T ExtHandler c\r"
    "2019/05/09 20:02:40 ERROR:d\r2019/13/09 20:02:40 e\r2019/05/09 20:02:41 f\rg\r",
    TWICE(TWICE(
        TWICE(TWICE(CLOUD "early\nand more\n" CLOUD "Cloud-init v. 1 running 'init' at Thu, 09 May "
                          "2019 20:02:30 +0000. Up 1.00 seconds.\n" CLOUD "start: a/b: c\n" CLOUD
                          "finish: a/b: FAIL: d\n")))),
};

static void whole_logs(void **state) {
  (void)state;
  static const size_t entries[] = {4, 4, 4, 64};
  for (size_t i = 0; i < TSP_COUNT_OF(logs); i++) {
    tsp_error err;
    tsp_trace *trace =
        tsp_test_load(tsp_str_of(logs[i]), (tsp_load_options){.chunk_bytes = 7}, 3, &err);
    assert_non_null(trace);
    assert_int_equal(trace->tables[TSP_TABLE_log].row_count, entries[i]);
    tsp_trace_release(trace);
    tsp_test_cuts_do_not_matter(tsp_str_of(logs[i]));
  }
}

static void damaged_logs(void **state) {
  (void)state;
  static const char marks[] = "[]<>():+-./, \n\r09sZT\xff";
  tsp_buffer log = {.memory = tsp_memory_new()};
  uint64_t seed = 5;
  for (size_t round = 0; round < 120; round++) {
    log.size = 0;
    tsp_buffer_append(&log, tsp_str_of(logs[round % TSP_COUNT_OF(logs)]));
    for (size_t i = 0; i <= log.size / 60; i++)
      log.data[tsp_test_below(&seed, log.size)] =
          (uint8_t)marks[tsp_test_below(&seed, sizeof marks)];
    log.size -= tsp_test_below(&seed, 40);
    tsp_test_cuts_do_not_matter(tsp_buffer_str(&log));
  }
  tsp_memory_free(log.memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(whole_logs), cmocka_unit_test(damaged_logs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
