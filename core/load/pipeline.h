/* pipeline.h: cuts one input into chunks and runs a format's steps on them (see format.h), on
 * several threads, leaving their events as runs in the sorter.
 *
 * Where chunks are cut depends only on the content, never on the sizes of the writes.
 * Calls unwind when memory runs out (see memory.h). Threads: one caller at a time. */
#pragma once

#include "core/import/format.h"

typedef struct tsp_pipeline tsp_pipeline;

/* The import's scope owns the pipeline, and stops its threads when it is freed. */
tsp_pipeline *tsp_pipeline_new(const tsp_import *import, const tsp_format *format, void *importer);

tsp_status tsp_pipeline_write(tsp_pipeline *pipeline, tsp_str bytes, tsp_error *err);

/* Returns when every chunk is in the sorter, and their problems are in the draft's stats. */
tsp_status tsp_pipeline_finish(tsp_pipeline *pipeline, tsp_error *err);

/* Gives up, and returns when its threads have ended. */
void tsp_pipeline_stop(tsp_pipeline *pipeline);
