#include "core/import/ftrace_text/pattern.h"

#include <ctype.h>

#include "core/base/take.h"
#include "core/import/lines.h"

enum { MINOR_BITS = 20 };

typedef enum field_kind { DECIMAL, HEXADECIMAL, TEXT, WORD, DEVICE, STATE, CHOICE } field_kind;

/* A field, and the fixed text that follows it. */
typedef struct step {
  field_kind kind;
  tsp_arg_name name; /* Zero for a field that is not kept. */
  tsp_str choices, after;
} step;

struct tsp_pattern {
  tsp_str start;
  TSP_ARRAY(step) steps;
};

typedef struct field_value {
  tsp_str text; /* NULL for a number. */
  int64_t number;
} field_value;

static field_kind kind_named(tsp_str name) {
  static const char *const names[CHOICE] = {"", "x", "s", "w", "device", "state"};
  field_kind kind = DECIMAL;
  while (kind < CHOICE && !tsp_str_is(name, names[kind])) kind++;
  return kind;
}

tsp_pattern *tsp_pattern_new(tsp_arg_writer *writer, const char *source) {
  tsp_pattern *pattern = TSP_NEW(writer->memory, tsp_pattern);
  pattern->start = tsp_take_until(&source, "{");
  while (*source++) {
    tsp_str name = tsp_take_until(&source, ":}");
    source += *source == ':';
    tsp_str kind = tsp_take_until(&source, "}");
    source++;
    *TSP_PUSH(writer->memory, &pattern->steps) = (step){
        kind_named(kind), name.size ? tsp_arg_member(writer, TSP_ARG_ROOT, name) : TSP_ARG_ROOT,
        kind, tsp_take_until(&source, "{")};
  }
  return pattern;
}

/* Letters become the bits of Linux 4.4, which are assumed for a trace that names no kernel.
 * Letters that it lacked stay as text. */
static field_value read_state(tsp_str word) {
  static const uint16_t bits[UINT8_MAX + 1] = {
      ['S'] = 0x1,   ['D'] = 0x2,   ['T'] = 0x4,  ['t'] = 0x8,   ['X'] = 0x10,
      ['Z'] = 0x20,  ['x'] = 0x40,  ['K'] = 0x80, ['W'] = 0x100, ['P'] = 0x200,
      ['N'] = 0x400, ['I'] = 0x402, ['+'] = 0x800};
  field_value state = {0};
  if (tsp_take_integer(&word, 10, &state.number)) return state;
  for (size_t i = 0; i < word.size; i++) {
    uint8_t letter = (uint8_t)word.data[i];
    if (!bits[letter] && letter != 'R' && letter != '|') return (field_value){.text = word};
    state.number |= bits[letter];
  }
  return state;
}

static bool take_device(tsp_str *text, int64_t *out) {
  uint32_t major = 0;
  uint32_t minor = 0;
  if (!tsp_take_id(text, &major) || !(tsp_take_char(text, ',') || tsp_take_char(text, ':')) ||
      !tsp_take_id(text, &minor))
    return false;
  *out = (int64_t)major << MINOR_BITS | minor;
  return true;
}

static bool take_choice(tsp_str *text, tsp_str choices, int64_t *out) {
  const char *at = choices.data;
  for (*out = 0; at < choices.data + choices.size; ++*out, at++)
    if (tsp_take(text, tsp_take_until(&at, "|}"))) return true;
  return false;
}

/* Whether a text field may end where `rest` starts. A number that follows is checked too, so that
 * "{comm:s}:{pid} [" finds the right colon in "kworker/0:1:46 [". */
static bool ends_text(const step *field, const step *end, tsp_str rest) {
  if (!tsp_take(&rest, field->after)) return false;
  const step *next = field + 1;
  int64_t number = 0;
  return next == end || next->kind != DECIMAL ||
         (tsp_take_integer(&rest, 10, &number) && tsp_take(&rest, next->after));
}

static tsp_str take_text(const step *field, const step *end, tsp_str *text) {
  tsp_str taken = {text->data, field->after.size ? 0 : text->size};
  while (taken.size < text->size && !(text->data[taken.size] == field->after.data[0] &&
                                      ends_text(field, end, tsp_str_skip(*text, taken.size))))
    taken.size++;
  *text = tsp_str_skip(*text, taken.size);
  return taken;
}

static bool take_field(const step *field, const step *end, tsp_str *text, field_value *out) {
  switch (field->kind) {
    case DECIMAL: tsp_take_spaces(text); return tsp_take_integer(text, 10, &out->number);
    case HEXADECIMAL: return tsp_take_integer(text, 16, &out->number);
    case DEVICE: return take_device(text, &out->number);
    case CHOICE: return take_choice(text, field->choices, &out->number);
    case TEXT: out->text = take_text(field, end, text); break;
    case WORD: out->text = tsp_take_word(text); break;
    case STATE: *out = read_state(tsp_take_word(text)); break;
  }
  return true;
}

static void add_field(tsp_arg_writer *writer, tsp_arg_name name, field_value value) {
  if (value.text.data)
    tsp_arg_add_text(writer, name, value.text);
  else
    tsp_arg_add(writer, name, TSP_ARG_INT, value.number);
}

bool tsp_pattern_match(const tsp_pattern *pattern, tsp_str text, tsp_arg_writer *writer) {
  if (!tsp_take(&text, pattern->start)) return false;
  const step *end = pattern->steps.items + pattern->steps.count;
  for (const step *field = pattern->steps.items; field < end; field++) {
    field_value value = {0};
    if (!take_field(field, end, &text, &value) || !tsp_take(&text, field->after)) {
      tsp_arg_truncate(writer, 0);
      return false;
    }
    if (field->name.key) add_field(writer, field->name, value);
  }
  return true;
}

/* Takes all up to the next "KEY=" that starts a word, and that too. Without one, `key` is empty. */
static tsp_str take_through_key(tsp_str *text, tsp_str *key) {
  const char *start = text->data;
  while (text->size) {
    const char *word = text->data;
    tsp_take_char(text, '[');
    *key = (tsp_str){text->data, 0};
    while (key->size < text->size &&
           (isalnum((unsigned char)key->data[key->size]) || key->data[key->size] == '_'))
      key->size++;
    *text = tsp_str_skip(*text, key->size);
    if (key->size && tsp_take_char(text, '=')) return (tsp_str){start, (size_t)(word - start)};
    tsp_take_word(text);
    tsp_take_spaces(text);
  }
  key->size = 0;
  return (tsp_str){start, (size_t)(text->data - start)};
}

static bool is_key_of_name(tsp_str key) {
  tsp_str tail = tsp_str_skip(key, key.size - TSP_MIN(key.size, 4));
  return tsp_str_is(tail, "comm") || tsp_str_is(tail, "name");
}

static field_value read_value(tsp_str key, tsp_str text) {
  field_value value = {0};
  tsp_str rest = text;
  if (!is_key_of_name(key) && tsp_take_integer(&rest, 10, &value.number) &&
      (rest.size == 0 || strchr(" ,]", rest.data[0]) || tsp_str_is(rest, "B")))
    return value;
  tsp_drop_suffix(&text, TSP_STR(","));
  tsp_drop_suffix(&text, TSP_STR(" ==>"));
  return (field_value){.text = text};
}

void tsp_read_pairs(tsp_str text, tsp_arg_writer *writer) {
  tsp_str key;
  take_through_key(&text, &key);
  for (tsp_str next_key; key.size; key = next_key) {
    tsp_str value = tsp_take_word(&text); /* It is no key, whatever it holds. */
    value.size += take_through_key(&text, &next_key).size;
    add_field(writer, tsp_arg_member(writer, TSP_ARG_ROOT, key), read_value(key, tsp_trim(value)));
  }
}
