/* kernel.h: the one way in for kernel events, from any format: a name, a CPU, a thread and packed
 * fields (see arg_writer.h). Those same bytes become the args of the event's row in `ftrace_event`.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/kernel/module.h"

typedef struct tsp_kernel tsp_kernel;

/* The load's one instance. Making it gives pid 0 and tid 0 to the idle task. */
tsp_kernel *tsp_kernel_of(tsp_trackers *trackers);

/* Gives each module's stats their rows. */
void tsp_kernel_declare_stats(tsp_stats *stats);

/* For these calls, the importer fills the event's ts, name, cpu, tid and args. */

/* Adds its row to `ftrace_event`, with the kernel's `common_flags` for the second call. */
void tsp_kernel_record(tsp_kernel *kernel, const tsp_kernel_event *event);
void tsp_kernel_record_flagged(tsp_kernel *kernel, const tsp_kernel_event *event, uint16_t flags);

/* Gives it to the modules that handle it. Returns whether there are any. */
bool tsp_kernel_dispatch(tsp_kernel *kernel, tsp_kernel_event *event);

/* Whether any module handles events of this name. Any thread may ask. */
bool tsp_kernel_handles(tsp_str name);
