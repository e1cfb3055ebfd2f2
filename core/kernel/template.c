#include "core/kernel/template.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/take.h"

typedef enum origin { LITERAL, FIELD, CPU, TID, UTID, GIVEN } origin;
typedef enum style { PLAIN, DECIMAL, HEXADECIMAL } style;

typedef struct word {
  int64_t number;
  tsp_strid text;
} word;

/* A list of parts. */
struct tsp_template {
  tsp_template *next;
  origin origin;
  style style;
  tsp_strid text; /* A literal's, or the word for all other numbers. */
  TSP_ARRAY(tsp_strid) names;
  TSP_ARRAY(word) words;
};

static origin origin_of(tsp_str name) {
  static const char *const names[] = {
      [CPU] = "$cpu", [TID] = "$tid", [UTID] = "$utid", [GIVEN] = "$given"};
  for (origin which = CPU; which <= GIVEN; which++)
    if (tsp_str_is(name, names[which])) return which;
  return FIELD;
}

/* From the opening brace. Returns what follows the closing one. */
static const char *read_field(tsp_draft *draft, const char *at, tsp_template *part) {
  tsp_interner *strings = &draft->scribe.strings;
  do {
    at++;
    tsp_str name = tsp_take_until(&at, "|:}");
    part->origin = origin_of(name);
    *TSP_PUSH(draft->memory, &part->names) = tsp_intern(strings, name);
  } while (*at == '|');
  if (strncmp(at, ":x}", 3) == 0 || strncmp(at, ":d}", 3) == 0) {
    part->style = at[1] == 'x' ? HEXADECIMAL : DECIMAL;
    return at + 3;
  }
  while (*at++ != '}') {
    part->style = DECIMAL;
    char *end = NULL;
    int64_t number = strtoll(at, &end, 0);
    bool is_numbered = *end == '=';
    if (is_numbered) at = end + 1;
    tsp_strid text = tsp_intern(strings, tsp_take_until(&at, ",}"));
    if (is_numbered)
      *TSP_PUSH(draft->memory, &part->words) = (word){number, text};
    else
      part->text = text;
  }
  return at;
}

const tsp_template *tsp_template_new(tsp_draft *draft, const char *source) {
  tsp_template *first = NULL;
  tsp_template **link = &first;
  for (const char *at = source; at && *at; link = &(*link)->next) {
    *link = TSP_NEW(draft->memory, tsp_template);
    if (*at == '{')
      at = read_field(draft, at, *link);
    else
      (*link)->text = tsp_intern(&draft->scribe.strings, tsp_take_until(&at, "{"));
  }
  return first;
}

static tsp_kernel_field find_field(const tsp_template *part, const tsp_kernel_event *event) {
  if (event->args.size) {
    tsp_arg_reader fields = tsp_args_unpack(&event->trackers->draft.trace->args, event->args.data);
    for (tsp_arg field; tsp_args_next(&fields, &field);)
      for (size_t i = 0; i < part->names.count; i++)
        if (field.name.key == part->names.items[i])
          return (tsp_kernel_field){field.type, field.value};
  }
  return (tsp_kernel_field){TSP_ARG_NULL, 0};
}

static tsp_kernel_field value_of(const tsp_template *part, const tsp_kernel_event *event) {
  tsp_kernel_field value = {TSP_ARG_INT, 0};
  switch (part->origin) {
    case LITERAL: return (tsp_kernel_field){TSP_ARG_STRING, part->text};
    case FIELD: value = find_field(part, event); break;
    case CPU: value.value = event->cpu; break;
    case TID: value.value = event->tid; break;
    case UTID: value.value = tsp_event_utid(event); break;
    case GIVEN: value = event->fields[TSP_GIVEN_FIELD]; break;
  }
  if (part->style == PLAIN || value.type == TSP_ARG_STRING) return value;
  for (size_t i = 0; i < part->words.count; i++)
    if (part->words.items[i].number == value.value)
      return (tsp_kernel_field){TSP_ARG_STRING, part->words.items[i].text};
  if (part->text) return (tsp_kernel_field){TSP_ARG_STRING, part->text};
  return (tsp_kernel_field){part->style == HEXADECIMAL ? TSP_ARG_POINTER : TSP_ARG_INT,
                            value.value};
}

static void write_value(tsp_interner *strings, tsp_kernel_field value, tsp_buffer *out) {
  if (value.type == TSP_ARG_STRING)
    tsp_buffer_append(out, tsp_interned_text(strings, (tsp_strid)value.value));
  else if (value.type == TSP_ARG_POINTER)
    tsp_buffer_printf(out, "%#" PRIx64, (uint64_t)value.value);
  else if (value.type != TSP_ARG_NULL)
    tsp_buffer_printf(out, "%" PRId64, value.value);
}

tsp_kernel_field tsp_template_value(const tsp_template *form, const tsp_kernel_event *event,
                                    tsp_buffer *scratch) {
  if (!form) return (tsp_kernel_field){TSP_ARG_STRING, 0};
  if (!form->next) return value_of(form, event);
  tsp_interner *strings = &event->trackers->draft.scribe.strings;
  scratch->size = 0;
  for (const tsp_template *part = form; part; part = part->next)
    write_value(strings, value_of(part, event), scratch);
  return (tsp_kernel_field){TSP_ARG_STRING, tsp_intern(strings, tsp_buffer_str(scratch))};
}

int64_t tsp_template_integer(const tsp_template *form, const tsp_kernel_event *event,
                             tsp_buffer *scratch) {
  tsp_kernel_field value = tsp_template_value(form, event, scratch);
  return value.type == TSP_ARG_STRING || value.type == TSP_ARG_REAL ? 0 : value.value;
}

tsp_strid tsp_template_string(const tsp_template *form, const tsp_kernel_event *event,
                              tsp_buffer *scratch) {
  tsp_kernel_field value = tsp_template_value(form, event, scratch);
  if (value.type == TSP_ARG_STRING) return (tsp_strid)value.value;
  tsp_interner *strings = &event->trackers->draft.scribe.strings;
  scratch->size = 0;
  write_value(strings, value, scratch);
  return tsp_intern(strings, tsp_buffer_str(scratch));
}
