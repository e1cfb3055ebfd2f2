/* source.h: one input, told by its first bytes: compressed or UTF-16, and so the way into another
 * source; an archive; or in a format that a pipeline reads. Or else a folder that a format reads.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one caller at a time. */
#pragma once

#include "core/import/format.h"
#include "core/input/stream.h"
#include "core/load/workspace.h"

/* How much of its content a probe reads. */
enum { TSP_PROBE_BYTES = 16 << 20 };

typedef struct tsp_source tsp_source;

typedef struct tsp_content {
  const tsp_format *format; /* NULL for an archive, or if there were no bytes. */
  const char *archive; /* Its path, which is in the workspace unless it came as a plain file. */
  uint64_t size;       /* Decompressed. */
} tsp_content;

/* The import's scope owns it. If the import has no trackers, the source only tells its content. */
tsp_source *tsp_source_new(const tsp_import *import, tsp_workspace *workspace);
tsp_stream *tsp_source_stream(tsp_source *source);

/* In place of bytes: the folder at the import's path. */
tsp_status tsp_source_read_folder(tsp_source *source, const tsp_format *format, tsp_error *err);

/* The input has ended: returns when all of its events are in the sorter. */
tsp_status tsp_source_end(tsp_source *source, tsp_content *out, tsp_error *err);

/* After a failure: returns when no thread works on it any more. */
void tsp_source_stop(tsp_source *source);

/* The events have been handled. */
void tsp_source_finish(tsp_source *source);
