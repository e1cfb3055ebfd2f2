/* delimited.c: the two formats of commas and lines: Perfetto's, which only resembles CSV, and CSV
 * itself. */
#include <unistr.h>

#include "server/cli/print/format.h"
#include "server/cli/print/number.h"

enum { PERFETTO_MAX_NUMBER = 255 };

typedef void value_printer(tsp_buffer *out, tsp_value value);

static TSP_ALWAYS_INLINE void print_row(tsp_listing *listing, const tsp_vector *columns, size_t row,
                                        value_printer *print) {
  for (size_t i = 0; i < listing->column_count; i++) {
    if (i) tsp_buffer_byte(&listing->out, ',');
    print(&listing->out, tsp_vector_get(&columns[i], row));
  }
  tsp_buffer_byte(&listing->out, '\n');
}

static void print_names(tsp_listing *listing, const char *const *names, value_printer *print) {
  for (size_t i = 0; i < listing->column_count; i++) {
    print(&listing->out, (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_str_of(names[i])});
    tsp_buffer_byte(&listing->out, i + 1 < listing->column_count ? ',' : '\n');
  }
}

/* Perfetto escapes nothing, ends text at a NUL and cuts the longest numbers short. */
static void perfetto_value(tsp_buffer *out, tsp_value value) {
  size_t start = out->size;
  switch (value.type) {
    case TSP_VALUE_NULL: tsp_buffer_append(out, TSP_STR("\"[NULL]\"")); break;
    case TSP_VALUE_INTEGER: tsp_print_integer(out, value.integer); break;
    case TSP_VALUE_REAL:
      tsp_print_fixed(out, value.real);
      out->size = TSP_MIN(out->size, start + PERFETTO_MAX_NUMBER);
      break;
    case TSP_VALUE_TEXT:
      if (value.bytes.size) value.bytes.size = strnlen(value.bytes.data, value.bytes.size);
      tsp_buffer_byte(out, '"');
      tsp_buffer_append(out, value.bytes);
      tsp_buffer_byte(out, '"');
      break;
    case TSP_VALUE_BLOB: tsp_buffer_append(out, TSP_STR("\"<raw bytes>\"")); break;
  }
}

static void perfetto_header(tsp_listing *listing, const char *const *names) {
  print_names(listing, names, perfetto_value);
}

static void perfetto_row(tsp_listing *listing, const tsp_vector *columns, size_t row) {
  print_row(listing, columns, row, perfetto_value);
}

const tsp_format tsp_perfetto_format = {"perfetto", "\n", perfetto_header, perfetto_row, NULL};

/* Whether a spreadsheet, which may trim leading spaces, could run the text. */
static bool looks_like_formula(tsp_str text) {
  while (text.size && text.data[0] == ' ') text = tsp_str_skip(text, 1);
  return text.size && text.data[0] && strchr("=+-@\t\r\n", text.data[0]);
}

static void csv_text(tsp_buffer *out, tsp_str text) {
  /* At worst each byte becomes the three of U+FFFD. */
  uint8_t *at = tsp_buffer_reserve(out, 3 * text.size + 3);
  *at++ = '"';
  if (looks_like_formula(text)) *at++ = '\'';
  const uint8_t *bytes = (const uint8_t *)text.data;
  for (size_t i = 0; i < text.size;) {
    if (bytes[i] && bytes[i] < 0x80) {
      if (bytes[i] == '"') *at++ = '"';
      *at++ = bytes[i++];
    } else {
      ucs4_t code = 0;
      i += (size_t)u8_mbtouc(&code, bytes + i, text.size - i);
      at += u8_uctomb(at, code ? code : 0xfffd, 4);
    }
  }
  *at++ = '"';
  tsp_buffer_commit(out, at);
}

static void csv_value(tsp_buffer *out, tsp_value value) {
  switch (value.type) {
    case TSP_VALUE_NULL: break;
    case TSP_VALUE_INTEGER: tsp_print_integer(out, value.integer); break;
    case TSP_VALUE_REAL: tsp_print_real(out, value.real); break;
    case TSP_VALUE_TEXT: csv_text(out, value.bytes); break;
    case TSP_VALUE_BLOB:
      tsp_buffer_append(out, TSP_STR("x'"));
      tsp_print_hex(out, value.bytes);
      tsp_buffer_byte(out, '\'');
      break;
  }
}

static void csv_header(tsp_listing *listing, const char *const *names) {
  print_names(listing, names, csv_value);
}

static void csv_row(tsp_listing *listing, const tsp_vector *columns, size_t row) {
  /* A lone NULL would be a blank line, which readers skip. */
  if (listing->column_count == 1 && tsp_vector_get(columns, row).type == TSP_VALUE_NULL)
    tsp_buffer_append(&listing->out, TSP_STR("\"\""));
  print_row(listing, columns, row, csv_value);
}

const tsp_format tsp_csv_format = {"csv", "\n", csv_header, csv_row, NULL};
