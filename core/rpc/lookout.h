/* lookout.h: finds the cancels in a stream as its bytes arrive, ahead of the requests that wait.
 * It only counts the other frames, and leaves whatever is wrong with them to the framer.
 *
 * Threads: the stream's writer. Start it zeroed. */
#pragma once

#include "core/base/str.h"
#include "core/rpc/cancels.h"

enum { TSP_CANCEL_FRAME_LIMIT = 128 }; /* A larger one waits its turn. */

typedef struct tsp_lookout {
  _Atomic uint64_t frame_count; /* Frames are numbered from 1. Any thread may read this. */
  uint64_t to_skip;             /* Of a large frame. */
  size_t size;
  uint8_t frame[TSP_CANCEL_FRAME_LIMIT]; /* The start of the next one. */
} tsp_lookout;

void tsp_lookout_scan(tsp_lookout *lookout, tsp_str bytes, tsp_cancels *found);
