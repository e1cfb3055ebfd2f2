/* Replays the inputs that once made a fuzz target fail, each in every way. Run it from the root of
 * the repository, and under the sanitizers, which are what notices most of those faults. */
#include <unistd.h>

#include "core/input/folder.h"
#include "tests/fuzz/targets/harness.h"
#include "tests/support/check.h"

#define FINDINGS "tests/fuzz/findings"

enum { HANG_SECONDS = 60 };

static const tsp_fuzz_target targets[] = {TSP_FUZZ_TARGETS(TSP_FUZZ_LIST)};

static tsp_names names_in(tsp_memory *memory, const char *folder) {
  tsp_names names;
  tsp_error err;
  if (tsp_folder_list(memory, folder, &names, &err) != TSP_OK) fail_msg("%s", err.message);
  assert_true(names.count > 0);
  return names;
}

static void replay(const tsp_fuzz_target *target, tsp_str bytes) {
  tsp_memory *memory = tsp_memory_new();
  tsp_error err;
  tsp_fuzz_input input = {.bytes = bytes};
  assert_int_equal(tsp_folder_make_temporary(memory, &input.folder, &err), TSP_OK);
  alarm(HANG_SECONDS);
  for (; input.way < TSP_FUZZ_WAYS; input.way++) target->run(input);
  alarm(0);
  tsp_memory_free(memory);
}

/* A target aborts if the trace, session, service or cache entry that it needs cannot be made. */
static void targets_can_start(void **state) {
  (void)state;
  for (size_t i = 0; i < TSP_COUNT_OF(targets); i++) replay(&targets[i], TSP_STR("SELECT 1"));
}

static void findings_stay_fixed(void **state) {
  (void)state;
  if (access(FINDINGS, F_OK) != 0) skip(); /* The first finding makes the folder. */
  tsp_memory *memory = tsp_memory_new();
  tsp_names folders = names_in(memory, FINDINGS);
  size_t known = 0;
  for (size_t f = 0; f < folders.count; f++) {
    for (const tsp_fuzz_target *at = targets; at < targets + TSP_COUNT_OF(targets); at++) {
      if (strcmp(at->name, folders.items[f]) != 0) continue;
      const char *folder = tsp_path_join(memory, FINDINGS, at->name);
      tsp_names files = names_in(memory, folder);
      for (size_t i = 0; i < files.count; i++) {
        const char *path = tsp_path_join(memory, folder, files.items[i]);
        print_message("%s\n", path);
        replay(at, tsp_fuzz_read(memory, path));
      }
      known++;
    }
  }
  assert_int_equal(known, folders.count);
  tsp_memory_free(memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(targets_can_start),
                                     cmocka_unit_test(findings_stay_fixed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
