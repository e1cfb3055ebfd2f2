/* decoder.h: turns one line of ftrace text into an event whose fields have the names of the binary
 * event's, or counts it.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own decoder. */
#pragma once

#include "core/import/ftrace_text/events.h"
#include "core/import/lines.h"
#include "core/track/origin.h"

typedef struct tsp_ftrace_decoder {
  tsp_scribe *scribe;
  tsp_events *events;
  tsp_event_kind kind;
  tsp_map plans;     /* From the name that an event is printed under. */
  tsp_origin synced; /* The anchors that clock sync marks have given. Its owner may clear it. */
} tsp_ftrace_decoder;

/* `kind` is from tsp_ftrace_text_add_handler(). */
void tsp_ftrace_decoder_init(tsp_ftrace_decoder *decoder, tsp_scribe *scribe, tsp_events *events,
                             tsp_event_kind kind);

/* Reads an event, a comment, a blank line or a recorder's note. False, with nothing counted, if the
 * line is none of these. */
bool tsp_ftrace_decode_line(tsp_ftrace_decoder *decoder, tsp_line line);
