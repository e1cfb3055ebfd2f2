/* framer.h: finds the records in bytes that arrive in pieces cut anywhere.
 *
 *   for (tsp_perf_record record; tsp_perf_next_record(framer, &bytes, &record);) ...
 *
 * After a header that cannot be one, it looks for the next that can.
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/buffer.h"
#include "core/import/perf/layout.h"

enum { TSP_PERF_DAMAGED = 0 }; /* The type of the record that stands for a stretch of damage. */

typedef struct tsp_perf_record {
  uint32_t type;
  uint16_t misc;
  bool is_transient; /* The body is the framer's copy, which lasts only until its next call. */
  tsp_str body;
  uint64_t offset;
} tsp_perf_record;

/* Start one as `{.partial.memory = memory}`. */
typedef struct tsp_perf_framer {
  uint64_t offset; /* Of the next byte. */
  /* Some records are followed by bytes that their size does not count. Their reader says how many,
   * and where to append them, if anywhere. */
  uint64_t loose_bytes;
  tsp_buffer *loose_sink;

  tsp_buffer partial;
  bool is_lost;
} tsp_perf_framer;

bool tsp_perf_next_odd_record(tsp_perf_framer *framer, tsp_str *bytes, tsp_perf_record *out);

/* Takes the next record off the front of `bytes`. False when they are used up. */
static inline bool tsp_perf_next_record(tsp_perf_framer *framer, tsp_str *bytes,
                                        tsp_perf_record *out) {
  if (TSP_LIKELY(bytes->size >= PERF_HEADER_BYTES && !framer->partial.size &&
                 !framer->loose_bytes && !framer->is_lost)) {
    uint64_t header = tsp_perf_word(bytes->data, 0);
    size_t size = header >> 48;
    if (TSP_LIKELY((uint32_t)header == PERF_SAMPLE && size >= PERF_HEADER_BYTES &&
                   size <= bytes->size)) {
      *out = (tsp_perf_record){PERF_SAMPLE, (uint16_t)(header >> 32), false,
                               tsp_str_skip((tsp_str){bytes->data, size}, PERF_HEADER_BYTES),
                               framer->offset};
      *bytes = tsp_str_skip(*bytes, size);
      framer->offset += size;
      return true;
    }
  }
  return tsp_perf_next_odd_record(framer, bytes, out);
}

/* Whether the bytes so far end inside a record. */
static inline bool tsp_perf_is_inside_record(const tsp_perf_framer *framer) {
  return !framer->is_lost && (framer->partial.size || framer->loose_bytes);
}
