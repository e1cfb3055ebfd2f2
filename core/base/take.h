/* take.h: takes tokens off a text. A call that returns false has taken nothing. */
#pragma once

#include <stdint.h>

#include "core/base/macros.h"
#include "core/base/str.h"

/* The first byte, or NUL if there is none. */
static inline char tsp_first_char(tsp_str text) {
  if (text.size == 0) return '\0';
  return text.data[0];
}

static inline bool tsp_take_char(tsp_str *text, char c) {
  if (text->size == 0 || text->data[0] != c) return false;
  *text = tsp_str_skip(*text, 1);
  return true;
}

static inline bool tsp_take(tsp_str *text, tsp_str prefix) {
  if (!tsp_str_starts_with(*text, prefix)) return false;
  *text = tsp_str_skip(*text, prefix.size);
  return true;
}

static inline bool tsp_drop_suffix(tsp_str *text, tsp_str suffix) {
  if (text->size < suffix.size ||
      !tsp_str_equal(tsp_str_skip(*text, text->size - suffix.size), suffix))
    return false;
  text->size -= suffix.size;
  return true;
}

static inline bool tsp_take_spaces(tsp_str *text) {
  size_t count = 0;
  while (count < text->size && (text->data[count] == ' ' || text->data[count] == '\t')) count++;
  *text = tsp_str_skip(*text, count);
  return count > 0;
}

/* All that is before the next space, which may be nothing. */
static inline tsp_str tsp_take_word(tsp_str *text) {
  const char *space = memchr(text->data, ' ', text->size);
  tsp_str word = {text->data, space ? (size_t)(space - text->data) : text->size};
  *text = tsp_str_skip(*text, word.size);
  return word;
}

/* All of a C string that is before the first of `stops`, which may be nothing. */
static inline tsp_str tsp_take_until(const char **text, const char *stops) {
  tsp_str taken = {*text, strcspn(*text, stops)};
  *text += taken.size;
  return taken;
}

/* Up to 16, which no base allows. */
static TSP_ALWAYS_INLINE unsigned tsp_digit_value(char c, unsigned base) {
  unsigned digit = (unsigned char)c - (unsigned)'0';
  if (base <= 10 || digit < 10) return TSP_MIN(digit, 16);
  unsigned letter = ((unsigned char)c | 0x20U) - 'a';
  return letter < 6 ? 10 + letter : 16;
}

/* Digits whose value fits in 64 bits. */
static TSP_ALWAYS_INLINE bool tsp_take_digits(tsp_str *text, unsigned base, uint64_t *out) {
  enum { MOST_DIGITS = 20 };
  uint64_t sum = 0;
  size_t count = 0;
  for (unsigned digit = 0;
       count < text->size && (digit = tsp_digit_value(text->data[count], base)) < base; count++)
    if (count == MOST_DIGITS || __builtin_mul_overflow(sum, base, &sum) ||
        __builtin_add_overflow(sum, digit, &sum))
      return false;
  *text = tsp_str_skip(*text, count);
  *out = sum;
  return count > 0;
}

/* A decimal number of at most 32 bits, such as a pid. */
static inline bool tsp_take_id(tsp_str *text, uint32_t *out) {
  tsp_str rest = *text;
  uint64_t value = 0;
  if (!tsp_take_digits(&rest, 10, &value) || value > UINT32_MAX) return false;
  *text = rest;
  *out = (uint32_t)value;
  return true;
}

/* The 64 bits of a number that may be negative, and is in `base` unless it starts with 0x. */
static inline bool tsp_take_integer(tsp_str *text, unsigned base, int64_t *out) {
  tsp_str rest = *text;
  uint64_t value = 0;
  bool negative = tsp_take_char(&rest, '-');
  bool is_hex = tsp_take(&rest, TSP_STR("0x")) || base == 16;
  if (!(is_hex ? tsp_take_digits(&rest, 16, &value) : tsp_take_digits(&rest, 10, &value)))
    return false;
  *text = rest;
  *out = (int64_t)(negative ? 0 - value : value);
  return true;
}
