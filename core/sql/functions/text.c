/* text.c: Perfetto's functions on text and bytes. */
#include <ctype.h>
#include <errno.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <unistr.h>

#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "core/symbols/demangle.h"

static tsp_status str_split(const tsp_call *call, tsp_error *err) {
  tsp_value text = tsp_sqlite_value(call->argv[0]);
  tsp_value separator = tsp_sqlite_value(call->argv[1]);
  tsp_value number = tsp_sqlite_value(call->argv[2]);
  if (separator.type != TSP_VALUE_TEXT || !separator.bytes.size)
    return tsp_fail(err, TSP_BAD_INPUT, "str_split: delimiter must be a non-empty string");
  if (number.type != TSP_VALUE_INTEGER || number.integer < 0)
    return tsp_fail(err, TSP_BAD_INPUT, "str_split: field number must be a non-negative integer");
  if (text.type != TSP_VALUE_TEXT) return TSP_OK;

  const char *piece = text.bytes.data;
  const char *end = strstr(piece, separator.bytes.data);
  for (int64_t i = 0; i < number.integer; i++) {
    if (!end || !*end) return TSP_OK;
    piece = end + strlen(separator.bytes.data);
    end = strstr(piece, separator.bytes.data);
  }
  tsp_call_return_text(call, end ? (tsp_str){piece, (size_t)(end - piece)} : tsp_str_of(piece));
  return TSP_OK;
}

static tsp_status reverse(const tsp_call *call, tsp_error *err) {
  tsp_str text = tsp_sqlite_text(call->argv[0]);
  char *reversed = sqlite3_malloc64(text.size + 1);
  if (!reversed) return tsp_fail_no_memory(err);
  for (tsp_str rest = text; rest.size;) {
    int length = u8_mblen((const uint8_t *)rest.data, rest.size);
    size_t size = length > 0 ? (size_t)length : 1;
    memcpy(reversed + rest.size - size, rest.data, size);
    rest = tsp_str_skip(rest, size);
  }
  sqlite3_result_text(call->context, reversed, (int)text.size, sqlite3_free);
  return TSP_OK;
}

static tsp_status demangle(const tsp_call *call, tsp_error *err) {
  (void)err;
  tsp_demangled name;
  if (tsp_demangle(tsp_sqlite_text(call->argv[0]).data, &name))
    tsp_call_return_text(call, (tsp_str){name.text, name.size});
  return TSP_OK;
}

static tsp_status unhex(const tsp_call *call, tsp_error *err) {
  const char *text = tsp_sqlite_text(call->argv[0]).data;
  char *end = NULL;
  errno = 0;
  long long value = strtoll(text, &end, 16);
  bool has_digits = end != text && !errno;
  while (isspace((unsigned char)*end)) end++;
  if (!has_digits || *end)
    return tsp_fail(err, TSP_BAD_INPUT, "unhex: '%.40s' is invalid or out of range", text);
  sqlite3_result_int64(call->context, value);
  return TSP_OK;
}

static tsp_status base64_encode(const tsp_call *call, tsp_error *err) {
  tsp_str bytes = tsp_sqlite_value(call->argv[0]).bytes;
  size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);
  char *text = sqlite3_malloc64(size + 1);
  if (!text) return tsp_fail_no_memory(err);
  if (size) base64_encode_raw(text, bytes.size, (const uint8_t *)bytes.data);
  sqlite3_result_text64(call->context, text, size, sqlite3_free, SQLITE_UTF8);
  return TSP_OK;
}

/* Perfetto also takes the alphabet of URLs, and does without padding. */
static tsp_status base64_decode(const tsp_call *call, tsp_error *err) {
  tsp_value given = tsp_sqlite_value(call->argv[0]);
  if (given.type != TSP_VALUE_TEXT && given.type != TSP_VALUE_BLOB)
    return tsp_fail(err, TSP_BAD_INPUT, "base64_decode: argument 1 must be text or a blob");
  sqlite3_result_zeroblob(call->context, 0);
  if (!given.bytes.size) return TSP_OK;
  size_t size = (given.bytes.size + 3) / 4 * 4;
  uint8_t *bytes = sqlite3_malloc64(size);
  if (!bytes) return tsp_fail_no_memory(err);
  struct base64_decode_ctx decoder;
  base64_decode_init(&decoder);
  size_t count = 0;
  int added = 0;
  for (size_t i = 0; i < size && added >= 0; i++) {
    char letter = (char)(i < given.bytes.size ? given.bytes.data[i] : '=');
    if (letter == '-') letter = '+';
    if (letter == '_') letter = '/';
    added = base64_decode_single(&decoder, bytes + count, letter);
    count += added > 0;
  }
  if (added < 0 || !base64_decode_final(&decoder)) {
    sqlite3_free(bytes);
    return tsp_fail(err, TSP_BAD_INPUT, "base64_decode: the text is not base64");
  }
  sqlite3_result_blob64(call->context, bytes, count, sqlite3_free);
  return TSP_OK;
}

const tsp_function tsp_text_functions[] = {
    {"str_split", 3, .run = str_split},
    {"reverse", 1, .run = reverse, .types = "t"},
    {"demangle", 1, .run = demangle, .types = "t"},
    {"unhex", 1, .run = unhex, .types = "t"},
    {"base64_encode", 1, .run = base64_encode, .types = "b"},
    {"base64_decode", 1, .run = base64_decode, .types = "."},
    {0},
};
