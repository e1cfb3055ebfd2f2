/* tracepoints.h: decodes the raw fields of tracepoint samples, by the formats that the recording
 * carries, and gives them to core/kernel. It needs libtraceevent, and otherwise only counts them.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/import/perf/recording.h"
#include "core/import/perf/samples.h"

typedef struct tsp_perf_tracepoints tsp_perf_tracepoints;

tsp_perf_tracepoints *tsp_perf_tracepoints_new(tsp_perf_recording *recording,
                                               const tsp_load_options *options);

/* Such as sched:sched_switch, or 0 if the event's format is not known. */
tsp_strid tsp_perf_tracepoint_name(const tsp_perf_tracepoints *tracepoints,
                                   const tsp_perf_attr *attr);

/* Whether the samples of sched_switch fill `sched`. */
bool tsp_perf_tracepoints_fill_sched(const tsp_perf_tracepoints *tracepoints);

void tsp_perf_add_tracepoint(tsp_perf_tracepoints *tracepoints, int64_t ts,
                             const tsp_perf_sample *sample);
