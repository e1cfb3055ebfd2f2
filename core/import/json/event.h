/* event.h: a decoded event, and the payload in which it waits for its turn in time:
 *
 *   phase byte | flags | pid | tid | name | category | each optional field that it has | details
 *
 * All but the phase and the details are varints. The details depend on the phase:
 *
 *   slices   packed args
 *   C        for each counter, a varint name and a double
 *   P        what v8_profile.h packs
 *   T        a tsp_json_thread_state
 *   M        a tsp_json_property, if the event sets one
 */
#pragma once

#include "core/base/buffer.h"
#include "core/store/cell.h"

/* The most usual ones come first, so that they take one byte. */
enum {
  TSP_JSON_HAS_DUR = 1 << 0,
  TSP_JSON_HAS_TTS = 1 << 1,
  TSP_JSON_HAS_TDUR = 1 << 2,
  TSP_JSON_HAS_ID = 1 << 3,
  TSP_JSON_BINDS_TO_ENCLOSING = 1 << 4,
  TSP_JSON_IN_PROCESS = 1 << 5, /* The scope of an instant, or of an async event's id. */
  TSP_JSON_GLOBAL = 1 << 6,     /* The scope of an instant. */
  TSP_JSON_HAS_BIND_ID = 1 << 7,
  TSP_JSON_FLOW_IN = 1 << 8,
  TSP_JSON_FLOW_OUT = 1 << 9,
  TSP_JSON_PID_IS_NAME = 1 << 10, /* The field holds a string id. */
  TSP_JSON_TID_IS_NAME = 1 << 11,
};

/* Phases of our own. An end is sorted first among events of its time only if the trace has complete
 * events, so until one has been met it is sent as both of these, and one of them is ignored. */
enum { TSP_JSON_EARLY_END = 1, TSP_JSON_END_IN_ORDER, TSP_JSON_THREAD_ONLY };

typedef struct tsp_json_event {
  char phase;
  unsigned flags;
  int64_t pid, tid;
  tsp_strid name, category;
  int64_t dur, tts, tdur;
  uint64_t id, bind_id;
} tsp_json_event;

typedef struct tsp_json_thread_state {
  tsp_cell cpu, io_wait, blocked_function;
} tsp_json_thread_state;

typedef struct tsp_json_property {
  enum {
    TSP_JSON_PROCESS_NAME,
    TSP_JSON_THREAD_NAME,
    TSP_JSON_PROCESS_SORT_INDEX,
    TSP_JSON_THREAD_SORT_INDEX,
  } kind;
  uint32_t value; /* A string id, or the bits of a signed index. */
} tsp_json_property;

/* Appends all but the details. */
static inline void tsp_json_event_pack(const tsp_json_event *event, tsp_buffer *out) {
  uint8_t *at = tsp_buffer_reserve(out, 2 * sizeof *event);
  *at++ = (uint8_t)event->phase;
  at = tsp_varint_put(at, event->flags);
  at = tsp_varint_put(at, (uint64_t)event->pid);
  at = tsp_varint_put(at, (uint64_t)event->tid);
  at = tsp_varint_put(at, event->name);
  at = tsp_varint_put(at, event->category);
  if (event->flags & TSP_JSON_HAS_DUR) at = tsp_varint_put(at, (uint64_t)event->dur);
  if (event->flags & TSP_JSON_HAS_TTS) at = tsp_varint_put(at, (uint64_t)event->tts);
  if (event->flags & TSP_JSON_HAS_TDUR) at = tsp_varint_put(at, (uint64_t)event->tdur);
  if (event->flags & TSP_JSON_HAS_ID) at = tsp_varint_put(at, event->id);
  if (event->flags & TSP_JSON_HAS_BIND_ID) at = tsp_varint_put(at, event->bind_id);
  tsp_buffer_commit(out, at);
}

/* Returns the details. */
static inline tsp_str tsp_json_event_unpack(const uint8_t *payload, size_t size,
                                            tsp_json_event *event) {
  const uint8_t *at = payload;
  event->phase = (char)*at++;
  unsigned flags = event->flags = (unsigned)tsp_varint_take(&at);
  event->pid = (int64_t)tsp_varint_take(&at);
  event->tid = (int64_t)tsp_varint_take(&at);
  event->name = (tsp_strid)tsp_varint_take(&at);
  event->category = (tsp_strid)tsp_varint_take(&at);
  event->dur = flags & TSP_JSON_HAS_DUR ? (int64_t)tsp_varint_take(&at) : TSP_NULL;
  event->tts = flags & TSP_JSON_HAS_TTS ? (int64_t)tsp_varint_take(&at) : TSP_NULL;
  event->tdur = flags & TSP_JSON_HAS_TDUR ? (int64_t)tsp_varint_take(&at) : TSP_NULL;
  event->id = flags & TSP_JSON_HAS_ID ? tsp_varint_take(&at) : 0;
  event->bind_id = flags & TSP_JSON_HAS_BIND_ID ? tsp_varint_take(&at) : 0;
  return (tsp_str){(const char *)at, size - (size_t)(at - payload)};
}
