/* Ftrace text, whole, cut off or damaged, loads the same wherever its chunks are cut. */
#include "tests/support/check.h"
#include "tests/support/load.h"

/* NL is a line end as the text around the events spells it. */
#define EVENTS(NL)                                                                            \
  "# tracer: nop" NL                                                                          \
  " <idle>-0 (-----) [000] d..3 1.000010: sched_switch: prev_comm=swapper/0 prev_pid=0 "      \
  "prev_prio=120 prev_state=R ==> next_comm=app next_pid=7 next_prio=120" NL                  \
  " app-7 (    7) [000] ...1 1.000020: tracing_mark_write: B|7|work" NL                       \
  " app-7 0d..2 1000030us+: sched_waking: pid=9 comm=a b [x=1]" NL "CPU:0 [LOST 3 EVENTS]" NL \
  " app-7 [000] 1.000040: irq_handler_exit: irq=5 ret=handled" NL                             \
  " app-7 [000] 1.000045: block_io_start: 8,0 R 512 () 64 + 1 [app]" NL                       \
  " app-7 [000] 1.000050: print: 0xffs: E|7" NL                                               \
  " app-7 [000] 1.000060: sched_switch: app:7 [120] D|K ==> a:b:9 [98]" NL
#define SECTION "<script class=\"trace-data\" type=\"application/text\">\n"

static const char *const traces[] = {
    "\xef\xbb\xbf$ cat trace\r\n" EVENTS("\r\n"),
    "<html>\n x-1 [0] 1.0: print: B|1|decoy\n" SECTION
    "PROCESS DUMP\nUSER PID PPID\nu 7 1 0 0 w 0 S app app\nUSER PID TID CMD\nu 7 8 "
    "pool\n</script>\n" SECTION
    "{}</script>\n" SECTION EVENTS("\n") "</script>\n x-1 [0] 1.0: print: B|1|decoy\n",
    "{\"systemTraceEvents\":\"\\\\n \\\"\\u00e9\\n" EVENTS("\\n") "\",\"traceEvents\":[]}",
};

static void whole_traces(void **state) {
  (void)state;
  for (size_t i = 0; i < TSP_COUNT_OF(traces); i++) {
    tsp_error err;
    tsp_trace *trace =
        tsp_test_load(tsp_str_of(traces[i]), (tsp_load_options){.chunk_bytes = 7}, 3, &err);
    assert_non_null(trace);
    assert_int_equal(trace->tables[TSP_TABLE_slice].row_count, 2);
    assert_int_equal(trace->tables[TSP_TABLE_sched].row_count, 2);
    tsp_trace_release(trace);
    tsp_test_cuts_do_not_matter(tsp_str_of(traces[i]));
  }
}

static void cut_traces(void **state) {
  (void)state;
  for (size_t i = 0; i < TSP_COUNT_OF(traces); i++)
    for (size_t size = 1; size < strlen(traces[i]); size += 23)
      tsp_test_cuts_do_not_matter((tsp_str){traces[i], size});
}

static void damaged_traces(void **state) {
  (void)state;
  static const char bytes[] = "-[]():=|.\"\\ \n\r09x#<\xff";
  uint64_t seed = 1;
  for (size_t round = 0; round < 150; round++) {
    char text[1024];
    tsp_str whole = tsp_str_of(traces[round % TSP_COUNT_OF(traces)]);
    assert_in_range(whole.size, 1, sizeof text);
    memcpy(text, whole.data, whole.size);
    for (size_t left = 1 + tsp_test_below(&seed, 12); left > 0; left--)
      text[tsp_test_below(&seed, whole.size)] = bytes[tsp_test_below(&seed, sizeof bytes)];
    tsp_test_cuts_do_not_matter((tsp_str){text, whole.size});
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(whole_traces), cmocka_unit_test(cut_traces),
                                     cmocka_unit_test(damaged_traces)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
