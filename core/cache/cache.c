/* An entry is
 *
 *   header | what the witness wrote | zeros, for alignment | the image
 *
 * A small one is checked against its digest whenever it is opened. Reading a large one would take
 * too long, so once it is known to be whole, a seal beside it holds its fingerprint. Any write to
 * the entry breaks the seal, and so does a new boot, before which pages may not have reached the
 * disk. Then it is read in full once more. */
#include "core/cache/cache.h"

#include <errno.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/descriptor.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/base/spill.h"
#include "core/base/system.h"
#include "core/cache/image.h"
#include "core/cache/prune.h"

#define MAGIC "Tracespool cache"

enum { ALWAYS_CHECKED_BYTES = 64 << 20, STRIPE_BYTES = 8 << 20, READ_BYTES = 128 << 10 };

typedef struct header {
  char magic[sizeof MAGIC - 1];
  uint64_t key;
  uint64_t file_size;
  uint64_t witness_size, witness_digest;
  uint64_t digest; /* Of all that follows the header. */
} header;

/* The scope closes it and, while it has a path, removes it. */
typedef struct open_file {
  int descriptor;
  char *path;
} open_file;

static void close_file(void *context) {
  open_file *file = context;
  if (file->path) (void)tsp_unlink(file->path);
  if (file->descriptor >= 0) tsp_close(file->descriptor);
  *file = (open_file){-1, NULL};
}

static open_file *new_file(tsp_memory *memory) {
  open_file *file = TSP_NEW(memory, open_file);
  file->descriptor = -1;
  tsp_memory_defer(memory, close_file, file);
  return file;
}

static bool read_at(int descriptor, void *into, size_t size, uint64_t offset) {
  return tsp_read_at(descriptor, into, size, (int64_t)offset) == (ssize_t)size;
}

static uint64_t image_offset(const header *head) {
  uint64_t end = sizeof *head + head->witness_size;
  return (end + TSP_IMAGE_ALIGNMENT - 1) / TSP_IMAGE_ALIGNMENT * TSP_IMAGE_ALIGNMENT;
}

typedef struct digesting {
  int descriptor;
  uint64_t size;
  _Atomic uint64_t sum;
  atomic_bool failed;
} digesting;

/* Reading costs no more than mapping would, adds nothing to the resident size, and fails softly. */
static void digest_stripe(void *context, size_t index, tsp_memory *scratch) {
  digesting *self = context;
  char *bytes = tsp_alloc(scratch, READ_BYTES);
  uint64_t start = sizeof(header) + (uint64_t)index * STRIPE_BYTES;
  uint64_t end = TSP_MIN(start + STRIPE_BYTES, self->size);
  for (uint64_t at = start; at < end; at += READ_BYTES) {
    size_t size = TSP_MIN(end - at, READ_BYTES);
    if (!read_at(self->descriptor, bytes, size, at)) self->failed = true;
    self->sum += XXH3_64bits_withSeed(bytes, size, at);
  }
}

static bool digest(const tsp_cache_entry *entry, int descriptor, uint64_t size, uint64_t *out) {
  digesting self = {descriptor, .size = size};
  tsp_parallel_for(entry->threads, size / STRIPE_BYTES + 1, digest_stripe, &self);
  *out = self.sum;
  return !self.failed;
}

/* A seal that is torn or missing costs only time. */
static void write_seal(const tsp_cache_entry *entry, uint64_t fingerprint) {
  if (!fingerprint) return;
  uint64_t seal = fingerprint ^ tsp_boot_id();
  (void)tsp_unlink(entry->seal_path);
  int file = tsp_open(entry->seal_path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0600);
  if (file < 0) return;
  (void)tsp_descriptor_write(file, (tsp_str){(const char *)&seal, sizeof seal});
  tsp_close(file);
}

/* Another user's file is never believed: a digest shows damage, but anyone can make one. */
static int open_own(const char *path, uint64_t *size) {
  int file = tsp_open(path, UV_FS_O_RDONLY | UV_FS_O_NOFOLLOW | UV_FS_O_NONBLOCK, 0);
  uv_stat_t status;
  if (file < 0) return -1;
  if (tsp_fstat(file, &status) == 0 && tsp_stat_is(&status, S_IFREG) &&
      status.st_uid == tsp_user_id()) {
    *size = status.st_size;
    return file;
  }
  tsp_close(file);
  return -1;
}

static bool is_sealed(const tsp_cache_entry *entry, int descriptor) {
  uint64_t size = 0;
  uint64_t seal = 0;
  int file = open_own(entry->seal_path, &size);
  if (file < 0) return false;
  bool is_read = read_at(file, &seal, sizeof seal, 0);
  tsp_close(file);
  return is_read && seal == (tsp_file_fingerprint(descriptor, false) ^ tsp_boot_id());
}

static bool is_intact(const tsp_cache_entry *entry, int descriptor, const header *head) {
  bool is_large = head->file_size > ALWAYS_CHECKED_BYTES;
  if (is_large && is_sealed(entry, descriptor)) return true;
  uint64_t fingerprint = is_large ? tsp_file_fingerprint(descriptor, true) : 0;
  uint64_t found = 0;
  if (!digest(entry, descriptor, head->file_size, &found) || found != head->digest) return false;
  write_seal(entry, fingerprint);
  return true;
}

static bool is_current(const tsp_cache_entry *entry, int descriptor, uint64_t size, header *head) {
  if (!read_at(descriptor, head, sizeof *head, 0) ||
      memcmp(head->magic, MAGIC, sizeof head->magic) != 0 || head->key != entry->key ||
      head->file_size != size || head->witness_size > size || image_offset(head) > size)
    return false;
  char *written = tsp_try_alloc(entry->memory, head->witness_size);
  return written && read_at(descriptor, written, head->witness_size, sizeof *head) &&
         XXH3_64bits(written, head->witness_size) == head->witness_digest &&
         tsp_witness_holds((tsp_str){written, head->witness_size}, entry->memory);
}

typedef struct mapping {
  int descriptor;
  const header *head;
  tsp_trace *trace;
} mapping;

static void unmap(void *extent) {
  tsp_spill_unmap_file(extent);
}

static tsp_status map_trace(void *context, tsp_error *err) {
  (void)err;
  const mapping *self = context;
  const void *bytes = NULL;
  tsp_extent *extent = tsp_spill_map_file(self->descriptor, self->head->file_size, &bytes);
  if (!extent) return TSP_NO_MEMORY;
  tsp_memory_defer(self->trace->memory, unmap, extent);
  self->trace->cached_bytes = self->head->file_size;
  tsp_str image = tsp_str_skip((tsp_str){bytes, self->head->file_size}, image_offset(self->head));
  return tsp_image_open(image, self->trace) ? TSP_OK : TSP_BAD_INPUT;
}

tsp_trace *tsp_cache_open(const tsp_cache_entry *entry) {
  open_file *file = new_file(entry->memory);
  uint64_t size = 0;
  file->descriptor = open_own(entry->path, &size);
  header head;
  mapping self = {file->descriptor, &head, NULL};
  tsp_error err;
  bool is_open = file->descriptor >= 0 && is_current(entry, file->descriptor, size, &head) &&
                 is_intact(entry, file->descriptor, &head) &&
                 tsp_trace_new(&self.trace, &err) == TSP_OK &&
                 tsp_guard(map_trace, &self, &err) == TSP_OK;
  close_file(file);
  if (is_open) return self.trace;
  tsp_trace_release(self.trace);
  return NULL;
}

void tsp_cache_make_folder(const char *folder) {
  char path[TSP_PATH_BYTES];
  for (size_t size = 0; size < sizeof path; size++) {
    path[size] = '\0';
    if (tsp_is_separator(folder[size]) || folder[size] == '\0') (void)tsp_make_private_folder(path);
    if ((path[size] = folder[size]) == '\0') return;
  }
}

/* False, with errno set, on failure. */
static bool fill(const tsp_cache_entry *entry, int descriptor, tsp_str witnessed,
                 const tsp_trace *trace, header *head) {
  *head = (header){.key = entry->key, .witness_size = witnessed.size};
  memcpy(head->magic, MAGIC, sizeof head->magic);
  head->witness_digest = XXH3_64bits(witnessed.data, witnessed.size);
  if (lseek(descriptor, sizeof *head, SEEK_SET) < 0 ||
      !tsp_descriptor_write(descriptor, witnessed) ||
      lseek(descriptor, (off_t)image_offset(head), SEEK_SET) < 0 ||
      !tsp_image_write(trace, descriptor, entry->memory))
    return false;
  head->file_size = (uint64_t)lseek(descriptor, 0, SEEK_CUR);
  errno = EIO;
  return digest(entry, descriptor, head->file_size, &head->digest) &&
         tsp_write_at(descriptor, head, sizeof *head, 0) == sizeof *head;
}

tsp_status tsp_cache_save(const tsp_cache_entry *entry, const tsp_witness *witness,
                          const tsp_trace *trace, tsp_error *err) {
  tsp_buffer witnessed = {.memory = entry->memory};
  if (!tsp_witness_write(witness, &witnessed)) return TSP_OK;
  tsp_survive_size_limits();
  tsp_cache_make_folder(entry->folder);
  tsp_cache_prune(entry);

  tsp_buffer temporary = {.memory = entry->memory};
  tsp_buffer_printf(&temporary, "%s.XXXXXX", entry->path);
  open_file *file = new_file(entry->memory);
  int code = file->descriptor = tsp_open_unique((char *)temporary.data);
  if (code >= 0) file->path = (char *)temporary.data;
  header head = {0};
  if (file->path && !fill(entry, file->descriptor, tsp_buffer_str(&witnessed), trace, &head))
    return tsp_fail(err, TSP_IO_ERROR, "%s", strerror(errno));
  if (file->path) code = tsp_rename(file->path, entry->path);
  if (code < 0) return tsp_fail(err, TSP_IO_ERROR, "%s", uv_strerror(code));
  file->path = NULL;
  if (head.file_size > ALWAYS_CHECKED_BYTES)
    write_seal(entry, tsp_file_fingerprint(file->descriptor, true));
  return TSP_OK;
}
