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

/* For both calls, the importer fills the event's ts, name, cpu, tid and args. */

/* Adds its row to `ftrace_event`, and returns that. */
tsp_row tsp_kernel_record(tsp_kernel *kernel, const tsp_kernel_event *event);

/* Gives it to the modules that handle it. Returns whether there are any. */
bool tsp_kernel_dispatch(tsp_kernel *kernel, tsp_kernel_event *event);

/* Whether any module handles events of this name. Any thread may ask. */
bool tsp_kernel_handles(tsp_str name);

typedef struct tsp_kernel_row {
  int64_t ts;
  tsp_strid name;
  uint32_t cpu;
  tsp_row utid;
  uint16_t flags;
  tsp_str args;
} tsp_kernel_row;

/* tsp_kernel_record() for an importer that has found the thread and given the CPU its row. */
static inline tsp_row tsp_kernel_add_row(tsp_draft *draft, const tsp_kernel_row *event) {
  tsp_builder *table = &draft->tables[TSP_TABLE_ftrace_event];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_ftrace_event_ts, event->ts);
  tsp_builder_set_string(table, row, TSP_COL_ftrace_event_name, event->name);
  tsp_builder_set(table, row, TSP_COL_ftrace_event_cpu, event->cpu);
  tsp_builder_set(table, row, TSP_COL_ftrace_event_utid, event->utid);
  tsp_builder_set(table, row, TSP_COL_ftrace_event_common_flags, event->flags);
  tsp_draft_attach_args(draft, table, row, TSP_COL_ftrace_event_arg_set_id, event->args);
  return row;
}
