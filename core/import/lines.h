/* lines.h: what formats that have one record on each line share.
 *
 *   tsp_lines lines = tsp_lines_of(chunk->bytes, chunk->offset);
 *   for (tsp_line line; tsp_lines_next(&lines, &line);) ...
 *
 * A line has no line end, whether that was LF, CRLF or CR, and no byte-order mark. */
#pragma once

#include <stdint.h>

#include "core/base/str.h"

typedef struct tsp_line {
  tsp_str text;
  uint64_t offset; /* In the input. */
} tsp_line;

typedef struct tsp_lines {
  tsp_str rest;
  uint64_t offset;
  size_t before_lf; /* How much of the rest has no LF, or 0 if that is yet to be found. */
} tsp_lines;

/* A format's `cut` (see format.h): chunks end where lines do. */
size_t tsp_lines_cut(void *importer, tsp_str bytes);

/* `offset` is where `text` lies in the input. */
static inline tsp_lines tsp_lines_of(tsp_str text, uint64_t offset) {
  return (tsp_lines){text, offset, 0};
}

/* False after the last line, which needs no line end. */
bool tsp_lines_next(tsp_lines *lines, tsp_line *out);

/* The text after its UTF-8 byte-order mark, if it has one. */
tsp_str tsp_skip_byte_order_mark(tsp_str text);

/* The text without spaces and control characters at its ends. */
static inline tsp_str tsp_trim(tsp_str text) {
  while (text.size && (unsigned char)text.data[0] <= ' ') text = tsp_str_skip(text, 1);
  while (text.size && (unsigned char)text.data[text.size - 1] <= ' ') text.size--;
  return text;
}
