/* layout.h: turns described tracks into rows of `track`, when they are first needed in time order.
 *
 * A track's owner is the thread or process of its nearest ancestor that has one. Siblings with one
 * name or key are a single logical track, whose slices share lanes. */
#pragma once

#include "core/import/proto/track_event/track_event.h"

/* Sets the track's `utid` and `upid`. False, counting it at `ts`, if its ancestry is broken. */
bool tsp_layout_find_owner(tsp_track_events *self, tsp_event_track *track, int64_t ts);

/* Gives a track whose owner is known its row, or its group of lanes. One with no name takes
 * `event_name`. `sequence` is that of the first event, or NULL. */
void tsp_layout_place(tsp_track_events *self, tsp_event_track *track, tsp_strid event_name,
                      const tsp_sequence *sequence);

/* The row for an event on a placed track. */
tsp_row tsp_layout_lane(tsp_track_events *self, const tsp_event_track *track, tsp_lane_step step);
