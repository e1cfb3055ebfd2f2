#include "core/input/utf16.h"

#include <errno.h>
#include <iconv.h>

#include "core/base/buffer.h"

enum { INPUT_BYTES = 64 << 10, UNIT_BYTES = 2 };

typedef struct converter {
  tsp_stream stream;
  tsp_stream *to;
  iconv_t iconv;
  tsp_buffer input; /* Between writes, the start of a character that was cut. */
  char output[2 * INPUT_BYTES];
} converter;

bool tsp_is_utf16(tsp_str head) {
  return tsp_str_starts_with(head, TSP_STR("\xff\xfe")) ||
         tsp_str_starts_with(head, TSP_STR("\xfe\xff"));
}

static tsp_status convert_input(converter *self, tsp_error *err) {
  char *in = (char *)self->input.data;
  size_t left = self->input.size;
  for (;;) {
    char *out = self->output;
    size_t room = sizeof self->output;
    bool damaged = iconv(self->iconv, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;
    TSP_TRY(self->to->write(self->to, (tsp_str){self->output, sizeof self->output - room}, err));
    if (!damaged) break;
    TSP_TRY(self->to->write(self->to, TSP_STR("\xef\xbf\xbd"), err));
    in += UNIT_BYTES;
    left -= UNIT_BYTES;
  }
  tsp_buffer_consume(&self->input, self->input.size - left);
  return TSP_OK;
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

static void destroy(void *object) {
  iconv_close(((converter *)object)->iconv);
}

tsp_status tsp_utf16_stream_new(tsp_memory *memory, tsp_stream *to, tsp_stream **out,
                                tsp_error *err) {
  converter *self = TSP_NEW(memory, converter);
  self->stream.write = write_utf16;
  self->to = to;
  self->input.memory = memory;
  self->iconv = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)self->iconv == -1)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "the input is UTF-16, which this system cannot convert: save it as UTF-8");
  tsp_memory_defer(memory, destroy, self);
  *out = &self->stream;
  return TSP_OK;
}
