/* regexp.c: REGEXP and the other functions on regular expressions, by PCRE2.
 *
 * SQLite keeps a compiled pattern for as long as its argument is a constant. A match cannot be
 * cancelled, so its steps and its memory are limited. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/sql/functions.h"
#include "core/sql/values.h"

enum { MAX_STEPS = 10000000, MAX_HEAP_KIB = 64 << 10 };

typedef struct pattern {
  pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *limits;
  uint32_t options;
  bool is_native; /* Machine code is worth making only for a pattern that is used again. */
} pattern;

typedef tsp_status (*pattern_user)(const tsp_call *call, const pattern *regexp, tsp_error *err);

static void free_pattern(void *pointer) {
  pattern *self = pointer;
  pcre2_match_context_free(self->limits);
  pcre2_match_data_free(self->match);
  pcre2_code_free(self->code);
  sqlite3_free(self);
}

static tsp_status fail(const tsp_call *call, const char *what, int code, tsp_error *err) {
  PCRE2_UCHAR cause[200];
  pcre2_get_error_message(code, cause, sizeof cause);
  return tsp_fail(err, TSP_BAD_INPUT, "%s: %s: %s", call->name, what, (const char *)cause);
}

static tsp_status compile(const tsp_call *call, tsp_str text, pattern *self, tsp_error *err) {
  int code = 0;
  PCRE2_SIZE offset = 0;
  uint32_t options = self->options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
                     PCRE2_NEVER_BACKSLASH_C;
  self->code = pcre2_compile((PCRE2_SPTR)text.data, text.size, options, &code, &offset, NULL);
  if (!self->code) return fail(call, "invalid pattern", code, err);
  self->match = pcre2_match_data_create_from_pattern(self->code, NULL);
  self->limits = pcre2_match_context_create(NULL);
  if (!self->match || !self->limits) return tsp_fail_no_memory(err);
  pcre2_set_match_limit(self->limits, MAX_STEPS);
  pcre2_set_heap_limit(self->limits, MAX_HEAP_KIB);
  return TSP_OK;
}

static tsp_status with_pattern(const tsp_call *call, int argument, uint32_t options,
                               pattern_user use, tsp_error *err) {
  pattern *self = sqlite3_get_auxdata(call->context, argument);
  if (self && self->options == options) {
    if (!self->is_native) pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE);
    self->is_native = true;
    return use(call, self, err);
  }
  self = sqlite3_malloc(sizeof *self);
  if (!self) return tsp_fail_no_memory(err);
  *self = (pattern){.options = options};
  tsp_status status = compile(call, tsp_sqlite_text(call->argv[argument]), self, err);
  if (status == TSP_OK) status = use(call, self, err);
  if (status == TSP_OK)
    sqlite3_set_auxdata(call->context, argument, self, free_pattern); /* May free it at once. */
  else
    free_pattern(self);
  return status;
}

static tsp_status search(const tsp_call *call, const pattern *regexp, tsp_str text, bool *found,
                         tsp_error *err) {
  PCRE2_SPTR subject = (PCRE2_SPTR)text.data;
  int result = pcre2_match(regexp->code, subject, text.size, 0, 0, regexp->match, regexp->limits);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) /* The interpreter has a heap to work with. */
    result = pcre2_match(regexp->code, subject, text.size, 0, PCRE2_NO_JIT, regexp->match,
                         regexp->limits);
  *found = result >= 0;
  if (*found || result == PCRE2_ERROR_NOMATCH) return TSP_OK;
  return fail(call, "the pattern is too costly", result, err);
}

static tsp_status test(const tsp_call *call, const pattern *regexp, tsp_error *err) {
  bool found = false;
  TSP_TRY(search(call, regexp, tsp_sqlite_text(call->argv[1]), &found, err));
  sqlite3_result_int(call->context, found);
  return TSP_OK;
}

static tsp_status extract(const tsp_call *call, const pattern *regexp, tsp_error *err) {
  tsp_str text = tsp_sqlite_text(call->argv[0]);
  bool found = false;
  TSP_TRY(search(call, regexp, text, &found, err));
  if (!found) return TSP_OK;
  uint32_t groups = pcre2_get_ovector_count(regexp->match) - 1;
  if (groups > 1)
    return tsp_fail(err, TSP_BAD_INPUT, "regexp_extract: pattern has more than one group");
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regexp->match);
  if (groups && bounds[3] > bounds[2]) bounds += 2;
  tsp_call_return_text(call, (tsp_str){text.data + bounds[0], bounds[1] - bounds[0]});
  return TSP_OK;
}

static tsp_status substitute(const tsp_call *call, const pattern *regexp, tsp_str replacement,
                             tsp_error *err) {
  tsp_str text = tsp_sqlite_text(call->argv[0]);
  uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                     PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_UNKNOWN_UNSET;
  for (size_t room = text.size + replacement.size + 1;;) {
    PCRE2_UCHAR *out = sqlite3_malloc64(room);
    if (!out) return tsp_fail_no_memory(err);
    PCRE2_SIZE size = room;
    int result = pcre2_substitute(regexp->code, (PCRE2_SPTR)text.data, text.size, 0, options,
                                  regexp->match, regexp->limits, (PCRE2_SPTR)replacement.data,
                                  replacement.size, out, &size);
    if (result >= 0) {
      sqlite3_result_text64(call->context, (char *)out, size, sqlite3_free, SQLITE_UTF8);
      return TSP_OK;
    }
    sqlite3_free(out);
    if (result == PCRE2_ERROR_NOMEMORY && size != PCRE2_UNSET && size > room)
      room = size;
    else if (result == PCRE2_ERROR_JIT_STACKLIMIT)
      options |= PCRE2_NO_JIT;
    else
      return fail(call, "cannot replace", result, err);
  }
}

/* In Perfetto $& is the whole match, and a dollar that starts no reference is itself. */
static tsp_status replace(const tsp_call *call, const pattern *regexp, tsp_error *err) {
  tsp_str given = tsp_sqlite_text(call->argv[2]);
  char *spelt = sqlite3_malloc64(2 * given.size + 1);
  if (!spelt) return tsp_fail_no_memory(err);
  size_t size = 0;
  for (size_t i = 0; i < given.size; i++) {
    spelt[size++] = given.data[i];
    char next = given.data[i + 1]; /* A NUL follows the text. */
    if (given.data[i] != '$' || (next >= '0' && next <= '9')) continue;
    spelt[size++] = next == '&' ? '0' : '$';
    if (next == '&' || next == '$') i++;
  }
  tsp_status status = substitute(call, regexp, (tsp_str){spelt, size}, err);
  sqlite3_free(spelt);
  return status;
}

static tsp_status regexp(const tsp_call *call, tsp_error *err) {
  uint32_t options = 0;
  for (const char *flag = call->argc > 2 ? tsp_sqlite_text(call->argv[2]).data : ""; *flag;
       flag++) {
    if (*flag != 'i' && *flag != 'c')
      return tsp_fail(err, TSP_BAD_INPUT, "regexp: unknown flag in '%.20s': use i or c", flag);
    options = *flag == 'i' ? PCRE2_CASELESS : 0;
  }
  return with_pattern(call, 0, options, test, err);
}

static tsp_status regexp_extract(const tsp_call *call, tsp_error *err) {
  return with_pattern(call, 1, 0, extract, err);
}

static tsp_status regexp_replace_simple(const tsp_call *call, tsp_error *err) {
  return with_pattern(call, 1, 0, replace, err);
}

const tsp_function tsp_regexp_functions[] = {
    {"regexp", 2, .run = regexp, .types = ".."},
    {"regexp", 3, .run = regexp, .types = "..."},
    {"regexp_extract", 2, .run = regexp_extract, .types = ".."},
    {"regexp_replace_simple", 3, .run = regexp_replace_simple, .types = "..."},
    {0},
};
