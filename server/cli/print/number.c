#include "server/cli/print/number.h"

#include <float.h>
#include <math.h>
#include <nettle/base16.h>
#include <stdlib.h>

enum { MAX_DIGITS = 20, DECIMALS = 6, MILLION = 1000000 };

#define TENS(t) #t "0" #t "1" #t "2" #t "3" #t "4" #t "5" #t "6" #t "7" #t "8" #t "9"
static const char digit_pairs[] =
    TENS(0) TENS(1) TENS(2) TENS(3) TENS(4) TENS(5) TENS(6) TENS(7) TENS(8) TENS(9);

static void print_digits(tsp_buffer *out, bool negative, uint64_t magnitude) {
  /* The digits end in the middle, so that a copy of a fixed size, which is faster, takes them. */
  char text[2 * MAX_DIGITS] = {0};
  char *end = text + MAX_DIGITS;
  char *at = end;
  do {
    at -= 2;
    memcpy(at, digit_pairs + 2 * (magnitude % 100), 2);
    magnitude /= 100;
  } while (magnitude);
  at += *at == '0';
  if (negative) tsp_buffer_byte(out, '-');
  memcpy(tsp_buffer_reserve(out, MAX_DIGITS), at, MAX_DIGITS);
  out->size += (size_t)(end - at);
}

void tsp_print_integer(tsp_buffer *out, int64_t value) {
  print_digits(out, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void tsp_print_fixed(tsp_buffer *out, double value) {
  if (!(fabs(value) < 0x1p63)) {
    tsp_buffer_printf(out, "%f", value);
    return;
  }
  uint64_t whole = (uint64_t)fabs(value);
  double fraction = fabs(value) - (double)whole;
  double scaled = fraction * MILLION;
  double millionths = rint(scaled);
  if (fabs(scaled - millionths) == 0.5) { /* The product's rounding may have made the tie. */
    tsp_buffer_printf(out, "%f", value);
    return;
  }
  print_digits(out, signbit(value), whole + (millionths == MILLION));
  print_digits(out, false, MILLION + (uint64_t)millionths % MILLION);
  out->data[out->size - DECIMALS - 1] = '.'; /* In place of the 1 that kept the leading zeros. */
}

void tsp_print_real(tsp_buffer *out, double value) {
  if (isinf(value)) {
    tsp_buffer_append(out, value < 0 ? TSP_STR("-9e999") : TSP_STR("9e999"));
    return;
  }
  bool is_whole = fabs(value) < 1e17 && value == rint(value);
  if (is_whole || (fabs(value) < 1e9 && rint(value * MILLION) / MILLION == value)) {
    tsp_print_fixed(out, value);
    while (out->data[out->size - 1] == '0' && out->data[out->size - 2] != '.') out->size--;
    return;
  }
  size_t start = out->size;
  for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    out->size = start;
    tsp_buffer_printf(out, "%.*g", digits, value);
    if (strtod((const char *)out->data + start, NULL) == value) return;
  }
}

void tsp_print_hex(tsp_buffer *out, tsp_str bytes) {
  uint8_t *at = tsp_buffer_reserve(out, 2 * bytes.size);
  base16_encode_update((char *)at, bytes.size, (const uint8_t *)bytes.data);
  out->size += 2 * bytes.size;
}
