/* stats.h: what the importer of ftrace text counts. */
#pragma once

#include "core/track/stats.h"

#define TSP_FTRACE_TEXT_STATS(X)                                                                   \
  X(systrace_lost_events, DATA_LOSS, TRACE, "Events that the kernel lost while it was being read") \
  X(systrace_overwritten_events, NOTICE, TRACE, "Older events that the kernel's buffer overwrote") \
  X(systrace_unused_events, INFO, TRACE, "Events in ftrace text that fill no table")               \
  X(systrace_section_skipped, INFO, TRACE, "Sections of a systrace page that are not imported")
TSP_FTRACE_TEXT_STATS(TSP_DECLARE_STAT)

extern const tsp_stat tsp_stat_systrace_parse_failure; /* Shared with atrace's markers. */
