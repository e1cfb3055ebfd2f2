/* skim.h: saves the room of rows that a window of time is going to cut.
 *
 * Trackers name rows by number, so every row must be added. But a whole block that lies on one side
 * of the window is blanked before it is packed, and then takes no room. Its rows all get the
 * block's span of time, so the bounds of the trace stay, and the rows are still cut in the end.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: as for the draft. */
#pragma once

#include "core/track/draft.h"

/* `window` is in the captures' own time. */
void tsp_skim_start(tsp_draft *draft, tsp_window window);
