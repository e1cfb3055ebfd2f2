/* Nothing but folders and regular files is ever made, and names lose their dots and roots, so no
 * member can lead out of the folder. */
#include "core/input/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

#include "core/base/buffer.h"
#include "core/base/files.h"
#include "core/base/system.h"
#include "core/input/file.h"

enum { BLOCK_BYTES = 256 << 10, TAR_MAGIC_AT = 257, MOST_NAME_PARTS = 32, MOST_PART_BYTES = 100 };

typedef struct reader {
  tsp_memory *memory;
  tsp_unpacking *unpacking;
  struct archive *archive;
  int descriptor;
  locale_t utf8; /* libarchive gives names in the thread's locale. */
  size_t member_count;
  tsp_buffer path;
  size_t folder_size;
  char *block;
} reader;

/* These two are read only around a tar, and by libarchive. */
static bool is_xz_or_bzip2(tsp_str head) {
  return tsp_str_starts_with(head, TSP_STR("\3757zXZ\0")) ||
         (head.size > 4 && tsp_str_starts_with(head, TSP_STR("BZh")) &&
          tsp_str_starts_with(tsp_str_skip(head, 4), TSP_STR("1AY&SY")));
}

bool tsp_is_archive(tsp_str head) {
  return is_xz_or_bzip2(head) || tsp_str_starts_with(head, TSP_STR("PK\3\4")) ||
         tsp_str_starts_with(head, TSP_STR("PK\5\6")) ||
         (head.size > TAR_MAGIC_AT && head.data[TAR_MAGIC_AT - 1] == '\0' &&
          tsp_str_starts_with(tsp_str_skip(head, TAR_MAGIC_AT), TSP_STR("ustar")));
}

static void close_reader(void *context) {
  reader *self = context;
  archive_read_free(self->archive);
  if (self->utf8) freelocale(self->utf8);
  if (self->descriptor >= 0) tsp_close(self->descriptor);
  self->descriptor = -1;
  self->archive = NULL;
  self->utf8 = NULL;
}

static const char *complaint(const reader *self) {
  const char *text = archive_error_string(self->archive);
  return text ? text : "the archive is damaged";
}

static tsp_status open_reader(reader *self, const char *path, tsp_error *err) {
  close_reader(self);
  self->member_count = 0;
  self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  self->archive = archive_read_new();
  if (!self->archive) return tsp_fail_no_memory(err);
  archive_read_support_format_zip(self->archive);
  archive_read_support_format_tar(self->archive);
  archive_read_support_filter_xz(self->archive);
  archive_read_support_filter_bzip2(self->archive);
  self->descriptor = tsp_open(path, UV_FS_O_RDONLY, 0);
  if (self->descriptor < 0)
    return tsp_fail(err, TSP_BAD_INPUT, "cannot open the archive: %s",
                    uv_strerror(self->descriptor));
  if (archive_read_open_fd(self->archive, self->descriptor, BLOCK_BYTES) < ARCHIVE_WARN)
    return tsp_fail(err, TSP_BAD_INPUT, "cannot open the archive: %s%s", complaint(self),
                    archive_errno(self->archive) == EILSEQ
                        ? ". Under xz or bzip2 only a tar is read: decompress any other file first"
                        : "");
  return TSP_OK;
}

/* Returns libarchive's result. */
static int next_member(reader *self, struct archive_entry **entry, const char **name) {
  locale_t outer = uselocale(self->utf8);
  int result = archive_read_next_header(self->archive, entry);
  *name = result == ARCHIVE_OK || result == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
  uselocale(outer);
  if (!*name) *name = "unnamed";
  self->member_count++;
  return result;
}

static bool is_end(int result) {
  return result != ARCHIVE_OK && result != ARCHIVE_WARN && result != ARCHIVE_FAILED;
}

/* Reads only the headers, so that an archive which is too large is refused before any writing. */
static tsp_status survey(reader *self, tsp_error *err) {
  int64_t total = 0;
  struct archive_entry *entry = NULL;
  for (const char *name = NULL; !is_end(next_member(self, &entry, &name));) {
    total = tsp_saturated_sum(total, TSP_MAX(archive_entry_size(entry), 0));
    TSP_TRY(self->unpacking->admit(self->unpacking, (uint64_t)total, true, err));
    if (self->member_count > TSP_MOST_ARCHIVE_MEMBERS)
      return tsp_fail(err, TSP_OVER_LIMIT, "an archive has more than the limit of %d members",
                      TSP_MOST_ARCHIVE_MEMBERS);
  }
  return TSP_OK;
}

/* Sets the path for a member, and makes the folders above it. */
static void make_path(reader *self, const char *name) {
  static const char separators[] = "/\\:";
  tsp_buffer *path = &self->path;
  path->size = self->folder_size;
  for (size_t parts = 0; *(name += strspn(name, separators));) {
    size_t size = strcspn(name, separators);
    if (strspn(name, ". ") < size && parts++ < MOST_NAME_PARTS) {
      if (path->size > self->folder_size) (void)tsp_make_private_folder((const char *)path->data);
      size_t start = path->size + 1;
      tsp_buffer_printf(path, "/%.*s", (int)TSP_MIN(size, MOST_PART_BYTES), name);
      tsp_name_make_plain((char *)path->data + start);
    }
    name += size;
  }
  if (path->size == self->folder_size) tsp_buffer_printf(path, "/unnamed");
}

static tsp_status copy_member(reader *self, const char *name, tsp_file_writer *file,
                              tsp_error *err) {
  for (;;) {
    la_ssize_t size = archive_read_data(self->archive, self->block, BLOCK_BYTES);
    if (size < 0) self->unpacking->report(self->unpacking, name, complaint(self));
    if (size <= 0) return TSP_OK;
    TSP_TRY(self->unpacking->admit(self->unpacking, (uint64_t)size, false, err));
    TSP_TRY(file->stream.write(&file->stream, (tsp_str){self->block, (size_t)size}, err));
  }
}

static tsp_status unpack_member(reader *self, struct archive_entry *entry, const char *name,
                                tsp_error *err) {
  if (archive_entry_filetype(entry) == AE_IFDIR) return TSP_OK;
  if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) {
    self->unpacking->report(self->unpacking, name, "it is a link or a device");
    return TSP_OK;
  }
  make_path(self, name);
  tsp_file_writer *file = NULL;
  tsp_status status = tsp_file_create(self->memory, (const char *)self->path.data, &file, err);
  if (status != TSP_OK) { /* An archive may hold a name twice. */
    tsp_buffer_printf(&self->path, "~%zu", self->member_count);
    status = tsp_file_create(self->memory, (const char *)self->path.data, &file, err);
  }
  if (status != TSP_OK) {
    self->unpacking->report(self->unpacking, name, "no file can be made under its name");
    return TSP_OK;
  }
  status = copy_member(self, name, file, err);
  tsp_file_close(file);
  if (archive_entry_mtime_is_set(entry)) { /* A log that states no year is dated by it. */
    uv_fs_t request;
    double time = (double)archive_entry_mtime(entry);
    uv_fs_utime(NULL, &request, (const char *)self->path.data, time, time, NULL);
    uv_fs_req_cleanup(&request);
  }
  return status;
}

tsp_status tsp_archive_unpack(tsp_memory *memory, const char *path, const char *folder,
                              tsp_unpacking *unpacking, tsp_error *err) {
  reader *self = TSP_NEW(memory, reader);
  *self = (reader){memory, unpacking, .descriptor = -1, .path.memory = memory,
                   .folder_size = strlen(folder)};
  tsp_memory_defer(memory, close_reader, self);
  tsp_buffer_printf(&self->path, "%s", folder);
  TSP_TRY(open_reader(self, path, err));
  TSP_TRY(survey(self, err));
  TSP_TRY(open_reader(self, path, err));
  self->block = tsp_alloc(memory, BLOCK_BYTES);
  struct archive_entry *entry = NULL;
  const char *name = NULL;
  int result = ARCHIVE_OK;
  while (!is_end(result = next_member(self, &entry, &name))) {
    if (result == ARCHIVE_FAILED)
      unpacking->report(unpacking, name, complaint(self));
    else
      TSP_TRY(unpack_member(self, entry, name, err));
  }
  if (result != ARCHIVE_EOF) unpacking->report(unpacking, "", complaint(self));
  close_reader(self);
  tsp_release(memory, self->block);
  return TSP_OK;
}
