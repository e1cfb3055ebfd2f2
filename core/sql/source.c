/* source.c: see source.h. */
#include "core/sql/source.h"

#include <ctype.h>

#include "core/base/c_string.h"

enum {
  QUOTED_BYTES = 120, /* Of a long line, on either side of the caret. */
  OUTER_FRAMES = 3,   /* A deep traceback shows this many at either end. */
};

tsp_text tsp_text_of(tsp_site site, size_t size, tsp_memory *memory) {
  tsp_text text = {.sql = {site.source->text.data + site.offset, size}};
  *TSP_PUSH(memory, &text.pieces) = (tsp_piece){.site = site};
  return text;
}

static bool is_in_word(char byte) {
  return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static bool run_together(char left, char right) {
  return (is_in_word(left) && is_in_word(right)) || (left == '/' && right == '*') ||
         (left == right && (left == '-' || left == '\'' || left == '"'));
}

static void add_piece(tsp_text *text, tsp_str bytes, tsp_site site, bool made_up) {
  *TSP_PUSH(text->copy.memory, &text->pieces) = (tsp_piece){text->copy.size, site, made_up};
  tsp_buffer_append(&text->copy, bytes);
  text->sql = tsp_buffer_str(&text->copy);
}

void tsp_text_make_up(tsp_text *text, tsp_str words, tsp_site blamed) {
  add_piece(text, words, blamed, true);
}

static size_t find_piece(const tsp_text *text, size_t offset) {
  size_t low = 0;
  for (size_t high = text->pieces.count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    if (text->pieces.items[middle].start <= offset)
      low = middle;
    else
      high = middle;
  }
  return low;
}

static tsp_site site_in(const tsp_piece *piece, size_t offset) {
  tsp_site site = piece->site;
  if (!piece->made_up) site.offset += offset - piece->start;
  return site;
}

tsp_site tsp_text_site(const tsp_text *text, const char *at) {
  size_t offset = (size_t)(at - text->sql.data);
  return site_in(&text->pieces.items[find_piece(text, offset)], offset);
}

void tsp_text_append(tsp_text *text, const tsp_text *from, tsp_str part) {
  if (part.size == 0) return;
  if (text->sql.size && run_together(text->sql.data[text->sql.size - 1], part.data[0]))
    tsp_text_make_up(text, TSP_STR(" "), tsp_text_site(from, part.data));
  size_t offset = (size_t)(part.data - from->sql.data);
  size_t end = offset + part.size;
  for (size_t i = find_piece(from, offset); offset < end; i++) {
    const tsp_piece *piece = &from->pieces.items[i];
    size_t next = i + 1 < from->pieces.count ? TSP_MIN(piece[1].start, end) : end;
    add_piece(text, (tsp_str){from->sql.data + offset, next - offset}, site_in(piece, offset),
              piece->made_up);
    offset = next;
  }
}

static bool continues_character(char byte) {
  return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t start_of_line(tsp_str text, size_t offset) {
  size_t first = tsp_str_starts_with(text, TSP_STR("\xef\xbb\xbf")) ? TSP_MIN(3, offset) : 0;
  while (offset > first && text.data[offset - 1] != '\n') offset--;
  return offset;
}

/* The rest of the site's source, which knows its line and column. */
static tsp_source source_from(tsp_site site) {
  tsp_source rest = *site.source;
  const char *text = rest.text.data;
  size_t first = start_of_line(rest.text, site.offset);
  for (const char *at = text; (at = memchr(at, '\n', (size_t)(text + first - at))); at++) {
    rest.lines_before++;
    rest.columns_before = 0;
  }
  for (size_t at = first; at < site.offset; at++)
    rest.columns_before += !continues_character(text[at]);
  rest.text = tsp_str_skip(rest.text, site.offset);
  return rest;
}

tsp_source tsp_text_keep(const tsp_text *text, tsp_str part, tsp_memory *memory) {
  tsp_source kept = source_from(tsp_text_site(text, part.data));
  kept.text = (tsp_str){tsp_c_string(memory, part), part.size};
  return kept;
}

static bool ends_line(char byte) {
  return byte == '\n' || byte == '\r' || byte == '\0';
}

/* Appends the line that holds `offset`, and a caret under it. */
static void quote_line(tsp_error *report, tsp_str source, size_t offset, int margin) {
  const char *text = source.data;
  size_t first = start_of_line(source, offset);
  if (offset - first > QUOTED_BYTES) first = offset - QUOTED_BYTES;
  while (first < offset && continues_character(text[first])) first++;
  size_t end = offset;
  while (end < source.size && end - offset < QUOTED_BYTES && !ends_line(text[end])) end++;
  while (end > offset && end < source.size && continues_character(text[end])) end--;

  char indent[QUOTED_BYTES];
  int width = 0;
  for (size_t at = first; at < offset; at++)
    if (!continues_character(text[at])) indent[width++] = text[at] == '\t' ? '\t' : ' ';
  tsp_error_set(report, "%s%*s%.*s\n%*s%.*s^\n", report->message, margin, "", (int)(end - first),
                text + first, margin, "", width, indent);
}

static void add_frame(tsp_error *report, const tsp_site *site, size_t callers_up) {
  while (callers_up-- > 0) site = site->caller;
  tsp_source place = source_from(*site);
  tsp_error_set(report, "%s  %s \"%.80s\" line %zu col %zu\n", report->message,
                place.module ? "Module" : "File", place.module ? place.module : "stdin",
                place.lines_before + 1, place.columns_before + 1);
  quote_line(report, site->source->text, site->offset, 4);
}

void tsp_text_blame(const tsp_text *text, const char *at, tsp_error *err) {
  tsp_error report = {""};
  if (text->is_expanded) {
    tsp_error_set(&report, "Fully expanded statement\n");
    quote_line(&report, text->sql, (size_t)(at - text->sql.data), 2);
  }
  tsp_error_set(&report, "%sTraceback (most recent call last):\n", report.message);
  tsp_site site = tsp_text_site(text, at);
  size_t depth = 0;
  for (const tsp_site *frame = &site; frame; frame = frame->caller) depth++;
  for (size_t i = 0; i < depth; i++) {
    if (i < OUTER_FRAMES || i + OUTER_FRAMES >= depth)
      add_frame(&report, &site, depth - 1 - i);
    else if (i == OUTER_FRAMES)
      tsp_error_set(&report, "%s  ... %zu more\n", report.message, depth - i - OUTER_FRAMES);
  }
  /* SQL that is pasted from a web page may have these. They look like spaces, but join words. */
  bool has_no_break_space = strstr(err->message, "\xc2\xa0");
  tsp_error_set(err, "%s%s%s", report.message, err->message,
                has_no_break_space ? " (it has a no-break space, U+00A0: type a plain one)" : "");
}
