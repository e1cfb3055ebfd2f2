#include "core/base/files.h"

#include <string.h>
#include <unistd.h>

#include "core/base/macros.h"
#include "core/base/system.h"

enum { MOST_BYTES_AT_ONCE = 1 << 30 };

static int finish(uv_fs_t *request, int result) {
  uv_fs_req_cleanup(request);
  return result;
}

int tsp_open(const char *path, int flags, int mode) {
  uv_fs_t request;
  return finish(&request, uv_fs_open(NULL, &request, path, flags, mode, NULL));
}

int tsp_open_unique(char *pattern) {
  uv_fs_t request;
  int descriptor = uv_fs_mkstemp(NULL, &request, pattern, NULL);
  if (descriptor >= 0) memcpy(pattern, request.path, strlen(pattern) + 1);
  return finish(&request, descriptor);
}

void tsp_close(int descriptor) {
  uv_fs_t request;
  finish(&request, uv_fs_close(NULL, &request, descriptor, NULL));
}

int tsp_read_at(int descriptor, void *into, size_t size, int64_t offset) {
  uv_fs_t request;
  uv_buf_t room = uv_buf_init(into, (unsigned)TSP_MIN(size, MOST_BYTES_AT_ONCE));
  return finish(&request, uv_fs_read(NULL, &request, descriptor, &room, 1, offset, NULL));
}

int tsp_write_at(int descriptor, const void *bytes, size_t size, int64_t offset) {
  uv_fs_t request;
  uv_buf_t part = uv_buf_init((char *)bytes, (unsigned)TSP_MIN(size, MOST_BYTES_AT_ONCE));
  return finish(&request, uv_fs_write(NULL, &request, descriptor, &part, 1, offset, NULL));
}

static int finish_stat(uv_fs_t *request, int result, uv_stat_t *out) {
  *out = result == 0 ? request->statbuf : (uv_stat_t){0};
  return finish(request, result);
}

int tsp_file_stat(const char *path, uv_stat_t *out) {
  uv_fs_t request;
  return finish_stat(&request, uv_fs_stat(NULL, &request, path, NULL), out);
}

int tsp_lstat(const char *path, uv_stat_t *out) {
  uv_fs_t request;
  return finish_stat(&request, uv_fs_lstat(NULL, &request, path, NULL), out);
}

int tsp_fstat(int descriptor, uv_stat_t *out) {
  uv_fs_t request;
  return finish_stat(&request, uv_fs_fstat(NULL, &request, descriptor, NULL), out);
}

bool tsp_can_write(const char *folder) {
  uv_fs_t request;
  return finish(&request, uv_fs_access(NULL, &request, folder, W_OK | X_OK, NULL)) == 0;
}

int tsp_unlink(const char *path) {
  uv_fs_t request;
  return finish(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

int tsp_rename(const char *from, const char *to) {
  uv_fs_t request;
  return finish(&request, uv_fs_rename(NULL, &request, from, to, NULL));
}

int tsp_make_private_folder(const char *path) {
  uv_fs_t request;
  return finish(&request, uv_fs_mkdir(NULL, &request, path, 0700, NULL));
}

int tsp_real_path(const char *path, char out[TSP_PATH_BYTES]) {
  uv_fs_t request;
  int result = uv_fs_realpath(NULL, &request, path, NULL);
  if (result != 0) return finish(&request, result);
  const char *real = request.ptr;
  size_t size = strlen(real);
  if (size >= TSP_PATH_BYTES) return finish(&request, UV_ENAMETOOLONG);
  memcpy(out, real, size + 1);
  for (char *at = out; *at; at++)
    if (tsp_is_separator(*at)) *at = '/';
  return finish(&request, 0);
}

int tsp_disk_bytes(const char *path, uint64_t *out) {
  uv_fs_t request;
  int result = uv_fs_statfs(NULL, &request, path, NULL);
  const uv_statfs_t *disk = request.ptr;
  *out = result == 0 ? disk->f_blocks * disk->f_bsize : 0;
  return finish(&request, result);
}
