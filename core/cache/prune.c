#include "core/cache/prune.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/files.h"
#include "core/input/folder.h"

#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define ENTRY_PATTERN HEX4 HEX4 HEX4 HEX4 TSP_CACHE_SUFFIX
#define MOST_BYTES (20ULL << 30)

enum {
  MOST_ENTRIES = 1000,
  DISK_SHARE = 10, /* A tenth. */
  UNUSED_SECONDS = 30 * 24 * 3600,
  ABANDONED_SECONDS = 3600,
};

typedef struct candidate {
  const char *path;
  time_t used;
  uint64_t size;
} candidate;

static int newest_first(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  return (a->used < b->used) - (a->used > b->used);
}

static uint64_t room_in(const char *folder) {
  uint64_t size = 0;
  if (tsp_disk_bytes(folder, &size) != 0) return MOST_BYTES;
  return TSP_MIN(MOST_BYTES, size / DISK_SHARE);
}

static void remove_entry(const char *path, tsp_memory *memory) {
  tsp_buffer seal = {.memory = memory};
  tsp_buffer_printf(&seal, "%s" TSP_SEAL_SUFFIX, path);
  (void)tsp_unlink((const char *)seal.data);
  (void)tsp_unlink(path);
}

void tsp_cache_prune(const tsp_cache_entry *kept) {
  tsp_memory *memory = kept->memory;
  tsp_names names;
  tsp_error err;
  if (tsp_folder_list(memory, kept->folder, &names, &err) != TSP_OK) return;
  time_t now = time(NULL);
  TSP_ARRAY(candidate) entries = {0};
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.items[i];
    const char *path = tsp_path_join(memory, kept->folder, name);
    uv_stat_t file;
    if (strcmp(name, strrchr(kept->path, '/') + 1) == 0 || tsp_lstat(path, &file) != 0) continue;
    if (fnmatch(ENTRY_PATTERN, name, 0) == 0)
      *TSP_PUSH(memory, &entries) =
          (candidate){path, TSP_MAX(file.st_atim.tv_sec, file.st_mtim.tv_sec), file.st_size};
    else if (fnmatch(ENTRY_PATTERN ".??????", name, 0) == 0 &&
             difftime(now, file.st_mtim.tv_sec) > ABANDONED_SECONDS)
      (void)tsp_unlink(path);
  }
  if (entries.count) qsort(entries.items, entries.count, sizeof *entries.items, newest_first);
  uint64_t room = room_in(kept->folder);
  for (size_t i = 0; i < entries.count; i++) {
    const candidate *entry = &entries.items[i];
    if (i >= MOST_ENTRIES || entry->size > room || difftime(now, entry->used) > UNUSED_SECONDS)
      remove_entry(entry->path, memory);
    else
      room -= entry->size;
  }
}
