#include "core/input/file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <uv.h>

/* Small enough to be still in the cache when it is copied on. */
enum { READ_BYTES = 256 << 10 };

static tsp_status fail_to_read(const char *path, int code, tsp_error *err) {
  return tsp_fail(err, TSP_IO_ERROR, "cannot read %s: %s", path, uv_strerror(code));
}

static uint64_t size_of(uv_file file) {
  uv_fs_t request;
  bool regular =
      uv_fs_fstat(NULL, &request, file, NULL) == 0 && (request.statbuf.st_mode & S_IFMT) == S_IFREG;
  uint64_t size = regular ? request.statbuf.st_size : 0;
  uv_fs_req_cleanup(&request);
  return size;
}

static tsp_status copy(uv_file file, const char *path, tsp_stream *to, tsp_error *err) {
  char *bytes = malloc(READ_BYTES);
  uv_buf_t room = uv_buf_init(bytes, READ_BYTES);
  tsp_status status = bytes ? TSP_OK : tsp_fail_no_memory(err);
  for (int count = 1; status == TSP_OK && count > 0;) {
    uv_fs_t request;
    count = uv_fs_read(NULL, &request, file, &room, 1, -1, NULL);
    uv_fs_req_cleanup(&request);
    status = count < 0 ? fail_to_read(path, count, err)
                       : to->write(to, (tsp_str){bytes, (size_t)count}, err);
  }
  free(bytes);
  return status;
}

bool tsp_is_regular_file(const char *path) {
  uv_fs_t request = {0};
  bool regular = strcmp(path, "-") != 0 && uv_fs_stat(NULL, &request, path, NULL) == 0 &&
                 (request.statbuf.st_mode & S_IFMT) == S_IFREG;
  uv_fs_req_cleanup(&request);
  return regular;
}

tsp_status tsp_file_stream(const char *path, uint64_t *size, tsp_stream *to, tsp_error *err) {
  if (strcmp(path, "-") == 0) {
    *size = size_of(0);
    return copy(0, "standard input", to, err);
  }
  uv_fs_t request;
  uv_file file = uv_fs_open(NULL, &request, path, UV_FS_O_RDONLY | UV_FS_O_SEQUENTIAL, 0, NULL);
  uv_fs_req_cleanup(&request);
  if (file < 0) return fail_to_read(path, file, err);
  *size = size_of(file);
  tsp_status status = copy(file, path, to, err);
  uv_fs_close(NULL, &request, file, NULL);
  uv_fs_req_cleanup(&request);
  return status;
}
