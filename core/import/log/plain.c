#include "core/import/log/plain.h"

#include "core/import/log/text.h"

/* Without the spaces at its end, or the NULs that a crash leaves in a file. */
static tsp_str trimmed(tsp_str text) {
  while (tsp_take_char(&text, '\0')) continue;
  while (text.size && (unsigned char)text.data[text.size - 1] <= ' ') text.size--;
  return text;
}

/* A terminal's control sequence: ESC [, numbers, and a letter. */
static bool take_colour(tsp_str *text) {
  tsp_str rest = *text;
  if (!tsp_take(&rest, TSP_STR("\x1b["))) return false;
  while (tsp_first_char(rest) >= '0' && tsp_first_char(rest) <= '?') rest = tsp_str_skip(rest, 1);
  if (tsp_first_char(rest) < '@' || tsp_first_char(rest) > '~') return false;
  *text = tsp_str_skip(rest, 1);
  return true;
}

/* The text may already be at `room`, since it never grows. */
static tsp_str rewrite(tsp_str text, bool plain_spaces, char *room) {
  size_t size = 0;
  while (text.size > 0) {
    if (plain_spaces && tsp_take(&text, TSP_STR("\xc2\xa0"))) {
      room[size++] = ' ';
    } else if (!take_colour(&text)) {
      room[size++] = text.data[0];
      text = tsp_str_skip(text, 1);
    }
  }
  return trimmed((tsp_str){room, size});
}

bool tsp_log_split_plain(tsp_log_source source, tsp_str *text, char *room, tsp_log_line *out) {
  *text = trimmed(*text);
  bool fits = text->size <= TSP_MOST_REWRITTEN_BYTES;
  if (fits && memchr(text->data, '\x1b', text->size)) *text = rewrite(*text, false, room);
  if (tsp_log_split(source, *text, out)) return true;
  /* An entry's own no-break spaces stay, unless they hide its heading. */
  if (!fits || !tsp_contains(*text, TSP_STR("\xc2\xa0"))) return false;
  char trial[TSP_MOST_REWRITTEN_BYTES];
  if (!tsp_log_split(source, rewrite(*text, true, trial), out)) return false;
  *text = rewrite(*text, true, room);
  return tsp_log_split(source, *text, out);
}
