/* A task's name may hold any character, so each dash is tried as the one that ends it. */
#include "core/import/ftrace_text/columns.h"

#include "core/base/take.h"
#include "core/import/lines.h"

enum { NS_PER_S = 1000000000, NS_PER_US = 1000, NS_DIGITS = 9, MOST_FLAGS = 8 };

/* Perfetto multiplies a double, and so reads some times 1 ns early. The same is done here, so that
 * both give the same rows, for as long as a double can hold every nanosecond. */
static int64_t as_perfetto_reads(int64_t ts) {
  return ts < 1LL << 53 ? (int64_t)((double)ts / NS_PER_S * NS_PER_S) : ts;
}

bool tsp_ftrace_take_fraction(tsp_str *text, uint64_t *ns) {
  static const uint32_t scales[NS_DIGITS] = {1,      10,      100,      1000,     10000,
                                             100000, 1000000, 10000000, 100000000};
  tsp_str digits = {text->data, TSP_MIN(text->size, NS_DIGITS)};
  if (!tsp_take_digits(&digits, 10, ns)) return false;
  size_t count = (size_t)(digits.data - text->data);
  *ns *= scales[NS_DIGITS - count];
  *text = tsp_str_skip(*text, count);
  uint64_t finer = 0;
  tsp_take_digits(text, 10, &finer);
  return true;
}

/* Seconds, microseconds with a mark of the delay, or a clock's bare count; and the colon. */
static bool take_time(tsp_str *text, int64_t *ts) {
  tsp_str rest = *text;
  uint64_t whole = 0;
  uint64_t fraction = 0;
  int64_t unit = 1;
  if (!tsp_take_digits(&rest, 10, &whole)) return false;
  if (tsp_take_char(&rest, '.')) {
    if (!tsp_ftrace_take_fraction(&rest, &fraction)) return false;
    unit = NS_PER_S;
  } else if (tsp_take(&rest, TSP_STR("us"))) {
    if (rest.size && rest.data[0] != ':') rest = tsp_str_skip(rest, 1);
    unit = NS_PER_US;
  }
  if (!tsp_take_char(&rest, ':') || __builtin_mul_overflow(whole, unit, ts) ||
      __builtin_add_overflow(*ts, fraction, ts))
    return false;
  if (unit == NS_PER_S) *ts = as_perfetto_reads(*ts);
  *text = rest;
  return true;
}

static bool is_flag(char c) {
  return c == '.' || tsp_digit_value(c, 10) < 10 || ((unsigned char)c | 0x20U) - 'a' < 26;
}

/* The first flag is never a digit, so the digits of a bad time are not taken for flags. */
static bool take_flags_and_time(tsp_str *text, int64_t *ts) {
  if (tsp_digit_value(tsp_first_char(*text), 10) < 10) return false;
  size_t count = 0;
  while (count < TSP_MIN(text->size, MOST_FLAGS) && is_flag(text->data[count])) count++;
  tsp_str rest = tsp_str_skip(*text, count);
  bool found = tsp_take_spaces(&rest) && take_time(&rest, ts);
  /* With no space before the time, there are five flags if that leaves one, or else four. */
  for (size_t flags = TSP_MIN(count, 5); !found && flags >= 4; flags--) {
    rest = tsp_str_skip(*text, flags);
    found = take_time(&rest, ts);
  }
  *text = rest;
  return found;
}

static bool take_tgid(tsp_str *text, tsp_ftrace_columns *out) {
  out->has_tgid = false;
  if (!tsp_take_char(text, '(')) return true;
  tsp_take_spaces(text);
  out->has_tgid = tsp_take_id(text, &out->tgid);
  while (tsp_take_char(text, '-')) continue;
  if (!tsp_take_char(text, ')')) return false;
  tsp_take_spaces(text);
  return true;
}

static bool take_cpu_and_time(tsp_str *text, tsp_ftrace_columns *out) {
  bool bracketed = tsp_take_char(text, '[');
  if (!tsp_take_id(text, &out->cpu)) return false;
  if (!bracketed) return is_flag(tsp_first_char(*text)) && take_flags_and_time(text, &out->ts);
  if (!tsp_take_char(text, ']')) return false;
  tsp_take_spaces(text);
  return take_time(text, &out->ts) || take_flags_and_time(text, &out->ts);
}

static bool split_after_task(tsp_str text, tsp_ftrace_columns *out) {
  if (!tsp_take_id(&text, &out->tid) || !tsp_take_spaces(&text) || !take_tgid(&text, out) ||
      !take_cpu_and_time(&text, out) || !tsp_take_spaces(&text))
    return false;
  out->event = tsp_take_word(&text);
  while (out->event.size && out->event.data[out->event.size - 1] != ':') {
    out->event.size--;
    text = (tsp_str){text.data - 1, text.size + 1};
  }
  if (out->event.size < 2) return false;
  out->event.size--;
  out->body = tsp_trim(text);
  return true;
}

bool tsp_ftrace_split(tsp_str line, tsp_ftrace_columns *out) {
  for (size_t dash = 0; dash < line.size; dash++) {
    if (line.data[dash] != '-' || !split_after_task(tsp_str_skip(line, dash + 1), out)) continue;
    out->task = tsp_trim((tsp_str){line.data, dash});
    if (tsp_str_equal(out->task, TSP_STR("<...>"))) out->task.size = 0;
    return true;
  }
  return false;
}
