/* source.h: one input, told by its first bytes: compressed or UTF-16, and so the way into another
 * source, or in a format that a pipeline reads.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one caller at a time. */
#pragma once

#include <stdatomic.h>

#include "core/import/format.h"
#include "core/input/stream.h"

typedef struct tsp_source tsp_source;

/* The import's scope owns it. Writes fail once `*cancelled` is set. */
tsp_source *tsp_source_new(const tsp_import *import, const atomic_bool *cancelled);
tsp_stream *tsp_source_stream(tsp_source *source);

/* The input has ended: returns when all of its events are in the sorter. */
tsp_status tsp_source_end(tsp_source *source, tsp_error *err);

/* The events have been handled. */
void tsp_source_finish(tsp_source *source);
