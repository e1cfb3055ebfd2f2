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
  for (; end - at >= 4; at += 4) {
    const uint8_t *bytes = (const uint8_t *)at;
    uint32_t four = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    uint32_t values = four - 0x30303030U;
    if ((values | (four + 0x46464646U)) & 0x80808080U) break; /* One is under 0 or over 9. */
    uint32_t pairs = values * 10 + (values >> 8);
    sum = sum * 10000 + ((pairs & 0xff) * 100 + (pairs >> 16 & 0xff));
  }
  for (unsigned digit = 0; at < end && (digit = (uint8_t)*at - (unsigned)'0') < 10; at++)
    sum = sum * 10 + digit;
  *digits = sum;
  return at;
}

/* Reads the usual kind of number: at most TSP_JSON_SAFE_DIGITS digits, perhaps with a minus sign
 * and a point. Returns the byte after it, which is before `end`, or else NULL. */
static TSP_ALWAYS_INLINE const char *tsp_json_plain_number(const char *at, const char *end,
                                                           tsp_json_number *out) {
  out->negative = at < end && *at == '-';
  out->exponent = 0;
  out->form = TSP_JSON_WHOLE;
  uint64_t digits = 0;
  const char *first = TSP_UNLIKELY(out->negative) ? at + 1 : at;
  at = tsp_json_add_digits(first, end, &digits);
  ptrdiff_t count = at - first;
  if (at < end && *at == '.') {
    const char *fraction = at + 1;
    at = tsp_json_add_digits(fraction, end, &digits);
    count += at - fraction;
    out->exponent = (int32_t)(fraction - at);
    out->form = TSP_JSON_DECIMAL;
  }
  out->digits = digits;
  return TSP_LIKELY(count > 0 && count <= TSP_JSON_SAFE_DIGITS && at < end) ? at : NULL;
}

/* Reads all of `text` as a number in any decimal form, or as nan, inf or infinity in any case. */
bool tsp_json_parse_number(tsp_str text, tsp_json_number *out);

/* Rounds `number` times ten to the power of `scale` to the nearest integer, halves away from zero.
 * False if that does not fit. */
bool tsp_json_scale(const tsp_json_number *number, int scale, int64_t *out);

/* The nearest double. `text` is what the number was read from. */
double tsp_json_real(tsp_json_number number, tsp_str text);

/* Reads all of `text` as up to 64 bits of hexadecimal digits, with or without 0x. */
bool tsp_json_parse_hex(tsp_str text, uint64_t *out);
