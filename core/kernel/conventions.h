/* conventions.h: slices and counters from tracepoints of any name, whose fields follow Perfetto's
 * convention for kernel track events (see docs/formats/kernel-events.md).
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/kernel/module.h"

extern const tsp_stat tsp_stat_kernel_trackevent_format_error;

/* Does nothing for an event that does not follow the convention. Of the event, only its ts, name,
 * tid and args are read. */
void tsp_apply_conventions(tsp_trackers *trackers, const tsp_kernel_event *event);
