/* What is written is, for each path: 8-byte fingerprint | the path | NUL */
#include "core/input/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

static uint64_t mix_status(uint64_t seed, const struct stat *status) {
  const uint64_t facts[] = {status->st_dev,
                            status->st_ino,
                            status->st_mode,
                            (uint64_t)status->st_size,
                            (uint64_t)status->st_mtim.tv_sec,
                            (uint64_t)status->st_mtim.tv_nsec,
                            (uint64_t)status->st_ctim.tv_sec,
                            (uint64_t)status->st_ctim.tv_nsec};
  return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

static uint64_t mix_bytes_at(uint64_t seed, int descriptor, off_t offset) {
  char bytes[END_BYTES];
  ssize_t size = pread(descriptor, bytes, sizeof bytes, offset);
  return XXH3_64bits_withSeed(bytes, (size_t)TSP_MAX(size, 0), seed);
}

static uint64_t mix_setting(uint64_t seed, const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return seed;
  seed = mix_bytes_at(seed, descriptor, 0);
  close(descriptor);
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
static bool wait_for_next_tick(struct timespec changed) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  double tick = changed.tv_nsec ? FINE_TICK_MS : COARSE_TICK_MS;
  double age = difftime(now.tv_sec, changed.tv_sec) * 1e3;
  age += (double)(now.tv_nsec - changed.tv_nsec) / 1e6;
  if (age >= tick || age <= -tick) return false;
  uv_sleep((unsigned)(tick - age) + 1);
  return true;
}

uint64_t tsp_file_fingerprint(int descriptor, bool waits) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) return 0;
  uint64_t facts = mix_status(0, &status);
  if (waits && wait_for_next_tick(status.st_ctim) &&
      (fstat(descriptor, &status) != 0 || mix_status(0, &status) != facts))
    return 0;
  uint64_t head = mix_bytes_at(facts, descriptor, 0);
  return mix_bytes_at(head, descriptor, TSP_MAX(status.st_size - END_BYTES, 0)) | 1;
}

uint64_t tsp_boot_fingerprint(void) {
  return mix_setting(0, "/proc/sys/kernel/random/boot_id");
}

/* Whether the kernel makes up the file's content as it is read, as in /proc and /sys. */
static bool is_live(const char *path, const struct stat *status) {
  struct statvfs system;
  return status->st_blocks == 0 && statvfs(path, &system) == 0 && system.f_blocks == 0;
}

/* Loads consult such files only for the kernel's symbols, which are too slow to read again. */
static uint64_t kernel_fingerprint(tsp_memory *scratch) {
  uint64_t hash = mix_setting(tsp_boot_fingerprint(), "/proc/sys/kernel/kptr_restrict");
  hash = mix_setting(hash, "/proc/sys/kernel/perf_event_paranoid");
  return mix_names(hash, "/sys/module", scratch);
}

/* 0 for a file that is changing. */
static uint64_t fingerprint_of(const char *path, bool waits, tsp_memory *scratch) {
  struct stat status;
  if (lstat(path, &status) != 0) return (uint64_t)errno;
  uint64_t link = S_ISLNK(status.st_mode) ? mix_status(0, &status) : 0;
  if (link && stat(path, &status) != 0) return link + (uint64_t)errno;
  if (S_ISDIR(status.st_mode)) return mix_names(link + status.st_ino, path, scratch);
  if (!S_ISREG(status.st_mode)) return link + status.st_mode;
  if (is_live(path, &status)) return kernel_fingerprint(scratch);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return mix_status(link + (uint64_t)errno, &status);
  uint64_t file = tsp_file_fingerprint(descriptor, waits);
  close(descriptor);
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
  struct stat status;
  bool exists = stat(path, &status) == 0;
  bool is_file = exists && S_ISREG(status.st_mode);
  bool is_folder = exists && S_ISDIR(status.st_mode);
  if (depth > MOST_DEPTH || witness->count > MOST_INPUT_PATHS ||
      (is_file ? is_live(path, &status) : depth == 0 && !is_folder))
    tsp_witness_spoil(witness);
  tsp_witness_note(witness, path);
  /* Links to folders are followed only where the user names them. */
  if (!is_folder || (depth > 0 && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))) return;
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
