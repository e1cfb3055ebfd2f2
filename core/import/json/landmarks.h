/* landmarks.h: finds events in text whose structure is not known: in the middle of a file, or after
 * damage. An event is told by its "ph" key. */
#pragma once

#include "core/import/json/scan.h"

typedef enum tsp_json_object_kind {
  TSP_JSON_OTHER_OBJECT,
  TSP_JSON_EVENT_OBJECT,
  TSP_JSON_TRACE_OBJECT, /* It has "traceEvents". */
  TSP_JSON_CUT_OBJECT,   /* More input is needed in order to tell. */
} tsp_json_object_kind;

/* Tells what the object that opens at `at` is, from a bounded number of its first bytes. */
tsp_json_object_kind tsp_json_probe(const char *at, const char *end);

/* Where the last thing that looks like an event starts, or 0 if none starts after the first byte.
 * This is a guess: the object may be nested in another, or lie in a string. */
size_t tsp_json_last_event(tsp_str text);

/* Finds the end of a damaged object by its braces alone, since its quotes cannot be trusted. Fails
 * on reaching another event. */
const char *tsp_json_skip_damaged(tsp_json_scanner *scanner, const char *at);
