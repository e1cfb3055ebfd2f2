#include "core/import/perf/framer.h"

enum { ALIGNMENT = 8, MOST_RECORD_BYTES = 64 << 20 };

static tsp_str advance(tsp_perf_framer *framer, tsp_str *bytes, uint64_t most) {
  tsp_str taken = {bytes->data, TSP_MIN(most, bytes->size)};
  *bytes = tsp_str_skip(*bytes, taken.size);
  framer->offset += taken.size;
  return taken;
}

/* The size of the record that has this header, or 0 if it is not believable. */
static size_t size_of(const tsp_perf_framer *framer, uint64_t header) {
  uint32_t type = (uint32_t)header;
  size_t size = header >> 48;
  if (type >= SIMPLEPERF_KALLSYMS && type <= SIMPLEPERF_LAST) size |= header >> 16 & 0xffff0000;
  if (type == 0 || size < PERF_HEADER_BYTES || size > MOST_RECORD_BYTES) return 0;
  bool aligned = size % ALIGNMENT == 0;
  if (framer->is_lost)
    return aligned && type < SIMPLEPERF_KALLSYMS && tsp_perf_is_known_type(type) ? size : 0;
  return aligned || type <= UINT16_MAX ? size : 0;
}

/* Whether the partial record now has `size` bytes. */
static bool gather(tsp_perf_framer *framer, tsp_str *bytes, size_t size) {
  if (framer->partial.size < size)
    tsp_buffer_append(&framer->partial, advance(framer, bytes, size - framer->partial.size));
  return framer->partial.size >= size;
}

bool tsp_perf_next_odd_record(tsp_perf_framer *framer, tsp_str *bytes, tsp_perf_record *out) {
  tsp_str loose = advance(framer, bytes, framer->loose_bytes);
  framer->loose_bytes -= loose.size;
  if (framer->loose_sink) tsp_buffer_append(framer->loose_sink, loose);

  tsp_buffer *partial = &framer->partial;
  while (gather(framer, bytes, PERF_HEADER_BYTES)) {
    uint64_t offset = framer->offset - partial->size;
    uint64_t header = tsp_perf_word((const char *)partial->data, 0);
    size_t size = size_of(framer, header);
    if (size == 0) {
      partial->size = 0;
      if (framer->is_lost) continue;
      framer->is_lost = true;
      *out = (tsp_perf_record){TSP_PERF_DAMAGED, .body = TSP_STR(""), .offset = offset};
      return true;
    }
    framer->is_lost = false;
    *out = (tsp_perf_record){(uint32_t)header, (uint16_t)(header >> 32), .offset = offset};
    if (partial->size == PERF_HEADER_BYTES && size - PERF_HEADER_BYTES <= bytes->size) {
      out->body = advance(framer, bytes, size - PERF_HEADER_BYTES);
    } else {
      if (!gather(framer, bytes, size)) return false;
      out->body = tsp_str_skip(tsp_buffer_str(partial), PERF_HEADER_BYTES);
      out->is_transient = true;
    }
    partial->size = 0;
    return true;
  }
  return false;
}
