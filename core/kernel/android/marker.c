#include "core/kernel/android/marker.h"

#include <stdlib.h>
#include <unistr.h>

/* The result is in the pool, so that a NUL follows it. */
static tsp_str valid_text(tsp_interner *strings, tsp_buffer *scratch, tsp_strid id) {
  tsp_str text = tsp_interned_text(strings, id);
  scratch->size = 0;
  size_t whole_size = text.size;
  for (const uint8_t *bad = NULL; (bad = u8_check((const uint8_t *)text.data, text.size));) {
    tsp_str good = {text.data, (size_t)((const char *)bad - text.data)};
    tsp_buffer_append(scratch, good);
    text = tsp_str_skip(text, good.size + 1);
  }
  if (text.size == whole_size) return text;
  tsp_buffer_append(scratch, text);
  return tsp_interned_text(strings, tsp_intern(strings, tsp_buffer_str(scratch)));
}

/* A NUL ends a field as a bar does. */
static tsp_str take_field(tsp_str *text) {
  tsp_str field = {text->data, 0};
  while (field.size < text->size && field.data[field.size] != '|' && field.data[field.size])
    field.size++;
  *text = tsp_str_skip(*text, TSP_MIN(field.size + 1, text->size));
  return field;
}

static bool read_number(tsp_str field, int64_t *out) {
  char *end = NULL;
  *out = strtoll(field.data, &end, 10);
  return field.size && end == field.data + field.size;
}

static bool take_name(tsp_str *text, tsp_interner *strings, tsp_strid *out) {
  tsp_str field = take_field(text);
  if (field.size) *out = tsp_intern(strings, field);
  return field.size > 0;
}

static bool read_rest(tsp_str text, tsp_interner *strings, tsp_marker *out) {
  switch (out->phase) {
    case 'B':
      out->name = tsp_intern(strings, text.size ? text : TSP_STR("[empty slice name]"));
      return true;
    case 'I': return take_name(&text, strings, &out->name);
    case 'S':
    case 'F':
    case 'C':
      return take_name(&text, strings, &out->name) && read_number(take_field(&text), &out->value);
    case 'N':
      return take_name(&text, strings, &out->track) && take_name(&text, strings, &out->name);
    case 'G':
      return take_name(&text, strings, &out->track) && take_name(&text, strings, &out->name) &&
             read_number(take_field(&text), &out->value);
    case 'H': {
      if (!take_name(&text, strings, &out->track)) return false;
      tsp_str first = take_field(&text), second = take_field(&text);
      return read_number(second.size ? second : first, &out->value);
    }
    default: return false;
  }
}

bool tsp_marker_read(tsp_interner *strings, tsp_buffer *scratch, tsp_strid text, tsp_marker *out) {
  *out = (tsp_marker){0};
  tsp_str rest = valid_text(strings, scratch, text);
  while (rest.size && (rest.data[rest.size - 1] == '\n' || !rest.data[rest.size - 1])) rest.size--;
  if (tsp_str_starts_with(rest, TSP_STR("trace_event_clock_sync:"))) return true;
  out->phase = rest.data[0];
  take_field(&rest);
  int64_t pid = 0;
  if (!read_number(take_field(&rest), &pid)) return out->phase == 'E';
  out->pid = (uint32_t)pid;
  return out->phase == 'E' || read_rest(rest, strings, out);
}
