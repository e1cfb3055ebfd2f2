/* captures.h: lets several captures take turns with one set of trackers.
 *
 * Each has its own tracks, flows, stats, metadata and extra trackers, so that none can disturb the
 * slices or the scheduling of another. Those of one boot share their processes and threads. Rows
 * belong to the capture whose turn it was, and get its offset when the tables are finished.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_captures tsp_captures;

/* The first capture has its turn. `boots` numbers the boot of each, from 0. */
tsp_captures *tsp_captures_new(tsp_trackers *trackers, const unsigned *boots, size_t count);

void tsp_captures_enter(tsp_captures *captures, size_t index);
