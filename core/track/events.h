/* events.h: the timed events that one chunk of input decodes to, in the order that they were met.
 *
 *   tsp_buffer *payload = tsp_event_start(events, kind, ts, 0);
 *   tsp_buffer_varint(payload, name);
 *
 * An event's payload is whatever is appended before the next one starts, and is for its handler
 * alone to read (see sorter.h). Keep it small: all of a trace's events are held at once.
 * Handlers get events by time, then by rank, then in the order of the input.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/buffer.h"

typedef uint8_t tsp_event_kind;

typedef struct tsp_event {
  int64_t ts, rank;
  size_t start; /* Of its kind and payload, in the bytes. */
} tsp_event;

/* Start one as `{.bytes.memory = memory}`. */
typedef struct tsp_events {
  TSP_ARRAY(tsp_event) list;
  tsp_buffer bytes;
} tsp_events;

/* An event with a negative timestamp is dropped later, and counted. */
static inline tsp_buffer *tsp_event_start(tsp_events *events, tsp_event_kind kind, int64_t ts,
                                          int64_t rank) {
  *TSP_PUSH(events->bytes.memory, &events->list) = (tsp_event){ts, rank, events->bytes.size};
  tsp_buffer_byte(&events->bytes, kind);
  return &events->bytes;
}

/* Forgets all but the first `count` events. */
static inline void tsp_events_truncate(tsp_events *events, size_t count) {
  if (count < events->list.count) events->bytes.size = events->list.items[count].start;
  events->list.count = count;
}
