#include "core/input/file.h"

#include <stdlib.h>

#include "core/base/files.h"
#include "core/input/folder.h"

/* Small enough to be still in the cache when it is copied on. */
enum { READ_BYTES = 256 << 10 };

typedef struct copying {
  int file;
  const char *path;
  tsp_stream *to;
  char *bytes;
} copying;

static tsp_status fail_to_read(const char *path, int code, tsp_error *err) {
  return tsp_fail(err, TSP_IO_ERROR, "cannot read %s: %s", path, uv_strerror(code));
}

static tsp_status copy_blocks(void *context, tsp_error *err) {
  const copying *self = context;
  while (!self->to->is_sated) {
    int count = tsp_read_at(self->file, self->bytes, READ_BYTES, -1);
    if (count <= 0) return count ? fail_to_read(self->path, count, err) : TSP_OK;
    TSP_TRY(self->to->write(self->to, (tsp_str){self->bytes, (size_t)count}, err));
  }
  return TSP_OK;
}

static tsp_status copy(int file, const char *path, tsp_stream *to, tsp_error *err) {
  copying self = {file, path, to, malloc(READ_BYTES)};
  tsp_status status = self.bytes ? tsp_guard(copy_blocks, &self, err) : tsp_fail_no_memory(err);
  free(self.bytes);
  return status;
}

tsp_status tsp_file_stream(const char *path, tsp_stream *to, tsp_error *err) {
  if (strcmp(path, "-") == 0) return copy(0, "standard input", to, err);
  int file = tsp_open(path, UV_FS_O_RDONLY | UV_FS_O_SEQUENTIAL, 0);
  if (file < 0) return fail_to_read(path, file, err);
  tsp_status status = copy(file, path, to, err);
  tsp_close(file);
  return status;
}

bool tsp_is_regular_file(const char *path) {
  tsp_path_facts facts;
  tsp_error err;
  return tsp_path_examine(path, &facts, &err) == TSP_OK && facts.kind == TSP_PATH_FILE;
}

static tsp_status write_bytes(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  const tsp_file_writer *file = TSP_CONTAINER_OF(stream, tsp_file_writer, stream);
  while (bytes.size > 0) {
    int count = tsp_write_at(file->descriptor, bytes.data, TSP_MIN(bytes.size, READ_BYTES), -1);
    if (count < 0)
      return tsp_fail(err, TSP_OVER_LIMIT, "cannot write a temporary file: %s", uv_strerror(count));
    bytes = tsp_str_skip(bytes, (size_t)count);
  }
  return TSP_OK;
}

void tsp_file_close(tsp_file_writer *file) {
  if (file->descriptor >= 0) tsp_close(file->descriptor);
  file->descriptor = -1;
}

static void close_with_scope(void *file) {
  tsp_file_close(file);
}

tsp_status tsp_file_create(tsp_memory *memory, const char *path, tsp_file_writer **out,
                           tsp_error *err) {
  tsp_file_writer *file = TSP_NEW(memory, tsp_file_writer);
  file->stream.write = write_bytes;
  file->descriptor = tsp_open(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0600);
  if (file->descriptor < 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot create %s: %s", path, uv_strerror(file->descriptor));
  tsp_memory_defer(memory, close_with_scope, file);
  *out = file;
  return TSP_OK;
}
