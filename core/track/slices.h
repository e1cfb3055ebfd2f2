/* slices.h: nests the slices of each track, matches ends to begins, and fills `slice`.
 *
 * Events must come in time order. A call returns the row that it made or changed, so that the
 * importer can set further columns, or TSP_NO_ROW if it dropped the event and counted it.
 *
 * Calls unwind when memory runs out (see memory.h). The draft's arg writer must be empty. */
#pragma once

#include "core/track/flows.h"

enum { TSP_MOST_SLICE_DEPTH = 512 };

typedef struct tsp_slice_event {
  int64_t ts;
  tsp_row track;
  tsp_strid category, name; /* In an end, 0 matches any. */
  tsp_str args;             /* Packed. */
} tsp_slice_event;

typedef struct tsp_slices {
  tsp_draft *draft;
  tsp_builder *table;
  tsp_flows *flows;
  TSP_ARRAY(struct tsp_slice_stack) stacks; /* By track. */
  tsp_map new_names;
} tsp_slices;

void tsp_slices_init(tsp_slices *slices, tsp_draft *draft, tsp_flows *flows);
void tsp_slices_finish(tsp_slices *slices);

/* From now on, a slice of the one name is shown with the other. */
void tsp_slices_rename(tsp_slices *slices, tsp_strid name, tsp_strid shown);

tsp_row tsp_slice_begin(tsp_slices *slices, const tsp_slice_event *event);

/* Ends the innermost open slice that matches, adding the event's args to its own. An array that
 * both have goes on from where it stopped. */
tsp_row tsp_slice_end(tsp_slices *slices, const tsp_slice_event *event);

/* Only adds the args. No match is not counted as a problem. */
tsp_row tsp_slice_add_args(tsp_slices *slices, const tsp_slice_event *event);

/* Whether the slice that this event would end has an arg with this key. */
bool tsp_slice_has_arg(tsp_slices *slices, const tsp_slice_event *event, tsp_strid key);

/* A slice whose duration is known: 0 for an instant. If it partly overlaps another, it is dropped;
 * a caller that passes `overlaps` is told so instead of its being counted, and may try another
 * track. */
tsp_row tsp_slice_complete(tsp_slices *slices, const tsp_slice_event *event, int64_t dur,
                           bool *overlaps);

/* Begins a slice on a track where slices never nest: a begin inside another is ignored. */
tsp_row tsp_slice_begin_unnested(tsp_slices *slices, const tsp_slice_event *event);

/* The top of the track's stack as its last event left it, or TSP_NO_ROW. */
tsp_row tsp_slice_innermost(const tsp_slices *slices, tsp_row track);
