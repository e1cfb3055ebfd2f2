/* number.h: decimal numbers, kept as digits and a power of ten so that times convert exactly. */
#pragma once

#include <stdint.h>

#include "core/base/macros.h"
#include "core/base/str.h"

typedef enum tsp_json_number_form {
  TSP_JSON_WHOLE,   /* Written with no point or exponent, and `digits` is all of it. */
  TSP_JSON_DECIMAL, /* Any other finite number. Digits that do not fit in 64 bits are dropped. */
  TSP_JSON_INFINITE,
  TSP_JSON_NAN,
} tsp_json_number_form;

/* Plus or minus `digits` times ten to the power of `exponent`. */
typedef struct tsp_json_number {
  uint64_t digits;
  int32_t exponent;
  uint8_t form;
  bool negative;
} tsp_json_number;

enum { TSP_JSON_SAFE_DIGITS = 19 };

static TSP_ALWAYS_INLINE const char *tsp_json_add_digits(const char *at, const char *end,
                                                         uint64_t *digits) {
  uint64_t sum = *digits;
  for (unsigned digit = 0; at < end && (digit = (uint8_t)*at - (unsigned)'0') < 10; at++)
    sum = sum * 10 + digit;
  *digits = sum;
  return at;
}

/* Reads the usual kind of number: at most TSP_JSON_SAFE_DIGITS digits, perhaps with a minus sign
 * and a point. Returns the byte after it, which is before `end`, or else NULL. */
static TSP_ALWAYS_INLINE const char *tsp_json_plain_number(const char *at, const char *end,
                                                           tsp_json_number *out) {
  tsp_json_number number = {.negative = at < end && *at == '-'};
  const char *first = TSP_UNLIKELY(number.negative) ? at + 1 : at;
  at = tsp_json_add_digits(first, end, &number.digits);
  ptrdiff_t count = at - first;
  if (at < end && *at == '.') {
    const char *fraction = at + 1;
    at = tsp_json_add_digits(fraction, end, &number.digits);
    count += at - fraction;
    number.exponent = (int32_t)(fraction - at);
    number.form = TSP_JSON_DECIMAL;
  }
  *out = number;
  return TSP_LIKELY(count > 0 && count <= TSP_JSON_SAFE_DIGITS && at < end) ? at : NULL;
}

/* Reads all of `text` as a number in any decimal form, or as nan, inf or infinity in any case. */
bool tsp_json_parse_number(tsp_str text, tsp_json_number *out);

/* Rounds `number` times ten to the power of `scale` to the nearest integer, halves away from zero.
 * False if that does not fit. */
bool tsp_json_scale(tsp_json_number number, int scale, int64_t *out);

/* The nearest double. `text` is what the number was read from. */
double tsp_json_real(tsp_json_number number, tsp_str text);

/* The digit's value, or -1. */
int tsp_json_hex_digit(char c);

/* Reads all of `text` as up to 64 bits of hexadecimal digits, with or without 0x. */
bool tsp_json_parse_hex(tsp_str text, uint64_t *out);
