/* Everything that a load needs only while it runs is in one scope, which is freed when it ends.
 * Each public call is one guarded step, whose failure is kept. */
#include "core/load/loader.h"

#include <stdlib.h>

#include "core/import/registry.h"
#include "core/input/file.h"
#include "core/kernel/kernel.h"
#include "core/load/source.h"

struct tsp_loader {
  tsp_stream stream; /* Leads to tsp_loader_append(). */
  tsp_load_options options;
  tsp_load_progress progress;
  atomic_bool cancelled;
  tsp_trace *trace;
  tsp_import import;
  tsp_source *source;
  tsp_str appended;
  tsp_status status;
  tsp_error err;
};

static void abandon(tsp_loader *loader) {
  tsp_memory_free(
      loader->import.memory); /* First, since it stops the threads that fill the trace. */
  tsp_trace_release(loader->trace);
  loader->import.memory = NULL;
  loader->trace = NULL;
}

static tsp_status keep_failure(tsp_loader *loader, tsp_status status, tsp_error *err) {
  if (status == TSP_OK) return status;
  loader->status = status;
  loader->err = *err;
  abandon(loader);
  return status;
}

static tsp_status run_step(tsp_loader *loader, tsp_status (*step)(void *, tsp_error *),
                           tsp_error *err) {
  if (loader->status != TSP_OK) {
    *err = loader->err;
    return loader->status;
  }
  return keep_failure(loader, tsp_guard(step, loader, err), err);
}

static tsp_status report_progress(void *context, double share_in_tables, tsp_error *err) {
  tsp_loader *loader = context;
  if (atomic_load(&loader->cancelled))
    return tsp_fail(err, TSP_CANCELLED, "the load was cancelled");
  loader->progress.share_in_tables = share_in_tables;
  if (loader->options.on_progress)
    loader->options.on_progress(loader->options.progress_context, &loader->progress);
  return TSP_OK;
}

static tsp_status start_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  TSP_TRY(tsp_trace_new(&loader->trace, err));
  tsp_import *import = &loader->import;
  import->options = &loader->options;
  import->memory = tsp_memory_new();
  if (!import->memory) return tsp_fail_no_memory(err);
  import->sorter = TSP_NEW(import->memory, tsp_sorter);
  import->sorter->memory = import->memory;
  import->trackers = TSP_NEW(import->memory, tsp_trackers);
  tsp_trackers_init(import->trackers, loader->trace, import->memory);
  for (const tsp_format *const *format = tsp_formats; *format; format++)
    tsp_stats_declare(&import->trackers->draft.scribe.stats, (*format)->stats);
  tsp_kernel_declare_stats(&import->trackers->draft.scribe.stats);
  loader->source = tsp_source_new(import, &loader->cancelled);
  return TSP_OK;
}

static tsp_status append_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  tsp_stream *stream = tsp_source_stream(loader->source);
  TSP_TRY(stream->write(stream, loader->appended, err));
  loader->progress.bytes_read += loader->appended.size;
  return report_progress(loader, 0, err);
}

static tsp_status finish_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  TSP_TRY(tsp_source_end(loader->source, err));
  TSP_TRY(tsp_sorter_drain(loader->import.sorter, report_progress, loader, err));
  tsp_source_finish(loader->source);
  loader->trace->input_bytes = loader->progress.bytes_read;
  tsp_trackers_finish(loader->import.trackers);
  return report_progress(loader, 1, err);
}

static tsp_status write_to_loader(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  return tsp_loader_append(TSP_CONTAINER_OF(stream, tsp_loader, stream), bytes, err);
}

tsp_status tsp_loader_new(const tsp_load_options *options, tsp_loader **out, tsp_error *err) {
  tsp_loader *loader = calloc(1, sizeof *loader);
  if (!loader) return tsp_fail_no_memory(err);
  loader->stream.write = write_to_loader;
  loader->options = *options;
  tsp_status status = run_step(loader, start_step, err);
  if (status == TSP_OK)
    *out = loader;
  else
    free(loader);
  return status;
}

void tsp_loader_free(tsp_loader *loader) {
  if (loader) abandon(loader);
  free(loader);
}

tsp_status tsp_loader_append(tsp_loader *loader, tsp_str bytes, tsp_error *err) {
  loader->appended = bytes.size ? bytes : TSP_STR("");
  return run_step(loader, append_step, err);
}

tsp_status tsp_loader_append_file(tsp_loader *loader, const char *path, tsp_error *err) {
  if (tsp_is_regular_file(path)) loader->import.path = path;
  return keep_failure(
      loader, tsp_file_stream(path, &loader->progress.bytes_total, &loader->stream, err), err);
}

tsp_status tsp_loader_finish(tsp_loader *loader, tsp_trace **out, tsp_error *err) {
  TSP_TRY(run_step(loader, finish_step, err));
  *out = tsp_trace_retain(loader->trace);
  abandon(loader);
  loader->status = tsp_fail(&loader->err, TSP_BAD_INPUT, "the trace is already complete");
  return TSP_OK;
}

void tsp_loader_cancel(tsp_loader *loader) {
  atomic_store(&loader->cancelled, true);
}
