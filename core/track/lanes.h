/* lanes.h: lays the overlapping slices of one logical track, a group, onto as few tracks as it can.
 *
 * A group is known as a track is (see tracks.h). Its lanes are tracks that share a track_group_id,
 * and a slice takes the first that is free. Either a cookie holds a lane from its begin to its end,
 * or a slice of known length holds it until its time is up; one group uses one way only.
 * `is_new`, unless NULL, says whether the lane's track was just made: the moment to name it.
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/tracks.h"

typedef struct tsp_lanes {
  tsp_tracks *tracks;
  TSP_ARRAY(struct tsp_lane_group) groups;
  TSP_ARRAY(tsp_row) by_key; /* From tsp_track_key() to a group, plus one. */
  tsp_map by_cookie;         /* From a group and a cookie to a lane, plus one. */
  tsp_map async_names;       /* From an owner and an id to the name that it first had, plus one. */
} tsp_lanes;

typedef enum tsp_lane_step {
  TSP_LANE_BEGIN,
  TSP_LANE_BEGIN_UNNESTED, /* However often it comes, one end frees the lane. */
  TSP_LANE_END,
  TSP_LANE_INSTANT,
} tsp_lane_step;

void tsp_lanes_init(tsp_lanes *lanes, tsp_tracks *tracks);

tsp_row tsp_lane_group_of(tsp_lanes *lanes, const tsp_track_kind *kind, const int64_t *dimensions);

/* These return a track. */
tsp_row tsp_lane_for_cookie(tsp_lanes *lanes, tsp_row group, int64_t cookie, tsp_lane_step step,
                            bool *is_new);
tsp_row tsp_lane_for_span(tsp_lanes *lanes, tsp_row group, int64_t ts, int64_t dur, bool *is_new);
/* One lane that no cookie will take, for the instants of a group that uses cookies. */
tsp_row tsp_lane_for_instants(tsp_lanes *lanes, tsp_row group);
/* For callers with a rule of their own: `index` is at most the number of lanes so far. */
tsp_row tsp_lane_at(tsp_lanes *lanes, tsp_row group, size_t index, bool *is_new);

/* An async event as Chrome writes it, in JSON or as a legacy track event. */
typedef struct tsp_async_event {
  tsp_strid name, scope;
  tsp_row upid;
  int64_t id;
  bool process_scoped; /* Whether the id is unique only in its process. */
  tsp_lane_step step;
} tsp_async_event;

tsp_row tsp_lane_for_async(tsp_lanes *lanes, const tsp_async_event *event);
