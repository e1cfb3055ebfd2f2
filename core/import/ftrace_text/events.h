/* events.h: the events that lines of ftrace text become while they wait in the sorter, and their
 * handler, which passes them to the kernel's modules (see core/kernel/kernel.h).
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/import/format.h"

typedef enum tsp_ftrace_text_type {
  TSP_FTRACE_TEXT_EVENT,
  TSP_FTRACE_TEXT_LISTED_THREAD,
  TSP_FTRACE_TEXT_LISTED_PROCESS, /* Its `tid` is its pid, and its `pid` is its parent's. */
} tsp_ftrace_text_type;

typedef struct tsp_ftrace_text_event {
  tsp_ftrace_text_type type;
  uint32_t tid, pid, cpu;
  bool has_pid;
  tsp_strid task; /* 0 if it is not known. */
  tsp_strid name; /* 0 for an event that tells only of its thread. */
} tsp_ftrace_text_event;

/* Adds the handler to the sorter, and returns the kind of its events. */
tsp_event_kind tsp_ftrace_text_add_handler(const tsp_import *import);

/* Returns the payload, to which the packed fields are to be appended. */
tsp_buffer *tsp_ftrace_text_add(tsp_events *events, tsp_event_kind kind, int64_t ts,
                                const tsp_ftrace_text_event *event);
