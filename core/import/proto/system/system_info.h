/* system_info.h: what other modules need to know of the machine that recorded the trace. */
#pragma once

#include "core/track/trackers.h"

/* In bytes: what the trace last stated, or else 4096. */
uint32_t tsp_page_size(tsp_trackers *trackers);
