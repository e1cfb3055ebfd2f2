/* marker.h: reads the text that atrace writes to the kernel's trace_marker.
 *
 *   B|pid|name           E[|pid]                      a slice on the thread
 *   S|pid|name|cookie    F|pid|name|cookie            an async slice
 *   G|pid|track|name|cookie    H|pid|track[|name]|cookie    one on a named track
 *   I|pid|name           N|pid|track|name             an instant
 *   C|pid|name|value                                  a counter
 *
 * Only a B's name may hold a bar; in the others, further fields are ignored.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/draft.h"

typedef struct tsp_marker {
  char phase; /* 0 in a marker that is valid but fills no table. */
  uint32_t pid;
  tsp_strid name, track;
  int64_t value; /* Or cookie. */
} tsp_marker;

/* Bytes that are not UTF-8 are left out. False if the text is no marker. */
bool tsp_marker_read(tsp_interner *strings, tsp_buffer *scratch, tsp_strid text, tsp_marker *out);
