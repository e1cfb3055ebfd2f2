/* scan.c: what the scanner meets less often: escapes, bare words and containers to pass over. */
#include "core/import/json/scan.h"

#include <unistr.h>

#include "core/base/take.h"

enum { UNICODE_ESCAPE_SIZE = 6, UTF8_MAX = 4, REPLACEMENT_CHARACTER = 0xfffd };

/* The code unit of a \uXXXX escape, or -1 if there is none at `at`. */
static int32_t unicode_escape(const char *at, const char *end) {
  if (end - at < UNICODE_ESCAPE_SIZE || at[0] != '\\' || at[1] != 'u') return -1;
  int32_t unit = 0;
  for (int i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
    int digit = (int)tsp_digit_value(at[i], 16);
    if (digit >= 16) return -1;
    unit = unit * 16 + digit;
  }
  return unit;
}

static const char *append_code_point(tsp_buffer *out, int32_t unit, const char *after,
                                     const char *end) {
  if (unit >= 0xd800 && unit <= 0xdfff) {
    int32_t low = unit < 0xdc00 ? unicode_escape(after, end) : -1;
    if (low >= 0xdc00 && low <= 0xdfff) {
      unit = 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
      after += UNICODE_ESCAPE_SIZE;
    } else {
      unit = REPLACEMENT_CHARACTER;
    }
  }
  out->size += (size_t)u8_uctomb(tsp_buffer_reserve(out, UTF8_MAX), (ucs4_t)unit, UTF8_MAX);
  return after;
}

/* `at` is a backslash with at least one byte after it. */
static const char *append_escape(tsp_buffer *out, const char *at, const char *end) {
  static const char meanings[UINT8_MAX + 1] = {
      ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
      ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
  int32_t unit = unicode_escape(at, end);
  if (unit >= 0) return append_code_point(out, unit, at + UNICODE_ESCAPE_SIZE, end);
  char meaning = meanings[(uint8_t)at[1]];
  tsp_buffer_byte(out, meaning ? (uint8_t)meaning : '\\');
  return at + (meaning ? 2 : 1);
}

static const char *raw_string(tsp_json_scanner *scanner, const char *at, tsp_str *out) {
  const char *stop = tsp_json_find_quote(at, scanner->end);
  while (scanner->end - stop >= 2 && *stop == '\\')
    stop = tsp_json_find_quote(stop + 2, scanner->end);
  if (stop == scanner->end || *stop != '"') {
    scanner->starved = true;
    return NULL;
  }
  *out = (tsp_str){at, (size_t)(stop - at)};
  return stop + 1;
}

const char *tsp_json_escaped_string(tsp_json_scanner *scanner, const char *at, tsp_buffer *room,
                                    tsp_str *out) {
  if (!room) return raw_string(scanner, at, out);
  room->size = 0;
  for (;;) {
    const char *stop = tsp_json_find_quote(at, scanner->end);
    if (stop == scanner->end || (*stop == '\\' && stop + 1 == scanner->end)) break;
    tsp_buffer_append(room, (tsp_str){at, (size_t)(stop - at)});
    if (*stop == '"') {
      *out = tsp_buffer_str(room);
      return stop + 1;
    }
    at = append_escape(room, stop, scanner->end);
  }
  scanner->starved = true;
  return NULL;
}

static bool opens_container(char c) {
  return c == '{' || c == '[';
}

static const char *read_word(tsp_json_scanner *scanner, const char *at, tsp_json_value *out) {
  const char *after = at;
  for (; !tsp_json_ends_word(tsp_json_peek(scanner, after)); after++)
    if (*after == '"' || *after == ':' || opens_container(*after)) return NULL;
  if (after == at || after == scanner->end) return NULL;

  out->text = (tsp_str){at, (size_t)(after - at)};
  out->truth = tsp_str_is(out->text, "true");
  if (out->truth || tsp_str_is(out->text, "false"))
    out->type = TSP_JSON_BOOL;
  else if (tsp_str_is(out->text, "null"))
    out->type = TSP_JSON_NULL;
  else
    out->type = tsp_json_parse_number(out->text, &out->number) ? TSP_JSON_NUMBER : TSP_JSON_STRING;
  return after;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most TSP_JSON_MAX_DEPTH deep. */
static const char *skip_value(tsp_json_scanner *scanner, const char *at, int depth) {
  tsp_json_value value;
  char first = tsp_json_peek(scanner, at);
  if (first == '"') return tsp_json_string(scanner, at, NULL, &value.text);
  if (!opens_container(first)) return read_word(scanner, at, &value);
  if (depth == TSP_JSON_MAX_DEPTH) return NULL;

  char closer = first == '{' ? '}' : ']';
  for (at = tsp_json_first(scanner, at); at && *at != closer;
       at = tsp_json_next(scanner, at, closer)) {
    if (closer == '}') at = tsp_json_key(scanner, at, NULL, &value.text);
    if (at) at = skip_value(scanner, at, depth + 1);
  }
  return at ? at + 1 : NULL;
}

const char *tsp_json_skip(tsp_json_scanner *scanner, const char *at) {
  return skip_value(scanner, at, 0);
}

const char *tsp_json_rare_value(tsp_json_scanner *scanner, const char *at, tsp_json_value *out) {
  if (!opens_container(tsp_json_peek(scanner, at))) return read_word(scanner, at, out);
  const char *after = tsp_json_skip(scanner, at);
  out->type = TSP_JSON_CONTAINER;
  if (after) out->text = (tsp_str){at, (size_t)(after - at)};
  return after;
}

bool tsp_json_next_member(tsp_json_scanner *scanner, const char **at, tsp_json_member *out) {
  if (!*at || **at == '}') return false;
  const char *next = **at == '{' ? tsp_json_first(scanner, *at) : *at;
  if (next) next = tsp_json_key(scanner, next, &scanner->key, &out->key);
  if (next) next = tsp_json_read(scanner, next, &out->value);
  if (!next) return false;
  *at = tsp_json_next(scanner, next, '}');
  if (*at && **at == '{') *at = NULL;
  return true;
}
