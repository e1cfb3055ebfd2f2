#include "core/import/perf/reread.h"

struct tsp_perf_file {
  uv_file descriptor;
};

static void close_file(void *file) {
  uv_fs_t request;
  uv_fs_close(NULL, &request, ((tsp_perf_file *)file)->descriptor, NULL);
  uv_fs_req_cleanup(&request);
}

tsp_perf_file *tsp_perf_file_open(const tsp_import *import) {
  if (!import->path) return NULL;
  tsp_perf_file *file = TSP_NEW(import->memory, tsp_perf_file);
  uv_fs_t request;
  file->descriptor = uv_fs_open(NULL, &request, import->path, UV_FS_O_RDONLY, 0, NULL);
  uv_fs_req_cleanup(&request);
  if (file->descriptor < 0) return NULL;
  tsp_memory_defer(import->memory, close_file, file);
  return file;
}

tsp_str tsp_perf_reread(const tsp_perf_file *file, uint64_t offset, unsigned size,
                        tsp_buffer *out) {
  out->size = 0;
  uv_buf_t room = uv_buf_init((char *)tsp_buffer_reserve(out, size), size);
  uv_fs_t request;
  int count = uv_fs_read(NULL, &request, file->descriptor, &room, 1,
                         (int64_t)TSP_MIN(offset, INT64_MAX), NULL);
  uv_fs_req_cleanup(&request);
  out->size = (size_t)TSP_MAX(count, 0);
  return tsp_buffer_str(out);
}
