/* stats.h: what the importer of CTF counts. */
#pragma once

#include "core/track/stats.h"

#define TSP_CTF_STATS(X)                                                                      \
  X(ctf_events_discarded, DATA_LOSS, TRACE, "Events that the tracer discarded")               \
  X(ctf_packets_discarded, DATA_LOSS, TRACE, "Packets that the tracer discarded")             \
  X(ctf_uncounted_discards, DATA_LOSS, TRACE, "Discards that the tracer gives no count for")  \
  X(ctf_damaged_parts, DATA_LOSS, TRACE, "Parts of CTF traces that are cut off or damaged")   \
  X(ctf_event_without_time, ERROR, TRACE, "CTF events dropped for having no time")            \
  X(ctf_array_truncated, NOTICE, ANALYSIS, "Arrays of which only 1,024 elements are in args") \
  X(ctf_syscall_without_thread, NOTICE, ANALYSIS,                                             \
    "System calls with no slice, for want of sched_switch or the tid context")                \
  X(ctf_syscall_without_exit, INFO, ANALYSIS, "System calls ended by their thread's next")    \
  X(ctf_syscall_without_entry, INFO, ANALYSIS, "Returns from calls whose start was not seen")
TSP_CTF_STATS(TSP_DECLARE_STAT)
