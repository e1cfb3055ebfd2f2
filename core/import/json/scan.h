/* scan.h: reads JSON values in place, in one pass, as leniently as real trace writers need.
 *
 * A function takes the position where its token starts and returns the position after it, or NULL
 * if the text is not what it expects. `starved` then tells input that ends too soon from input that
 * is wrong. No byte at or past `end` is read.
 *
 * Beyond the standard: commas may repeat or trail, strings may hold control characters, a backslash
 * that starts no escape is itself, and a value may be a bare word such as nan. */
#pragma once

#include "core/base/buffer.h"
#include "core/import/json/number.h"

enum { TSP_JSON_MAX_DEPTH = 128 };

typedef struct tsp_json_scanner {
  const char *end;
  bool starved;          /* A function looked for a byte at `end`. */
  tsp_buffer key, value; /* The last key and the last string value that had escapes. */
} tsp_json_scanner;

typedef enum tsp_json_type {
  TSP_JSON_NULL,
  TSP_JSON_BOOL,
  TSP_JSON_NUMBER,
  TSP_JSON_STRING, /* Also a bare word with no other meaning. */
  TSP_JSON_CONTAINER,
} tsp_json_type;

typedef struct tsp_json_value {
  tsp_json_type type;
  bool truth;
  tsp_str text; /* A string without its escapes, or any other value as it was written. */
  tsp_json_number number;
} tsp_json_value;

static inline tsp_json_scanner tsp_json_scanner_in(tsp_memory *memory) {
  return (tsp_json_scanner){.key.memory = memory, .value.memory = memory};
}

/* The 64 bits of a value that is written as an integer, signed or unsigned. */
static inline bool tsp_json_integer(const tsp_json_value *value, int64_t *out) {
  if (value->type != TSP_JSON_NUMBER || value->number.form != TSP_JSON_WHOLE) return false;
  uint64_t digits = value->number.digits;
  *out = (int64_t)(value->number.negative ? 0 - digits : digits);
  return !value->number.negative || digits <= 1ULL << 63;
}

/* The same for any number, rounded: some writers have only reals, and give an id as 7.0. */
static inline bool tsp_json_rounded(const tsp_json_value *value, int64_t *out) {
  return TSP_LIKELY(tsp_json_integer(value, out)) ||
         (value->type == TSP_JSON_NUMBER && tsp_json_scale(&value->number, 0, out));
}

/* Whether a value is a number, or a string that spells one, which is then put in `number`. */
static inline bool tsp_json_as_number(tsp_json_value *value) {
  return TSP_LIKELY(value->type == TSP_JSON_NUMBER) ||
         (value->type == TSP_JSON_STRING && tsp_json_parse_number(value->text, &value->number));
}

/* The slow halves of the inline functions below. */
const char *tsp_json_escaped_string(tsp_json_scanner *scanner, const char *at, tsp_buffer *room,
                                    tsp_str *out);
const char *tsp_json_rare_value(tsp_json_scanner *scanner, const char *at, tsp_json_value *out);

static TSP_ALWAYS_INLINE char tsp_json_peek(tsp_json_scanner *scanner, const char *at) {
  if (TSP_LIKELY(at < scanner->end)) return *at;
  scanner->starved = true;
  return '\0';
}

/* Control characters count too: a file that was being written when its machine stopped often ends
 * with zeros. */
static TSP_ALWAYS_INLINE bool tsp_json_is_space(char c) {
  return (unsigned char)c <= ' ';
}

/* Sixteen bytes, which the compiler keeps in an SSE2 or NEON register. */
typedef unsigned char tsp_json_bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef char tsp_json_matches __attribute__((vector_size(16)));

/* The index of the first byte that matched, or 16. */
static TSP_ALWAYS_INLINE unsigned tsp_json_first_match(tsp_json_matches matches) {
#ifdef __SSE2__
  return (unsigned)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128(matches) | 1U << 16);
#else
  uint64_t halves[2];
  memcpy(halves, &matches, sizeof halves);
  if (halves[0]) return (unsigned)__builtin_ctzll(halves[0]) / 8;
  return halves[1] ? 8 + (unsigned)__builtin_ctzll(halves[1]) / 8 : 16;
#endif
}

static TSP_ALWAYS_INLINE const char *tsp_json_skip_space(const char *at, const char *end) {
  if (TSP_LIKELY(end - at >= 2)) {
    if (!tsp_json_is_space(at[0])) return at;
    if (!tsp_json_is_space(at[1])) return at + 1;
  }
  for (; end - at >= 16; at += 16) {
    unsigned index = tsp_json_first_match((tsp_json_matches)(*(const tsp_json_bytes *)at > ' '));
    if (index < 16) return at + index;
  }
  while (at < end && tsp_json_is_space(*at)) at++;
  return at;
}

/* The next quote or backslash, or `end`. */
static TSP_ALWAYS_INLINE const char *tsp_json_find_quote(const char *at, const char *end) {
  for (; TSP_LIKELY(end - at >= 16); at += 16) {
    tsp_json_bytes bytes = *(const tsp_json_bytes *)at;
    unsigned index = tsp_json_first_match((tsp_json_matches)((bytes == '"') | (bytes == '\\')));
    if (TSP_LIKELY(index < 16)) return at + index;
  }
  while (at < end && *at != '"' && *at != '\\') at++;
  return at;
}

/* `at` is the opening quote. The text is borrowed from the input, or from `room` if it has escapes.
 * With no room, they are left as written. */
static TSP_ALWAYS_INLINE const char *tsp_json_string(tsp_json_scanner *scanner, const char *at,
                                                     tsp_buffer *room, tsp_str *out) {
  const char *quote = tsp_json_find_quote(++at, scanner->end);
  if (TSP_UNLIKELY(quote == scanner->end || *quote != '"'))
    return tsp_json_escaped_string(scanner, at, room, out);
  *out = (tsp_str){at, (size_t)(quote - at)};
  return quote + 1;
}

/* Reads a member's key and colon, and returns where its value starts. */
static TSP_ALWAYS_INLINE const char *tsp_json_key(tsp_json_scanner *scanner, const char *at,
                                                  tsp_buffer *room, tsp_str *out) {
  if (TSP_UNLIKELY(tsp_json_peek(scanner, at) != '"')) return NULL;
  at = tsp_json_string(scanner, at, room, out);
  if (TSP_UNLIKELY(!at)) return NULL;
  if (TSP_UNLIKELY(tsp_json_peek(scanner, at) != ':')) {
    at = tsp_json_skip_space(at, scanner->end);
    if (tsp_json_peek(scanner, at) != ':') return NULL;
  }
  return tsp_json_skip_space(at + 1, scanner->end);
}

static TSP_ALWAYS_INLINE bool tsp_json_ends_word(char c) {
  return c == ',' || c == '}' || c == ']' || tsp_json_is_space(c);
}

/* Reads any value. A container is only checked and passed over. */
static TSP_ALWAYS_INLINE const char *tsp_json_read(tsp_json_scanner *scanner, const char *at,
                                                   tsp_json_value *out) {
  if (tsp_json_peek(scanner, at) == '"') {
    out->type = TSP_JSON_STRING;
    return tsp_json_string(scanner, at, &scanner->value, &out->text);
  }
  const char *after = tsp_json_plain_number(at, scanner->end, &out->number);
  if (TSP_UNLIKELY(!after || !tsp_json_ends_word(*after)))
    return tsp_json_rare_value(scanner, at, out);
  out->type = TSP_JSON_NUMBER;
  out->text = (tsp_str){at, (size_t)(after - at)};
  return after;
}

/* These two walk a container whose closing bracket is `closer`:
 *
 *   for (at = tsp_json_first(scanner, at); at && *at != '}'; at = tsp_json_next(scanner, at, '}'))
 *
 * Each returns the start of an item, the closing bracket or NULL, but never `end`. */
static TSP_ALWAYS_INLINE const char *tsp_json_first(tsp_json_scanner *scanner, const char *at) {
  do at = tsp_json_skip_space(at + 1, scanner->end);
  while (TSP_UNLIKELY(tsp_json_peek(scanner, at) == ','));
  return TSP_LIKELY(at < scanner->end) ? at : NULL;
}

/* `at` is the end of an item, or NULL if that was faulty. */
static TSP_ALWAYS_INLINE const char *tsp_json_next(tsp_json_scanner *scanner, const char *at,
                                                   char closer) {
  if (TSP_UNLIKELY(!at)) return NULL;
  if (tsp_json_peek(scanner, at) != ',') {
    at = tsp_json_skip_space(at, scanner->end);
    char c = tsp_json_peek(scanner, at);
    if (c != ',') return c == closer ? at : NULL;
  }
  return tsp_json_first(scanner, at);
}

/* Checks and passes over any value, without using the scanner's buffers. */
const char *tsp_json_skip(tsp_json_scanner *scanner, const char *at);

typedef struct tsp_json_member {
  tsp_str key;
  tsp_json_value value;
} tsp_json_member;

/* Steps through the members of an object, without going into their values. `*at` starts at the
 * opening brace. False after the last member, or at a fault. */
bool tsp_json_next_member(tsp_json_scanner *scanner, const char **at, tsp_json_member *out);
