/* calls.h: the calls that some samples or slices were in, with what they weigh.
 *
 * Start, add samples or slices, then finish. The calls form one tree, whose root is call 0 and in
 * which a caller comes before its callees. A call site gives a call for each function inlined at
 * it. Two calls of one function from one caller are not merged here: call_tree.h does that, and
 * only for the part of the tree that is wanted.
 *
 * Ownership: all lives in the scope, and the trace is borrowed. Every call may unwind (see
 * memory.h). Threads: one at a time. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/store/lookup.h"
#include "core/store/trace.h"

/* What is summed. Those that are used must come first, so the rarer ones are last. */
typedef enum tsp_measure {
  TSP_WEIGHT,
  TSP_COUNT,
  TSP_MATCHED_WEIGHT,
  TSP_BASELINE_WEIGHT,
  TSP_BASELINE_COUNT,
  TSP_MEASURE_COUNT,
} tsp_measure;

/* What tells one function from another. */
typedef enum tsp_detail {
  TSP_DETAIL_NAME,
  TSP_DETAIL_FUNCTION, /* The name and the mapping's path. */
  TSP_DETAIL_LINE,     /* Those, the source file and the line. */
} tsp_detail;

typedef struct tsp_code {
  /* A hash of what tells it from others: the same in every trace, and exact as a double. */
  int64_t id;
  uint32_t name; /* In `names`. Code with no name is called after its mapping: "[libc.so.6]". */
  tsp_strid mapping_name;
  bool is_match;
} tsp_code;

typedef struct tsp_call_node {
  tsp_row caller;
  uint32_t code;
  tsp_row symbol;                    /* In stack_profile_symbol, or TSP_NO_ROW. */
  tsp_row first_callee, next_callee; /* 0 for none. Set by finishing. */
} tsp_call_node;

/* One function of a frame. */
typedef struct tsp_frame_part {
  uint32_t code;
  tsp_row symbol;
} tsp_frame_part;

typedef struct tsp_frame_parts {
  uint32_t first, count; /* In `parts`, outermost first. */
} tsp_frame_parts;

typedef struct tsp_calls {
  tsp_trace *trace;
  tsp_memory *memory;
  tsp_pool *names;
  tsp_detail detail;
  size_t width; /* How many of the measures are kept. */

  TSP_ARRAY(tsp_code) codes; /* Code 0 is the root's. */
  TSP_ARRAY(tsp_call_node) nodes;
  TSP_ARRAY(int64_t) self; /* `width` sums for each call. */
  int64_t *total;          /* The same with its callees'. Set by finishing. */
  uint64_t magnitude;      /* Of all the weights together. No sum is larger. */

  tsp_row *call_of_callsite, *call_of_slice; /* 0 until it has been met. */
  tsp_frame_parts *parts_of_frame;
  TSP_ARRAY(tsp_frame_part) parts;
  tsp_map code_ids, named_calls;
  tsp_row_array pending, spare;
  tsp_buffer text;
} tsp_calls;

/* Needs the first five fields. */
void tsp_calls_start(tsp_calls *calls);

tsp_frame_parts tsp_calls_parts_of(tsp_calls *calls, tsp_row frame);

/* Adds up to TSP_BLOCK_ROWS samples. A call site must exist, or be TSP_NO_ROW for a call of
 * "[unknown]". `side` is TSP_WEIGHT or TSP_BASELINE_WEIGHT. */
void tsp_calls_add_samples(tsp_calls *calls, const tsp_row *callsites, const int64_t *weights,
                           size_t count, tsp_measure side);

/* All slices with one name and the same ancestors' names are one call. */
void tsp_calls_add_slice(tsp_calls *calls, tsp_row slice, int64_t weight, tsp_measure side);

/* Mark the codes that match first. Fails if the sums would not fit in 64 bits. */
tsp_status tsp_calls_finish(tsp_calls *calls, tsp_error *err);

static inline tsp_str tsp_calls_name(const tsp_calls *calls, uint32_t code) {
  return tsp_pool_text(calls->names, calls->codes.items[code].name);
}

static inline void tsp_measures_add(int64_t *sums, const int64_t *more, size_t width) {
  for (size_t i = 0; i < width; i++) sums[i] += more[i];
}
