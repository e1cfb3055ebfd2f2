/* assembly.h: the captures of one load, from their bytes to one trace.
 *
 * Start it, give each capture in turn its bytes and end it, then finish.
 * Calls unwind when memory runs out (see memory.h). Threads: one caller at a time. */
#pragma once

#include "core/load/align.h"
#include "core/load/inputs.h"
#include "core/track/captures.h"

/* Set the first three, and free it with tsp_assembly_release(). */
typedef struct tsp_assembly {
  tsp_workspace *workspace;
  tsp_import_progress *progress;
  bool is_probe;

  tsp_memory *memory;
  tsp_trace *trace;
  tsp_trackers *trackers;
  tsp_captures *turns;
  /* Each of these has `count` items. */
  size_t count;
  tsp_input *inputs;
  tsp_placement *placements;
  tsp_sorter *sorters;
  tsp_source **sources;
} tsp_assembly;

/* The placements need their boots. Both arrays are borrowed, and are added to. */
tsp_status tsp_assembly_start(tsp_assembly *self, tsp_input *inputs, tsp_placement *placements,
                              size_t count, tsp_error *err);
void tsp_assembly_release(tsp_assembly *self);

/* Returns the source that takes the capture's bytes, until it is ended. */
tsp_source *tsp_assembly_open(tsp_assembly *self, size_t index);
tsp_status tsp_assembly_end(tsp_assembly *self, size_t index, tsp_content *out, tsp_error *err);

/* Opens a capture, reads it from its path and ends it. After a failure it has no events. */
tsp_status tsp_assembly_read(tsp_assembly *self, size_t index, tsp_error *err);

/* Aligns the captures, turns their events into rows and completes the trace. */
tsp_status tsp_assembly_finish(tsp_assembly *self, const tsp_inputs *found,
                               tsp_sorter_observer *observe, void *context, tsp_error *err);
