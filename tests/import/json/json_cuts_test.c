/* A JSON trace, whole, cut off or damaged, loads the same wherever its chunks are cut. */
#include "tests/support/check.h"
#include "tests/support/load.h"

#define EVENTS                                                                                   \
  "{\"ph\":\"B\",\"name\":\"caf\\u00e9 \\ud83d\\ude80\",\"pid\":\"app\",\"ts\":1.5e0},\n"        \
  "{\"ph\":\"E\",\"pid\":\"app\",\"ts\":2,\"args\":{\"decoys\":[{\"ph\":\"i\"},{\"ph\":1}]}},"   \
  "{\"args\":{\"a\":[1,null,-2.5,nan,true]},\"ph\":\"X\",\"pid\":\"app\",\"ts\":2,\"dur\":9},\n" \
  "{\"ph\":\"X\",\"name\":\"{\\\"ph\\\":1}\",\"pid\":\"app\",\"ts\":3,\"dur\":20},\n"            \
  "{\"ph\":\"b\",\"id2\":{\"local\":\"0x1\"},\"pid\":1,\"ts\":4,\"bind_id\":7},"                 \
  "{\"ph\":\"s\",\"id\":\"job\",\"pid\":1,\"ts\":4},\n"                                          \
  "{\"ph\":\"C\",\"name\":\"c\",\"pid\":1,\"ts\":5,\"args\":{\"x\":\"1.5\",\"y\":2}},"           \
  "{\"ph\":\"T\",\"name\":\"Running\",\"ts\":6,\"dur\":1,\"args\":{\"cpu\":1}},"                 \
  "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"args\":{\"name\":\"main\"}}"

static const char object_form[] =
    "\xef\xbb\xbf{\"other\":[\"a\\\"]\",{\"ph\":\"i\",\"ts\":1,\"tid\":9}],\"traceEvents\":[" EVENTS
    "],\"metadata\":{\"k\":[1],\"n\":0.5},\"displayTimeUnit\":\"ns\"}";

static void whole_traces(void **state) {
  (void)state;
  tsp_error err;
  tsp_trace *trace =
      tsp_test_load(tsp_str_of(object_form), (tsp_load_options){.chunk_bytes = 7}, 3, &err);
  assert_non_null(trace);
  assert_int_equal(trace->tables[TSP_TABLE_slice].row_count, 4);
  assert_int_equal(trace->tables[TSP_TABLE_counter].row_count, 2);
  tsp_trace_release(trace);

  tsp_test_cuts_do_not_matter(tsp_str_of(object_form));
  tsp_test_cuts_do_not_matter(TSP_STR("[" EVENTS "," EVENTS "]"));
  tsp_test_cuts_do_not_matter(TSP_STR(EVENTS "\n" EVENTS));
}

static void cut_traces(void **state) {
  (void)state;
  for (size_t size = 1; size < sizeof object_form; size += 7)
    tsp_test_cuts_do_not_matter((tsp_str){object_form, size});
}

static void damaged_traces(void **state) {
  (void)state;
  static const char bytes[] = "{}[]\",:\\ \n0e-.x";
  uint64_t seed = 1;
  for (int round = 0; round < 150; round++) {
    char text[sizeof object_form];
    memcpy(text, object_form, sizeof text);
    for (size_t left = 1 + tsp_test_below(&seed, 8); left > 0; left--)
      text[tsp_test_below(&seed, sizeof text)] = bytes[tsp_test_below(&seed, sizeof bytes)];
    tsp_test_cuts_do_not_matter((tsp_str){text, sizeof text - 1});
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(whole_traces), cmocka_unit_test(cut_traces),
                                     cmocka_unit_test(damaged_traces)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
