/* What is written is, for each path: 8-byte fingerprint | the path | NUL */
#include "core/input/witness.h"

#include <stdatomic.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/files.h"
#include "core/base/system.h"
#include "core/input/folder.h"

enum {
  END_BYTES = 16 << 10,
  FINE_TICK_MS = 20,     /* File times come from a clock that moves every 1 to 10 ms, */
  COARSE_TICK_MS = 2020, /* and some file systems keep only every other second. */
  MOST_DEPTH = 100,
  MOST_INPUT_PATHS = 1 << 18,
};

typedef struct sighting {
  struct sighting *next;
  uint64_t fingerprint;
  char path[];
} sighting;

struct tsp_witness {
  tsp_memory *memory;
  _Atomic(sighting *) newest;
  atomic_size_t count;
  atomic_bool is_spoilt;
};

static uint64_t mix_status(uint64_t seed, const uv_stat_t *status) {
  const uint64_t facts[] = {status->st_dev,
                            status->st_ino,
                            status->st_mode,
                            status->st_size,
                            (uint64_t)status->st_mtim.tv_sec,
                            (uint64_t)status->st_mtim.tv_nsec,
                            (uint64_t)status->st_ctim.tv_sec,
                            (uint64_t)status->st_ctim.tv_nsec};
  return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

static uint64_t mix_bytes_at(uint64_t seed, int descriptor, int64_t offset) {
  char bytes[END_BYTES];
  int size = tsp_read_at(descriptor, bytes, sizeof bytes, offset);
  return XXH3_64bits_withSeed(bytes, (size_t)TSP_MAX(size, 0), seed);
}

static uint64_t mix_setting(uint64_t seed, const char *path) {
  int descriptor = tsp_open(path, UV_FS_O_RDONLY, 0);
  if (descriptor < 0) return seed;
  seed = mix_bytes_at(seed, descriptor, 0);
  tsp_close(descriptor);
  return seed;
}

static uint64_t mix_names(uint64_t seed, const char *folder, tsp_memory *scratch) {
  tsp_names names;
  tsp_error err;
  if (tsp_folder_list(scratch, folder, &names, &err) != TSP_OK) return seed;
  for (size_t i = 0; i < names.count; i++)
    if (!strstr(names.items[i], TSP_CACHE_SUFFIX))
      seed = XXH3_64bits_withSeed(names.items[i], strlen(names.items[i]), seed);
  return seed + 1;
}

/* Returns whether it waited. */
static bool wait_for_next_tick(uv_timespec_t changed) {
  uv_timeval64_t now;
  uv_gettimeofday(&now);
  double tick = changed.tv_nsec ? FINE_TICK_MS : COARSE_TICK_MS;
  double age = (double)(now.tv_sec - changed.tv_sec) * 1e3;
  age += now.tv_usec / 1e3 - (double)changed.tv_nsec / 1e6;
  if (age >= tick || age <= -tick) return false;
  uv_sleep((unsigned)(tick - age) + 1);
  return true;
}

uint64_t tsp_file_fingerprint(int descriptor, bool waits) {
  uv_stat_t status;
  if (tsp_fstat(descriptor, &status) != 0) return 0;
  uint64_t facts = mix_status(0, &status);
  if (waits && wait_for_next_tick(status.st_ctim) &&
      (tsp_fstat(descriptor, &status) != 0 || mix_status(0, &status) != facts))
    return 0;
  uint64_t head = mix_bytes_at(facts, descriptor, 0);
  return mix_bytes_at(head, descriptor, TSP_MAX((int64_t)status.st_size - END_BYTES, 0)) | 1;
}

/* Whether the kernel makes up the file's content as it is read, as in /proc and /sys. */
static bool is_live(const char *path, const uv_stat_t *status) {
  uint64_t disk_bytes = 0;
  return status->st_blocks == 0 && tsp_disk_bytes(path, &disk_bytes) == 0 && disk_bytes == 0;
}

/* Loads consult such files only for the kernel's symbols, which are too slow to read again. */
static uint64_t kernel_fingerprint(tsp_memory *scratch) {
  uint64_t hash = mix_setting(tsp_boot_id(), "/proc/sys/kernel/kptr_restrict");
  hash = mix_setting(hash, "/proc/sys/kernel/perf_event_paranoid");
  return mix_names(hash, "/sys/module", scratch);
}

/* 0 for a file that is changing. */
static uint64_t fingerprint_of(const char *path, bool waits, tsp_memory *scratch) {
  uv_stat_t status;
  int code = tsp_lstat(path, &status);
  if (code != 0) return (uint64_t)code;
  uint64_t link = tsp_stat_is(&status, S_IFLNK) ? mix_status(0, &status) : 0;
  if (link) code = tsp_file_stat(path, &status);
  if (code != 0) return link + (uint64_t)code;
  if (tsp_stat_is(&status, S_IFDIR)) return mix_names(link + status.st_ino, path, scratch);
  if (!tsp_stat_is(&status, S_IFREG)) return link + status.st_mode;
  if (is_live(path, &status)) return kernel_fingerprint(scratch);
  int descriptor = tsp_open(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | UV_FS_O_NOCTTY, 0);
  if (descriptor < 0) return mix_status(link + (uint64_t)descriptor, &status);
  uint64_t file = tsp_file_fingerprint(descriptor, waits);
  tsp_close(descriptor);
  return file ? file + link : 0;
}

tsp_witness *tsp_witness_new(tsp_memory *memory) {
  tsp_witness *witness = TSP_NEW(memory, tsp_witness);
  witness->memory = memory;
  return witness;
}

void tsp_witness_spoil(tsp_witness *witness) {
  if (witness) witness->is_spoilt = true;
}

void tsp_witness_note(tsp_witness *witness, const char *path) {
  if (!witness || witness->is_spoilt) return;
  size_t size = strlen(path) + 1;
  sighting *seen = tsp_alloc(witness->memory, sizeof *seen + size);
  memcpy(seen->path, path, size);
  seen->fingerprint = fingerprint_of(path, true, witness->memory);
  if (!seen->fingerprint) tsp_witness_spoil(witness);
  seen->next = atomic_exchange(&witness->newest, seen);
  witness->count++;
}

static void note_tree(tsp_witness *witness, const char *path, unsigned depth) {
  uv_stat_t status;
  bool exists = tsp_file_stat(path, &status) == 0;
  bool is_file = exists && tsp_stat_is(&status, S_IFREG);
  bool is_folder = exists && tsp_stat_is(&status, S_IFDIR);
  if (depth > MOST_DEPTH || witness->count > MOST_INPUT_PATHS ||
      (is_file ? is_live(path, &status) : depth == 0 && !is_folder))
    tsp_witness_spoil(witness);
  tsp_witness_note(witness, path);
  /* Links to folders are followed only where the user names them. */
  if (!is_folder || (depth > 0 && tsp_lstat(path, &status) == 0 && tsp_stat_is(&status, S_IFLNK)))
    return;
  tsp_names names;
  tsp_error err;
  if (tsp_folder_list(witness->memory, path, &names, &err) != TSP_OK) return;
  for (size_t i = 0; i < names.count && !witness->is_spoilt; i++)
    if (!strstr(names.items[i], TSP_CACHE_SUFFIX))
      note_tree(witness, tsp_path_join(witness->memory, path, names.items[i]), depth + 1);
}

void tsp_witness_note_input(tsp_witness *witness, const char *path) {
  if (strcmp(path, "-") == 0) tsp_witness_spoil(witness);
  if (witness) note_tree(witness, path, 0);
}

bool tsp_witness_write(const tsp_witness *witness, tsp_buffer *out) {
  if (witness->is_spoilt) return false;
  for (const sighting *seen = witness->newest; seen; seen = seen->next) {
    tsp_buffer_append(out, (tsp_str){(const char *)&seen->fingerprint, sizeof seen->fingerprint});
    tsp_buffer_append(out, (tsp_str){seen->path, strlen(seen->path) + 1});
  }
  return true;
}

bool tsp_witness_holds(tsp_str written, tsp_memory *scratch) {
  for (uint64_t then = 0; written.size > sizeof then;) {
    memcpy(&then, written.data, sizeof then);
    tsp_str path = tsp_str_skip(written, sizeof then);
    size_t size = strnlen(path.data, path.size);
    if (size == path.size || fingerprint_of(path.data, false, scratch) != then) return false;
    written = tsp_str_skip(path, size + 1);
  }
  return written.size == 0;
}
