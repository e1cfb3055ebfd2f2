/* record.h: a track event between the ordered step and its handler. In varints, the payload is
 *
 *   type and flags | writer | track | [name] | [category] | [details | lists] | packed args
 *
 * Most events have no details. Those are a mask, then a value for each of its bits. The lists,
 * whose sizes are details, hold each extra counter's track and value, then the ids of flows,
 * then the late args (see messages.c). */
#pragma once

#include "core/base/buffer.h"
#include "core/store/pool.h"

/* As the trace numbers them. */
typedef enum tsp_record_type {
  TSP_RECORD_UNTYPED,
  TSP_RECORD_BEGIN,
  TSP_RECORD_END,
  TSP_RECORD_INSTANT,
  TSP_RECORD_COUNTER,
  TSP_RECORD_STATE,
  TSP_RECORD_UNKNOWN,
} tsp_record_type;

enum {
  TSP_RECORD_TYPE_MASK = 7,
  TSP_RECORD_NAMED = 1 << 3,
  TSP_RECORD_CATEGORIZED = 1 << 4,
  TSP_RECORD_DETAILED = 1 << 5,
};

/* The commonest come first, to keep the mask short. */
typedef enum tsp_detail {
  TSP_DETAIL_VALUE, /* Of a counter: see tsp_record_real(). */
  TSP_DETAIL_EXTRA_COUNT,
  TSP_DETAIL_FLOW_COUNT,
  TSP_DETAIL_ENDING_FLOW_COUNT,
  TSP_DETAIL_LATE_BYTES,
  TSP_DETAIL_PHASE,
  TSP_DETAIL_THREAD_TS,
  TSP_DETAIL_INSTRUCTIONS,
  TSP_DETAIL_DURATION_US,
  TSP_DETAIL_THREAD_DURATION_US,
  TSP_DETAIL_INSTRUCTION_DELTA,
  TSP_DETAIL_UNSCOPED_ID,
  TSP_DETAIL_GLOBAL_ID,
  TSP_DETAIL_LOCAL_ID,
  TSP_DETAIL_ID_SCOPE, /* A string id, joined with the category. */
  TSP_DETAIL_BIND_ID,
  TSP_DETAIL_BINDS_ENCLOSING,
  TSP_DETAIL_FLOW_DIRECTION,
  TSP_DETAIL_INSTANT_SCOPE,
  TSP_DETAIL_PID,
  TSP_DETAIL_TID,
  TSP_DETAIL_ON_DEFAULT_TRACK, /* The event asks for it, and not for its sequence's thread. */
  TSP_DETAIL_GIVEN_NAME,       /* A string id: what a metadata event calls its owner. */
  TSP_DETAIL_LOG_BODY,         /* A string id, as are the next two. */
  TSP_DETAIL_LOG_FILE,
  TSP_DETAIL_LOG_FUNCTION,
  TSP_DETAIL_LOG_LINE,
  TSP_DETAIL_LOG_PRIORITY,
  TSP_DETAIL_COUNT,
} tsp_detail;

typedef struct tsp_details {
  uint32_t mask;
  int64_t values[TSP_DETAIL_COUNT];
} tsp_details;

static inline bool tsp_has_detail(const tsp_details *details, tsp_detail which) {
  return details->mask >> which & 1;
}

/* 0 for one that is absent. */
static inline int64_t tsp_detail_of(const tsp_details *details, tsp_detail which) {
  return tsp_has_detail(details, which) ? details->values[which] : 0;
}

static inline void tsp_set_detail(tsp_details *details, tsp_detail which, int64_t value) {
  details->mask |= 1U << which;
  details->values[which] = value;
}

static inline void tsp_details_write(const tsp_details *details, tsp_buffer *out) {
  uint8_t *at = tsp_buffer_reserve(out, (TSP_DETAIL_COUNT + 1) * TSP_VARINT_MAX);
  at = tsp_varint_put(at, details->mask);
  for (uint32_t rest = details->mask; rest; rest &= rest - 1)
    at = tsp_varint_put(at, (uint64_t)details->values[__builtin_ctz(rest)]);
  tsp_buffer_commit(out, at);
}

static inline void tsp_details_read(tsp_details *details, const uint8_t **at) {
  details->mask = (uint32_t)tsp_varint_take(at);
  for (uint32_t rest = details->mask; rest; rest &= rest - 1)
    details->values[__builtin_ctz(rest)] = (int64_t)tsp_varint_take(at);
}

/* A real with its bytes reversed, which makes a short varint of a round one. */
static inline uint64_t tsp_record_real(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return __builtin_bswap64(bits);
}

static inline double tsp_record_real_value(uint64_t reversed) {
  uint64_t bits = __builtin_bswap64(reversed);
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}
