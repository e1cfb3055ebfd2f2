#include "core/import/perf/reread.h"

#include "core/base/files.h"

struct tsp_perf_file {
  int descriptor;
};

static void close_file(void *file) {
  tsp_close(((tsp_perf_file *)file)->descriptor);
}

tsp_perf_file *tsp_perf_file_open(const tsp_import *import) {
  if (!import->path) return NULL;
  tsp_perf_file *file = TSP_NEW(import->memory, tsp_perf_file);
  file->descriptor = tsp_open(import->path, UV_FS_O_RDONLY, 0);
  if (file->descriptor < 0) return NULL;
  tsp_memory_defer(import->memory, close_file, file);
  return file;
}

tsp_str tsp_perf_reread(const tsp_perf_file *file, uint64_t offset, unsigned size,
                        tsp_buffer *out) {
  out->size = 0;
  int count = tsp_read_at(file->descriptor, tsp_buffer_reserve(out, size), size,
                          (int64_t)TSP_MIN(offset, INT64_MAX));
  out->size = (size_t)TSP_MAX(count, 0);
  return tsp_buffer_str(out);
}
