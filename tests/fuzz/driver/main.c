/* main.c: gives libFuzzer the target that $FUZZ_TARGET names. See scripts/fuzz. */
#include <stdio.h>
#include <stdlib.h>

#include "core/input/folder.h"
#include "tests/fuzz/driver/mutate.h"

/* NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl*) */
void __ubsan_on_report(void);
void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                     unsigned *line, unsigned *column, char **address);
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
/* NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl*) */

static const tsp_fuzz_target targets[] = {TSP_FUZZ_TARGETS(TSP_FUZZ_LIST)};
static const tsp_fuzz_target *chosen;
static tsp_memory *memory;
static const char *folder;

static void remove_folder(void) {
  tsp_memory_free(memory);
}

/* Without a target, it lists them. */
int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  (void)argc, (void)argv;
  const char *name = getenv("FUZZ_TARGET");
  for (size_t i = 0; i < TSP_COUNT_OF(targets); i++) {
    if (!name) puts(targets[i].name);
    if (name && strcmp(name, targets[i].name) == 0) chosen = &targets[i];
  }
  if (!chosen) exit(name != NULL);
  tsp_error err;
  memory = tsp_memory_new();
  if (tsp_folder_make_temporary(memory, &folder, &err) != TSP_OK || atexit(remove_folder)) abort();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  /* The first two ways are the quick ones. */
  unsigned way = size / TSP_FUZZ_WAYS % 3 ? size % 2 : size % TSP_FUZZ_WAYS;
  chosen->run((tsp_fuzz_input){{(const char *)data, size}, way, folder});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  return tsp_fuzz_mutate(chosen->shape, data, size, capacity, seed);
}

/* Of all that UBSan reports, only NULL + 0 is let pass: it is the end of an empty array, which gcc
 * accepts and the next C standard defines. */
void __ubsan_on_report(void) {
  const char *kind = NULL;
  const char *message = NULL;
  const char *file = NULL;
  unsigned line = 0;
  unsigned column = 0;
  char *address = NULL;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  if (strcmp(kind, "nullptr-with-offset") == 0) return;
  (void)fprintf(stderr, "%s:%u:%u: ERROR: %s\n", file, line, column, message);
  abort();
}
