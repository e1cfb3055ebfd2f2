/* android_cuts_test.c: system and Android packets load alike wherever the input is cut. */
#include <stdio.h>

#include "tests/support/check.h"
#include "tests/support/load.h"

/* The file holds every case of tests/support/android_packets.py. */
static void cuts_do_not_matter(void **state) {
  (void)state;
  enum { MUTATIONS = 8, INTACT_BYTES = 64 };
  static char trace[1 << 16];
  FILE *file = fopen("tests/import/proto/android/all_cases.pftrace", "rb");
  assert_non_null(file);
  size_t size = fread(trace, 1, sizeof trace, file);
  assert_int_equal(fclose(file), 0);
  assert_in_range(size, INTACT_BYTES + 1, sizeof trace - 1);
  for (size_t i = 1; i <= MUTATIONS; i++) {
    tsp_test_cuts_do_not_matter((tsp_str){trace, size});
    trace[INTACT_BYTES + i * 2654435761U % (size - INTACT_BYTES)] = (char)i;
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(cuts_do_not_matter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
