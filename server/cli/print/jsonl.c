/* jsonl.c: one JSON object for each row, from which every value and its type can be recovered.
 *
 * What JSON has no form for is an object: {"blob": HEX}, or {"text": HEX} for text that is not
 * UTF-8. A repeated column name gets a suffix, as in SQLite: "id", "id:1". */
#include <unistr.h>

#include "server/cli/print/format.h"
#include "server/cli/print/number.h"

/* Returns false, having appended nothing, if the text is not UTF-8. */
static bool print_string(tsp_buffer *out, tsp_str text) {
  size_t start = out->size;
  const uint8_t *bytes = (const uint8_t *)text.data;
  uint8_t all_bits = 0;
  tsp_buffer_byte(out, '"');
  for (size_t i = 0; i < text.size; i++) {
    size_t plain = i;
    for (; i < text.size && bytes[i] >= ' ' && bytes[i] != '"' && bytes[i] != '\\'; i++)
      all_bits |= bytes[i];
    tsp_buffer_append(out, (tsp_str){text.data + plain, i - plain});
    if (i == text.size) break;
    if (bytes[i] == '\n')
      tsp_buffer_append(out, TSP_STR("\\n"));
    else
      tsp_buffer_printf(out, bytes[i] < ' ' ? "\\u%04x" : "\\%c", bytes[i]);
  }
  tsp_buffer_byte(out, '"');
  if (all_bits < 0x80 || !u8_check(bytes, text.size)) return true;
  out->size = start;
  return false;
}

static void print_bytes(tsp_buffer *out, const char *kind, tsp_str bytes) {
  tsp_buffer_printf(out, "{\"%s\":\"", kind);
  tsp_print_hex(out, bytes);
  tsp_buffer_append(out, TSP_STR("\"}"));
}

static void print_value(tsp_buffer *out, tsp_value value) {
  switch (value.type) {
    case TSP_VALUE_NULL: tsp_buffer_append(out, TSP_STR("null")); break;
    case TSP_VALUE_INTEGER: tsp_print_integer(out, value.integer); break;
    case TSP_VALUE_REAL: tsp_print_real(out, value.real); break;
    case TSP_VALUE_TEXT:
      if (!print_string(out, value.bytes)) print_bytes(out, "text", value.bytes);
      break;
    case TSP_VALUE_BLOB: print_bytes(out, "blob", value.bytes); break;
  }
}

/* A key must be a string, so a name that is not UTF-8 is given in hexadecimal. */
static tsp_buffer make_key(tsp_memory *memory, tsp_str name) {
  tsp_buffer key = {.memory = memory};
  if (print_string(&key, name)) return key;
  tsp_buffer_byte(&key, '"');
  tsp_print_hex(&key, name);
  tsp_buffer_byte(&key, '"');
  return key;
}

static size_t count_equal(const tsp_buffer *keys, size_t count, const tsp_buffer *key) {
  size_t equal = 0;
  for (size_t i = 0; i < count; i++)
    equal += tsp_str_equal(tsp_buffer_str(&keys[i]), tsp_buffer_str(key));
  return equal;
}

/* From the right, so that the keys to the left are still as they were named. SQLite allows 2,000
 * columns, which bounds the comparisons. */
static void number_repeats(tsp_buffer *keys, size_t count) {
  for (size_t i = count; i-- > 0;) {
    size_t before_quote = keys[i].size - 1;
    size_t suffix = count_equal(keys, i, &keys[i]);
    if (suffix == 0) continue;
    do {
      keys[i].size = before_quote;
      tsp_buffer_printf(&keys[i], ":%zu\"", suffix++);
    } while (count_equal(keys, count, &keys[i]) > 1);
  }
}

static void jsonl_header(tsp_listing *listing, const char *const *names) {
  size_t count = listing->column_count;
  tsp_buffer *keys = listing->state = tsp_alloc(listing->memory, count * sizeof *keys);
  for (size_t i = 0; i < count; i++) keys[i] = make_key(listing->memory, tsp_str_of(names[i]));
  number_repeats(keys, count);
}

static void jsonl_row(tsp_listing *listing, const tsp_vector *columns, size_t row) {
  const tsp_buffer *keys = listing->state;
  tsp_buffer *out = &listing->out;
  for (size_t i = 0; i < listing->column_count; i++) {
    tsp_buffer_byte(out, i ? ',' : '{');
    tsp_buffer_append(out, tsp_buffer_str(&keys[i]));
    tsp_buffer_byte(out, ':');
    print_value(out, tsp_vector_get(&columns[i], row));
  }
  tsp_buffer_append(out, TSP_STR("}\n"));
}

const tsp_format tsp_jsonl_format = {"jsonl", "", jsonl_header, jsonl_row, NULL};
