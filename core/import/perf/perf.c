#include "core/import/perf/perf.h"

#include "core/import/perf/stats.h"

TSP_DEFINE_STATS(tsp_perf_stats, TSP_PERF_STATS)

static bool detect(tsp_str head) {
  return tsp_str_starts_with(head, TSP_STR("PERFILE2"));
}

static void *open_import(const tsp_import *import) {
  return import->memory;
}

static size_t cut(void *importer, tsp_str bytes) {
  (void)importer;
  return bytes.size;
}

static tsp_status commit(void *importer, tsp_chunk *chunk, tsp_error *err) {
  (void)importer;
  (void)chunk;
  return tsp_fail(err, TSP_UNSUPPORTED, "the records of perf.data cannot be read yet");
}

const tsp_format tsp_perf_format = {"perf",      "perf.data", tsp_perf_stats,  detect,
                                    open_import, cut,         .commit = commit};
