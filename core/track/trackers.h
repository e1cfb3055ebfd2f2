/* trackers.h: the state that all formats share while their events become rows.
 *
 * Threads: one at a time: an importer's ordered step, and later the handlers of its events. */
#pragma once

#include "core/track/lanes.h"
#include "core/track/metadata.h"
#include "core/track/processes.h"
#include "core/track/slices.h"

/* A tracker that only some formats need, made when the first of them asks for it. */
typedef struct tsp_trackers tsp_trackers;
typedef struct tsp_tracker_type {
  size_t size;
  void (*init)(void *tracker, tsp_trackers *trackers);
  void (*finish)(void *tracker); /* Optional. Newer trackers finish first. */
} tsp_tracker_type;

struct tsp_trackers {
  tsp_draft draft;
  tsp_metadata metadata;
  tsp_processes processes;
  tsp_tracks tracks;
  tsp_lanes lanes;
  tsp_flows flows;
  tsp_slices slices;
  TSP_ARRAY(struct tsp_extra_tracker) extras;
};

/* These unwind when memory runs out (see memory.h). */
void tsp_trackers_init(tsp_trackers *trackers, tsp_trace *trace, tsp_memory *memory);
void *tsp_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type);
void tsp_trackers_finish(tsp_trackers *trackers); /* Completes the trace. */
