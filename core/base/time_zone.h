/* time_zone.h: how far a zone's clocks are ahead of UTC, from the system's zone files (RFC 8536).
 *
 * The C library has only one zone for the whole process, so it is not used.
 * Threads: a zone never changes, and any thread may read it. */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"

typedef struct tsp_time_zone tsp_time_zone;

/* `name` is an IANA name, UTC, or an offset such as +09:00. The zone belongs to `memory`, and the
 * call unwinds if that runs out. */
tsp_status tsp_time_zone_open(tsp_memory *memory, const char *name, const tsp_time_zone **out,
                              tsp_error *err);

/* The file that a zone of this name is read from, if it needs one. */
const char *tsp_time_zone_path(tsp_memory *memory, const char *name);

/* All in seconds; `utc` counts from 1970, and lies in a year from 1000 to 9999. */
int32_t tsp_time_zone_offset(const tsp_time_zone *zone, int64_t utc);

/* The offsets that a reading of the zone's clocks may have. They differ only for a reading that
 * occurs twice, and then the first is for the earlier time. One that the clocks skipped gets the
 * offset from before that. */
void tsp_time_zone_offsets_of_local(const tsp_time_zone *zone, int64_t local, int32_t offsets[2]);
