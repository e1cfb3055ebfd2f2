/* A thread's name may hold any character, so a heading is read outwards from its time. */
#include "core/import/perf_script/columns.h"

#include "core/base/take.h"
#include "core/import/lines.h"

enum {
  NS_PER_S = 1000000000,
  NS_DIGITS = 9,
  US_DIGITS = 6,
  MOST_BYTES_BEFORE_TIME = 256,
  MOST_MODE_LETTERS = 6,
  MOST_ADDRESS_DIGITS = 16,
};

static bool is_space(char c) {
  return c == ' ' || c == '\t';
}

/* Moves the last word of `text`, which is trimmed, to the result. */
static tsp_str take_last_word(tsp_str *text) {
  size_t start = text->size;
  while (start > 0 && !is_space(text->data[start - 1])) start--;
  tsp_str word = tsp_str_skip(*text, start);
  *text = tsp_trim((tsp_str){text->data, start});
  return word;
}

static bool read_time(tsp_str word, tsp_cell *ts) {
  uint64_t seconds = 0;
  uint64_t fraction = 0;
  if (!tsp_take_digits(&word, 10, &seconds) || seconds >= INT64_MAX / NS_PER_S ||
      !tsp_take_char(&word, '.') || (word.size != US_DIGITS && word.size != NS_DIGITS))
    return false;
  uint64_t scale = word.size == US_DIGITS ? 1000 : 1;
  if (!tsp_take_digits(&word, 10, &fraction) || word.size) return false;
  *ts = (int64_t)(seconds * NS_PER_S + fraction * scale);
  return true;
}

static bool read_period(tsp_str word, tsp_cell *period) {
  uint64_t value = 0;
  if (!tsp_take_digits(&word, 10, &value) || word.size || value > INT64_MAX) return false;
  *period = (int64_t)value;
  return true;
}

/* perf prints -1 for one that it does not know. */
static bool take_id(tsp_str *text, tsp_cell *id) {
  uint32_t value = 0;
  *id = TSP_NULL;
  if (tsp_take(text, TSP_STR("-1")) || tsp_take(text, TSP_STR("-01"))) return true;
  if (!tsp_take_id(text, &value)) return false;
  *id = value;
  return true;
}

static bool read_cpu(tsp_str word, tsp_cell *cpu) {
  tsp_cell id = TSP_NULL;
  if (!tsp_take_char(&word, '[') || !take_id(&word, &id) || !tsp_str_is(word, "]")) return false;
  *cpu = id;
  return true;
}

static bool read_task(tsp_str word, tsp_script_heading *out) {
  tsp_cell pid = TSP_NULL;
  tsp_cell tid = TSP_NULL;
  if (!take_id(&word, &tid)) return false;
  if (tsp_take_char(&word, '/')) {
    pid = tid;
    if (!take_id(&word, &tid)) return false;
  }
  if (word.size) return false;
  out->pid = pid;
  out->tid = tid;
  return true;
}

/* The `misc` column, such as K for the kernel. */
static bool is_mode(tsp_str word) {
  for (size_t i = 0; i < word.size; i++)
    if (!word.data[i] || !strchr("KUHGgMESp", word.data[i])) return false;
  return word.size > 0 && word.size <= MOST_MODE_LETTERS;
}

/* Reads what comes before the time. False if it has no thread id, and so is all a name. */
static bool read_owner(tsp_str text, tsp_script_heading *out) {
  out->name = text;
  tsp_str word = take_last_word(&text);
  if (is_mode(word)) word = take_last_word(&text);
  if (read_cpu(word, &out->cpu)) {
    out->name = text;
    word = take_last_word(&text);
  }
  if (!read_task(word, out)) return false;
  out->name = text;
  return true;
}

/* A symbol such as `add` is hexadecimal too, but no other symbol follows it. */
static bool starts_with_address(tsp_str text) {
  uint64_t address = 0;
  return tsp_take_digits(&text, 16, &address) && tsp_take_spaces(&text) && text.size &&
         text.data[0] != '(';
}

static void read_event(tsp_str text, tsp_script_heading *out) {
  out->rest = text = tsp_trim(text);
  tsp_str word = tsp_take_word(&text);
  tsp_cell period = TSP_NULL;
  if (read_period(word, &period)) {
    tsp_take_spaces(&text);
    /* With no event between them, an address of decimal digits looks like a period. */
    if (text.size == 0 || starts_with_address(text)) {
      out->period = period;
      out->rest = text;
    }
    word = tsp_take_word(&text);
  }
  if (!tsp_drop_suffix(&word, TSP_STR(":"))) return;
  out->period = period;
  out->event = word;
  out->rest = tsp_trim(text);
}

/* Old versions of perf record no times unless they are asked to. */
static bool split_without_time(tsp_str line, tsp_script_heading *out) {
  const char *colon = memmem(line.data, line.size, ": ", 2);
  if (colon) {
    size_t size = (size_t)(colon - line.data) + 1;
    out->rest = tsp_trim(tsp_str_skip(line, size));
    line.size = size;
  }
  if (!tsp_drop_suffix(&line, TSP_STR(":"))) return false;
  out->event = take_last_word(&line);
  tsp_str before = line;
  if (read_period(take_last_word(&before), &out->period) && read_owner(before, out) &&
      out->name.size)
    return true;
  out->period = TSP_NULL;
  return read_owner(line, out) && out->name.size;
}

bool tsp_script_split_heading(tsp_str line, tsp_script_heading *out) {
  if (tsp_first_char(line) == '\t' || tsp_first_char(line) == '#') return false;
  line = tsp_trim(line);
  *out = (tsp_script_heading){TSP_STR(""), TSP_STR(""), TSP_STR(""), TSP_NULL,
                              TSP_NULL,    TSP_NULL,    TSP_NULL,    TSP_NULL};
  for (size_t colon = 1; colon < TSP_MIN(line.size, MOST_BYTES_BEFORE_TIME); colon++) {
    if (line.data[colon] != ':') continue;
    tsp_str before = {line.data, colon};
    if (!read_time(take_last_word(&before), &out->ts)) continue;
    read_owner(before, out);
    read_event(tsp_str_skip(line, colon + 1), out);
    return true;
  }
  return split_without_time(line, out);
}

/* A path may have parentheses of its own, as in "(/tmp/a (deleted))", and so may a symbol. */
static tsp_str take_mapping(tsp_str *text) {
  if (text->size == 0 || text->data[text->size - 1] != ')') return TSP_STR("");
  const char *open = text->data + text->size - 1;
  for (size_t depth = 1; depth > 0; depth--) {
    const char *end = open;
    open = memrchr(text->data, '(', (size_t)(end - text->data));
    if (!open) return TSP_STR("");
    for (const char *at = open; (at = memchr(at, ')', (size_t)(end - at))); at++) depth++;
  }
  tsp_str symbol = {text->data, (size_t)(open - text->data)};
  if (symbol.size && open[-1] != ' ') return TSP_STR("");
  tsp_str mapping = {open + 1, text->size - symbol.size - 2};
  *text = tsp_trim(symbol);
  return mapping;
}

static tsp_str without_offset(tsp_str symbol) {
  tsp_str name = symbol;
  while (name.size && tsp_digit_value(name.data[name.size - 1], 16) < 16) name.size--;
  return tsp_drop_suffix(&name, TSP_STR("+0x")) ? name : symbol;
}

bool tsp_script_split_frame(tsp_str line, tsp_script_frame *out) {
  line = tsp_trim(line);
  tsp_take(&line, TSP_STR("0x"));
  size_t digits = 0;
  while (digits < line.size && tsp_digit_value(line.data[digits], 16) < 16) digits++;
  tsp_str text = tsp_str_skip(line, digits);
  if (digits == 0 || digits > MOST_ADDRESS_DIGITS || (text.size && !tsp_take_spaces(&text)))
    return false;
  *out = (tsp_script_frame){.mapping = take_mapping(&text)};
  out->symbol = without_offset(text.size ? text : TSP_STR("[unknown]"));
  return true;
}

bool tsp_script_own_frame(const tsp_script_heading *heading, tsp_script_frame *out) {
  /* The `addr` column comes before the frame's address. */
  tsp_str second = heading->rest;
  tsp_take_word(&second);
  tsp_take_spaces(&second);
  bool has_addr = starts_with_address(heading->rest) && starts_with_address(second);
  return tsp_script_split_frame(has_addr ? second : heading->rest, out);
}

bool tsp_script_split_source(tsp_str line, tsp_script_frame *frame) {
  line = tsp_trim(line);
  tsp_drop_suffix(&line, TSP_STR(" (inlined)"));
  const char *colon = memrchr(line.data, ':', line.size);
  if (!colon) return false;
  tsp_str file = {line.data, (size_t)(colon - line.data)};
  tsp_str digits = tsp_str_skip(line, file.size + 1);
  uint32_t number = 0;
  if (!tsp_take_id(&digits, &number) || digits.size) return false;
  if (!tsp_str_is(file, "??")) frame->source_file = file;
  frame->line_number = number;
  return true;
}
