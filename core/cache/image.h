/* image.h: a trace as one run of bytes, which serves as the store wherever it is mapped.
 *
 * Only the build that wrote an image can open it. Calls unwind when memory runs out (see
 * memory.h). Threads: any. */
#pragma once

#include "core/store/trace.h"

/* An image must start at a multiple of this, in its file and in memory. */
enum { TSP_IMAGE_ALIGNMENT = 64 };

/* Writes at the descriptor's position. No pool may have a cold index. False, with errno set, if
 * that fails. */
bool tsp_image_write(const tsp_trace *trace, int descriptor, tsp_memory *scratch);

/* Points a new trace into `image`, which must outlast it. False if its parts do not fit together;
 * the cells themselves are trusted, so the caller must know that the bytes are those written. */
bool tsp_image_open(tsp_str image, tsp_trace *trace);
