/* sections.h: follows what lies around the events: a preamble, the HTML of a systrace page, and its
 * lists of processes. Reading goes on from a small saved position, at any line.
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/import/ftrace_text/decoder.h"

typedef enum tsp_systrace_place {
  TSP_SYSTRACE_PREAMBLE, /* Before the first event: a shell's prompt is no fault here. */
  TSP_SYSTRACE_EVENTS,
  TSP_SYSTRACE_MARKUP,
  TSP_SYSTRACE_SECTION_START,
  TSP_SYSTRACE_SKIPPED_SECTION,
  TSP_SYSTRACE_PROCESSES,
  TSP_SYSTRACE_THREADS,
  TSP_SYSTRACE_SCRIPT_STRING, /* Older pages hold the events in a JavaScript string. */
} tsp_systrace_place;

/* Zeroed, the start of the input. */
typedef struct tsp_systrace_position {
  tsp_systrace_place place;
  bool in_page;
} tsp_systrace_position;

bool tsp_systrace_starts_page(tsp_str line);

void tsp_systrace_read(tsp_ftrace_decoder *decoder, tsp_systrace_position *position,
                       tsp_lines lines);
