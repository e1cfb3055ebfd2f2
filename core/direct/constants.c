#include "core/direct/constants.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/c_string.h"
#include "core/sql/tokenizer.h"

enum { WIDEST_SHIFT = 62 };

/* SQLite may round a decimal to another real, but multiplies by powers of two exactly. */
static bool write_real(tsp_buffer *out, double value) {
  if (!isfinite(value) || (value == 0 && signbit(value))) return false;
  int exponent = 0;
  tsp_buffer_printf(out, "%" PRId64 "*1.0", (int64_t)ldexp(frexp(value, &exponent), DBL_MANT_DIG));
  exponent -= DBL_MANT_DIG;
  for (int left = abs(exponent); left > 0; left -= WIDEST_SHIFT)
    tsp_buffer_printf(out, "%c%lld", exponent < 0 ? '/' : '*', 1LL << TSP_MIN(left, WIDEST_SHIFT));
  return true;
}

static bool write_text(tsp_buffer *out, tsp_str text) {
  tsp_buffer_byte(out, '\'');
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '\0') return false;
    if (text.data[i] == '\'') tsp_buffer_byte(out, '\'');
    tsp_buffer_byte(out, (uint8_t)text.data[i]);
  }
  tsp_buffer_byte(out, '\'');
  return true;
}

static bool write_value(tsp_buffer *out, tsp_value value) {
  switch (value.type) {
    /* A bare integer could be taken for the number of a result column. */
    case TSP_VALUE_INTEGER: tsp_buffer_printf(out, "%" PRId64 "|0", value.integer); return true;
    case TSP_VALUE_REAL: return write_real(out, value.real);
    case TSP_VALUE_TEXT: return write_text(out, value.bytes);
    case TSP_VALUE_NULL: tsp_buffer_printf(out, "NULL"); return true;
    default: return false;
  }
}

bool tsp_parameters_inline(const tsp_parameters *parameters, sqlite3_stmt *statement, tsp_str *sql,
                           tsp_memory *memory) {
  if (!parameters || sqlite3_bind_parameter_count(statement) == 0) return true;
  tsp_buffer out = {.memory = memory};
  const char *copied = sql->data;
  size_t offset = 0;
  int highest = 0;
  for (tsp_token token; (token = tsp_token_next(*sql, &offset)).kind != TSP_TOKEN_END;) {
    if (token.kind != TSP_TOKEN_VARIABLE) continue;
    const char *spelling = tsp_c_string(memory, token.text);
    int number =
        token.text.size == 1 ? highest + 1 : sqlite3_bind_parameter_index(statement, spelling);
    highest = TSP_MAX(highest, number);
    const tsp_value *value =
        number ? tsp_parameters_find(parameters, (size_t)number,
                                     sqlite3_bind_parameter_name(statement, number))
               : NULL;
    tsp_buffer_printf(&out, "%.*s(", (int)(token.text.data - copied), copied);
    if (!value || !write_value(&out, *value)) return false;
    tsp_buffer_byte(&out, ')');
    copied = token.text.data + token.text.size;
  }
  tsp_buffer_printf(&out, "%.*s", (int)(sql->data + sql->size - copied), copied);
  *sql = tsp_buffer_str(&out);
  return true;
}
