/* handler.h: turns sorted JSON events (see event.h) into rows.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_json_handler tsp_json_handler;

tsp_json_handler *tsp_json_handler_new(tsp_trackers *trackers);

/* Call before the first event is handled, if the trace has any X event. */
void tsp_json_expect_complete_events(tsp_json_handler *handler);

/* A tsp_event_handler. */
void tsp_json_handle(void *context, int64_t ts, const uint8_t *payload, size_t size);
