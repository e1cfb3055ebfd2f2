/* profile_cuts_test.c: profiles load alike wherever the input is cut, whole or damaged. */
#include "core/input/file.h"
#include "tests/support/check.h"
#include "tests/support/load.h"

typedef struct collector {
  tsp_stream stream;
  tsp_buffer bytes;
} collector;

static tsp_status collect(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  (void)err;
  tsp_buffer_append(&TSP_CONTAINER_OF(stream, collector, stream)->bytes, bytes);
  return TSP_OK;
}

static void cuts_do_not_matter(void **state) {
  enum { COPIES = 3, MUTATIONS = 6 };
  collector file = {{.write = collect}, {.memory = tsp_memory_new()}};
  tsp_error err;
  for (size_t i = 0; i < COPIES; i++)
    assert_int_equal(tsp_file_stream(*state, &file.stream, &err), TSP_OK);
  size_t size = file.bytes.size / COPIES;
  for (size_t i = 1; i <= MUTATIONS; i++) {
    tsp_test_cuts_do_not_matter(tsp_buffer_str(&file.bytes));
    file.bytes.data[size + i * 2654435761U % (file.bytes.size - size)] = "\n\r ;:("[i - 1];
  }
  tsp_memory_free(file.bytes.memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(cuts_do_not_matter, "tests/import/profiles/perf_script.txt"),
      cmocka_unit_test_prestate(cuts_do_not_matter, "tests/import/profiles/collapsed.txt"),
      cmocka_unit_test_prestate(cuts_do_not_matter, "tests/import/profiles/all_cases.pftrace"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
