/* overflow.h: side tracks for complete events that partly overlap another slice of their thread.
 *
 * A slice takes the first of its thread's side tracks where it nests in, or follows, the slices
 * that are there. Slices must come in time order.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/lanes.h"

/* Start one as `{.lanes = lanes}`. */
typedef struct tsp_json_overflow {
  tsp_lanes *lanes;
  TSP_ARRAY(struct tsp_json_side_tracks) threads; /* By utid. */
} tsp_json_overflow;

tsp_row tsp_json_overflow_track(tsp_json_overflow *overflow, tsp_row utid, int64_t ts, int64_t dur);
