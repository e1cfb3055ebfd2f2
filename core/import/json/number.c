/* number.c: reads numbers of any length, and turns them into integers and reals. */
#include "core/import/json/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/take.h"

enum { EXPONENT_LIMIT = 1 << 24, LONGEST_REAL = 128 };

static const uint64_t powers_of_ten[TSP_JSON_SAFE_DIGITS + 1] = {
    (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,
    (uint64_t)1e5,  (uint64_t)1e6,  (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,
    (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13, (uint64_t)1e14,
    (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19};

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word(tsp_str text, const char *word) {
  return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* Drops a leading sign, and says whether it was a minus. */
static bool take_sign(tsp_str *text) {
  bool negative = text->size && text->data[0] == '-';
  if (negative || (text->size && text->data[0] == '+')) *text = tsp_str_skip(*text, 1);
  return negative;
}

/* Drops digits and at most one point. False if there were no digits. */
static bool take_mantissa(tsp_str *text, tsp_json_number *out) {
  bool in_fraction = false;
  bool full = false;
  size_t i = 0;
  for (; i < text->size && i < EXPONENT_LIMIT; i++) {
    char c = text->data[i];
    if (c == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(c)) break;
    unsigned digit = (unsigned)(c - '0');
    if (out->digits > (UINT64_MAX - digit) / 10) full = true;
    if (!full) out->digits = out->digits * 10 + digit;
    out->exponent += (int)full - (int)in_fraction;
  }
  out->form = in_fraction || full ? TSP_JSON_DECIMAL : TSP_JSON_WHOLE;
  *text = tsp_str_skip(*text, i);
  return i > (size_t)in_fraction;
}

static bool parse_exponent(tsp_str text, tsp_json_number *out) {
  bool negative = take_sign(&text);
  int32_t power = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (!is_digit(text.data[i])) return false;
    power = TSP_MIN(power * 10 + (text.data[i] - '0'), 2 * EXPONENT_LIMIT);
  }
  out->exponent += negative ? -power : power;
  out->form = TSP_JSON_DECIMAL;
  return text.size > 0;
}

bool tsp_json_parse_number(tsp_str text, tsp_json_number *out) {
  *out = (tsp_json_number){.negative = take_sign(&text)};
  if (is_word(text, "nan") || is_word(text, "nan(ind)")) { /* The second is Microsoft's. */
    out->form = TSP_JSON_NAN;
    return true;
  }
  if (is_word(text, "inf") || is_word(text, "infinity")) {
    out->form = TSP_JSON_INFINITE;
    return true;
  }
  if (!take_mantissa(&text, out)) return false;
  if (text.size == 0) return true;
  return (text.data[0] == 'e' || text.data[0] == 'E') && parse_exponent(tsp_str_skip(text, 1), out);
}

bool tsp_json_scale(const tsp_json_number *number, int scale, int64_t *out) {
  if (number->form > TSP_JSON_DECIMAL) return false;
  int power = number->exponent + scale;
  uint64_t size = 0;
  if (power >= 0) {
    if (power > TSP_JSON_SAFE_DIGITS) power = TSP_JSON_SAFE_DIGITS;
    if (__builtin_mul_overflow(number->digits, powers_of_ten[power], &size)) return false;
  } else if (power >= -TSP_JSON_SAFE_DIGITS) {
    uint64_t unit = powers_of_ten[-power];
    size = number->digits / unit + (number->digits % unit >= unit / 2);
  }
  if (size > INT64_MAX) return false;
  *out = number->negative ? -(int64_t)size : (int64_t)size;
  return true;
}

static double real_of_text(tsp_json_number number, tsp_str text) {
  char copy[LONGEST_REAL];
  if (text.size < sizeof copy) {
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
  } else {
    (void)snprintf(copy, sizeof copy, "%" PRIu64 "e%" PRId32, number.digits, number.exponent);
  }
  return fabs(strtod(copy, NULL));
}

double tsp_json_real(tsp_json_number number, tsp_str text) {
  if (number.form == TSP_JSON_NAN) return NAN;
  double size = 0;
  if (number.form == TSP_JSON_INFINITE)
    size = INFINITY;
  else if (number.digits <= 1ULL << 53 && number.exponent <= 0 &&
           number.exponent >= -TSP_JSON_SAFE_DIGITS) /* Both are exact, so this rounds once. */
    size = (double)number.digits / (double)powers_of_ten[-number.exponent];
  else
    size = real_of_text(number, text);
  return number.negative ? -size : size;
}

bool tsp_json_parse_hex(tsp_str text, uint64_t *out) {
  if (text.size > 2 && is_word((tsp_str){text.data, 2}, "0x")) text = tsp_str_skip(text, 2);
  *out = 0;
  for (size_t i = 0; i < text.size; i++) {
    unsigned digit = tsp_digit_value(text.data[i], 16);
    if (digit >= 16 || *out > UINT64_MAX / 16) return false;
    *out = *out * 16 + digit;
  }
  return text.size > 0;
}
