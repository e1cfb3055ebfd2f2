/* v8_profile.h: V8's CPU profiles, which come as a Profile event and then ProfileChunk events.
 *
 * Each event's args are packed where it is decoded. A node may be named before it is given, and
 * samples have times of their own, so rows are written only when the load ends.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/import/json/scan.h"
#include "core/track/trackers.h"

/* `args` is the opening brace of the event's args. Any thread may call this. */
void tsp_v8_profile_pack(tsp_json_scanner *scanner, tsp_interner *strings, const char *args,
                         tsp_buffer *out);

/* For the handler of events. `id` tells the profiles of one process apart. */
void tsp_v8_profile_add(tsp_trackers *trackers, int64_t ts, tsp_row utid, uint64_t id,
                        tsp_str packed);
