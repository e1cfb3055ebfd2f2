/* instants.h: the tracks of Chrome's instants that are wider than a thread, in JSON or as legacy
 * track events. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/tracks.h"

/* That of a process, or with TSP_NO_ROW of the whole trace. The draft's arg writer must be empty.
 */
tsp_row tsp_track_of_instants(tsp_tracks *tracks, tsp_row upid);
