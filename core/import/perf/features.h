/* features.h: reads the sections that describe a recording. A file has them after its records, and
 * a pipe has each in a record. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/import/perf/recording.h"

/* False if the section is damaged. What precedes the damage is kept. Unknown ids are ignored. */
bool tsp_perf_read_feature(tsp_perf_recording *recording, uint64_t id, tsp_str section);

/* One entry of the list of build ids, which has the form of a record. */
bool tsp_perf_read_build_id(tsp_perf_recording *recording, uint16_t misc, tsp_str body);
