/* number.h: appends numbers as text. Results are mostly numbers, and printf() would take most of
 * the time, so it is left only the rare cases. */
#pragma once

#include "core/base/buffer.h"

void tsp_print_integer(tsp_buffer *out, int64_t value);

/* Exactly what printf's "%f" gives. */
void tsp_print_fixed(tsp_buffer *out, double value);

/* Few digits that read back as the same real, always with a point or an exponent. Infinity is
 * 9e999, which is a JSON number and overflows to infinity. */
void tsp_print_real(tsp_buffer *out, double value);

/* Two lower-case digits for each byte. */
void tsp_print_hex(tsp_buffer *out, tsp_str bytes);
