/* decoder.h: checks each event object against what its phase needs, and adds it to a chunk's
 * events.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own decoder. */
#pragma once

#include "core/import/json/fields.h"
#include "core/track/events.h"

typedef struct tsp_json_decoder {
  tsp_json_reader reader;
  tsp_events *events;
  tsp_event_kind kind;
  bool has_complete_events; /* One is known to come before this point of the input. */
  tsp_buffer name;
} tsp_json_decoder;

void tsp_json_decoder_init(tsp_json_decoder *decoder, tsp_scribe *scribe, tsp_events *events,
                           tsp_event_kind kind);

/* Reads the object at `at`, which is byte `offset` of the input, as the scanner's functions do.
 * If that fails, nothing has been added or counted. */
const char *tsp_json_decode_event(tsp_json_decoder *decoder, const char *at, uint64_t offset);
