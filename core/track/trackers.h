/* trackers.h: the state that all formats share while their events become rows.
 *
 * Threads: one at a time: an importer's ordered step, and later the handlers of its events. */
#pragma once

#include "core/track/lanes.h"
#include "core/track/metadata.h"
#include "core/track/origin.h"
#include "core/track/processes.h"
#include "core/track/slices.h"

/* A tracker that only some formats need, made when the first of them asks for it. */
typedef struct tsp_trackers tsp_trackers;
typedef struct tsp_tracker_type {
  size_t size;
  void (*init)(void *tracker, tsp_trackers *trackers);
  void (*finish)(void *tracker); /* Optional. Newer trackers finish first. */
} tsp_tracker_type;

typedef TSP_ARRAY(struct tsp_extra_tracker) tsp_extra_trackers;

struct tsp_trackers {
  tsp_draft draft;
  tsp_metadata metadata;
  tsp_processes processes;
  tsp_tracks tracks;
  tsp_lanes lanes;
  tsp_flows flows;
  tsp_slices slices;
  tsp_origin *origin;
  tsp_extra_trackers extras, shared_extras;
};

/* These unwind when memory runs out (see memory.h). */
void tsp_trackers_init(tsp_trackers *trackers, tsp_trace *trace, tsp_memory *memory);
void *tsp_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type);
/* One for all the captures of a load, where they otherwise have one each. */
void *tsp_shared_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type);
void *tsp_tracker_find(const tsp_trackers *trackers, const tsp_tracker_type *type); /* Or NULL. */
/* Finishes the capture's extra trackers, and the shared ones with those of the first capture. */
void tsp_trackers_finish_capture(tsp_trackers *trackers);
void tsp_trackers_finish(tsp_trackers *trackers); /* Completes the trace. */
