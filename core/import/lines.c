#include "core/import/lines.h"

size_t tsp_lines_cut(void *importer, tsp_str bytes) {
  (void)importer;
  for (size_t size = bytes.size; size > 0; size--) {
    char last = bytes.data[size - 1];
    if (last == '\n') return size;
    if (last == '\r' && size < bytes.size && bytes.data[size] != '\r') return size;
  }
  return 0;
}

tsp_str tsp_skip_byte_order_mark(tsp_str text) {
  const tsp_str mark = TSP_STR("\xef\xbb\xbf");
  return tsp_str_starts_with(text, mark) ? tsp_str_skip(text, mark.size) : text;
}

bool tsp_lines_next(tsp_lines *lines, tsp_line *out) {
  tsp_str text = lines->rest;
  if (text.size == 0) return false;
  if (lines->before_lf == 0) {
    const char *lf = memchr(text.data, '\n', text.size);
    lines->before_lf = lf ? (size_t)(lf - text.data) : text.size;
  }
  const char *cr = memchr(text.data, '\r', lines->before_lf);
  text.size = cr ? (size_t)(cr - text.data) : lines->before_lf;
  size_t used = text.size;
  /* Each terminal that the text has passed through may have added a CR. */
  while (used < lines->before_lf && text.data[used] == '\r') used++;
  lines->before_lf -= used;
  used += lines->before_lf == 0 && used < lines->rest.size;
  /* Files that were joined have a mark wherever one of them started. */
  *out = (tsp_line){tsp_skip_byte_order_mark(text), lines->offset};
  lines->rest = tsp_str_skip(lines->rest, used);
  lines->offset += used;
  return true;
}
