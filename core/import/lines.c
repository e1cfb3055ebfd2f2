#include "core/import/lines.h"

size_t tsp_lines_cut(void *importer, tsp_str bytes) {
  (void)importer;
  while (bytes.size && bytes.data[bytes.size - 1] != '\n') bytes.size--;
  return bytes.size;
}

tsp_str tsp_skip_byte_order_mark(tsp_str text) {
  const tsp_str mark = TSP_STR("\xef\xbb\xbf");
  return tsp_str_starts_with(text, mark) ? tsp_str_skip(text, mark.size) : text;
}

bool tsp_lines_next(tsp_lines *lines, tsp_line *out) {
  tsp_str text = lines->rest;
  if (text.size == 0) return false;
  const char *line_end = memchr(text.data, '\n', text.size);
  if (line_end) text.size = (size_t)(line_end - text.data);
  size_t used = text.size + (line_end != NULL);
  /* Each terminal that the text has passed through may have added one. */
  while (text.size && text.data[text.size - 1] == '\r') text.size--;
  /* Files that were joined have a mark wherever one of them started. */
  *out = (tsp_line){tsp_skip_byte_order_mark(text), lines->offset};
  *lines = (tsp_lines){tsp_str_skip(lines->rest, used), lines->offset + used};
  return true;
}
