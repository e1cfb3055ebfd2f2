/* crop.h: cuts a finished trace down to a window of time. docs/large-traces.md has the rule.
 *
 * Rows that are kept have the values that they had, but are numbered anew.
 * Unwinds when memory runs out (see memory.h). Threads: nothing else may have the trace yet. */
#pragma once

#include "core/store/trace.h"
#include "core/store/window.h"

/* Returns the bounds that the whole trace had. */
tsp_window tsp_crop(tsp_trace *trace, tsp_window window, tsp_memory *scratch);
