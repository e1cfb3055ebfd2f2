#include "core/input/utf16.h"

#include <unistr.h>

#include "core/base/buffer.h"

enum { INPUT_BYTES = 64 << 10, UNIT_BYTES = 2 };

typedef struct converter {
  tsp_stream stream;
  tsp_stream *to;
  bool has_begun, is_big_endian; /* As the byte order mark says. */
  tsp_buffer input;              /* Between writes, the start of a character that was cut. */
  uint8_t output[2 * INPUT_BYTES];
} converter;

bool tsp_is_utf16(tsp_str head) {
  return tsp_str_starts_with(head, TSP_STR("\xff\xfe")) ||
         tsp_str_starts_with(head, TSP_STR("\xfe\xff"));
}

static uint16_t unit_at(const converter *self, size_t index) {
  const uint8_t *bytes = self->input.data + index * UNIT_BYTES;
  return (uint16_t)(bytes[self->is_big_endian] | bytes[!self->is_big_endian] << 8);
}

/* Half of a surrogate pair becomes U+FFFD. */
static tsp_status convert_input(converter *self, tsp_error *err) {
  size_t count = self->input.size / UNIT_BYTES;
  size_t at = 0;
  if (count && !self->has_begun) {
    self->is_big_endian = self->input.data[0] == 0xfe;
    self->has_begun = true;
    at++;
  }
  uint8_t *out = self->output;
  while (at < count) {
    uint16_t units[2] = {unit_at(self, at), at + 1 < count ? unit_at(self, at + 1) : 0};
    if (at + 1 == count && (units[0] & 0xfc00) == 0xd800) break;
    ucs4_t code = 0;
    at += (size_t)u16_mbtouc(&code, units, 2);
    out += u8_uctomb(out, code, 4);
  }
  tsp_buffer_consume(&self->input, at * UNIT_BYTES);
  tsp_str text = {(const char *)self->output, (size_t)(out - self->output)};
  return self->to->write(self->to, text, err);
}

static tsp_status write_utf16(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  converter *self = TSP_CONTAINER_OF(stream, converter, stream);
  while (bytes.size > 0) {
    size_t part = TSP_MIN(bytes.size, INPUT_BYTES);
    tsp_buffer_append(&self->input, (tsp_str){bytes.data, part});
    bytes = tsp_str_skip(bytes, part);
    TSP_TRY(convert_input(self, err));
  }
  return TSP_OK;
}

tsp_stream *tsp_utf16_stream_new(tsp_memory *memory, tsp_stream *to) {
  converter *self = TSP_NEW(memory, converter);
  self->stream.write = write_utf16;
  self->to = to;
  self->input.memory = memory;
  return &self->stream;
}
