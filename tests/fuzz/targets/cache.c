/* cache.c: the target that damages a cache's entry. An entry suits only the build that wrote it, so
 * an input is a list of changes to a fresh one.
 *
 * A damaged file must be refused, or else be readable throughout. Its digest stops nearly all, so
 * half of the ways go around that, to the image's own checks of where its parts are. */
#include "core/cache/cache.h"

#include <stdlib.h>

#include "core/cache/image.h"
#include "core/symbols/search.h"
#include "tests/fuzz/targets/harness.h"

typedef struct change {
  uint32_t place; /* In words: from the start if it is even, and else from the end. */
  uint32_t kind;
  uint64_t value;
} change;

enum { SET, ADD, CUT, CHANGE_KINDS };

/* Returns the new size. */
static size_t damage(char *bytes, size_t size, tsp_str changes) {
  for (change next; changes.size >= sizeof next && size >= sizeof next.value;
       changes = tsp_str_skip(changes, sizeof next)) {
    memcpy(&next, changes.data, sizeof next);
    size_t words = size / sizeof next.value;
    size_t word = next.place / 2 % words;
    size_t at = (next.place % 2 ? words - 1 - word : word) * sizeof next.value;
    uint64_t old = 0;
    memcpy(&old, bytes + at, sizeof old);
    if (next.kind % CHANGE_KINDS == ADD) next.value += old;
    if (next.kind % CHANGE_KINDS == CUT)
      size = at;
    else
      memcpy(bytes + at, &next.value, sizeof next.value);
  }
  return size;
}

static tsp_str fresh_entry(const tsp_cache_entry *entry, const char *folder) {
  static tsp_str bytes;
  if (bytes.data) return bytes;
  static tsp_memory *lasting;
  lasting = tsp_memory_new();
  tsp_error err;
  tsp_witness *nothing = tsp_witness_new(lasting);
  if (tsp_cache_save(entry, nothing, tsp_fuzz_sample_trace(folder), &err) != TSP_OK) abort();
  tsp_trace *whole = tsp_cache_open(entry);
  if (!whole) abort();
  tsp_fuzz_read_tables(whole);
  tsp_trace_release(whole);
  return bytes = tsp_fuzz_read(lasting, entry->path);
}

void tsp_fuzz_cache(tsp_fuzz_input input) {
  tsp_memory *memory = tsp_memory_new();
  tsp_load_options options = {.threads = 1, .cache_folder = input.folder};
  const tsp_cache_entry *entry = tsp_cache_entry_of(memory, &options, NULL, 0);
  tsp_str fresh = fresh_entry(entry, input.folder);
  char *bytes = memcpy(tsp_alloc(memory, fresh.size), fresh.data, fresh.size);
  tsp_str damaged = {bytes, damage(bytes, fresh.size, input.bytes)};
  tsp_trace *trace = NULL;
  tsp_error err;
  if (input.way % 2) {
    tsp_fuzz_write(memory, input.folder, tsp_file_name(entry->path), damaged);
    trace = tsp_cache_open(entry);
    tsp_fuzz_read_tables(trace);
  } else if (damaged.size >= TSP_IMAGE_ALIGNMENT && tsp_trace_new(&trace, &err) == TSP_OK) {
    /* With no paths to witness, the header is padded to this. */
    tsp_image_open(tsp_str_skip(damaged, TSP_IMAGE_ALIGNMENT), trace);
  }
  tsp_trace_release(trace);
  tsp_memory_free(memory);
}
