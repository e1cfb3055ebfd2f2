/* loader.h: bytes in, a trace out.
 *
 * Call tsp_loader_append() with the input cut anywhere, then tsp_loader_finish() once. Compression
 * and format are told by content. The trace does not depend on the cuts or on the thread count.
 * Finishing with no input gives an empty trace. Once a call has failed, later ones repeat its
 * error.
 *
 * Threads: one caller at a time, but for tsp_loader_cancel(). The loader runs threads of its own.
 */
#pragma once

#include "core/load/options.h"
#include "core/store/trace.h"

typedef struct tsp_loader tsp_loader;

typedef struct tsp_trace_paths {
  const char *const *items;
  size_t count;
} tsp_trace_paths;

tsp_status tsp_loader_new(const tsp_load_options *options, tsp_loader **out, tsp_error *err);
void tsp_loader_free(tsp_loader *loader); /* Accepts NULL, and a loader that did not finish. */

tsp_status tsp_loader_append(tsp_loader *loader, tsp_str bytes, tsp_error *err);

/* In place of appending: one or more files, folders or archives, with "-" for standard input. The
 * paths must last as long as the loader. Only such loads use the cache. */
tsp_status tsp_loader_read(tsp_loader *loader, tsp_trace_paths paths, tsp_error *err);

/* The caller owns one reference to the trace. */
tsp_status tsp_loader_finish(tsp_loader *loader, tsp_trace **out, tsp_error *err);

/* From any thread: makes the call in progress, and later ones, fail with TSP_CANCELLED. */
void tsp_loader_cancel(tsp_loader *loader);
