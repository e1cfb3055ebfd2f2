/* annotations.c: flattens debug annotations, which are named values, dictionaries and arrays. */
#include "core/import/proto/track_event/args.h"
#include "core/import/proto/track_event/fields.h"

/* DebugAnnotation. */
enum {
  NAME_IID = 1,
  FLAG = 2,
  UINT = 3,
  INT = 4,
  REAL = 5,
  TEXT = 6,
  POINTER = 7,
  NESTED = 8,
  JSON = 9,
  NAME = 10,
  MEMBER = 11,
  ELEMENT = 12,
  TYPE_NAME_IID = 13,
  TYPED = 14,
  TYPE_NAME = 16,
  TEXT_IID = 17,
};

/* NestedValue, which is the older way to write a dictionary or an array. */
enum {
  NESTED_TYPE = 1,
  NESTED_KEY = 2,
  NESTED_MEMBER = 3,
  NESTED_ELEMENT = 4,
  NESTED_INT = 5,
  NESTED_REAL = 6,
  NESTED_BOOL = 7,
  NESTED_TEXT = 8,
};
enum { NESTED_SCALAR, NESTED_DICTIONARY, NESTED_ARRAY };

/* An element that is EMPTY takes no index in its array. FAILED ends the whole annotation. */
typedef enum outcome { FAILED, EMPTY, ADDED } outcome;
typedef outcome value_reader(tsp_walk at, tsp_arg_name name, tsp_str bytes);
static value_reader add_annotation, add_nested;

/* Replaces the characters that would read as a path. */
static tsp_strid clean_name(const tsp_walk *at, tsp_str name) {
  tsp_buffer *text = &at->self->text;
  text->size = 0;
  tsp_buffer_append(text, name);
  for (uint8_t *next = text->data; text->size && next < text->data + text->size; next++)
    if (*next == '.' || *next == '[' || *next == ']') *next = '_';
  return tsp_intern(at->args->strings, tsp_buffer_str(text));
}

static inline tsp_strid read_name(const tsp_walk *at, const tsp_message *annotation) {
  uint64_t iid = tsp_get_uint(annotation, NAME_IID);
  if (!iid) return tsp_has(annotation, NAME) ? clean_name(at, tsp_get_bytes(annotation, NAME)) : 0;
  tsp_interned_entry *entry =
      at->packet ? tsp_packet_entry(at->packet, TSP_INTERNED_ANNOTATION_NAME, iid) : NULL;
  if (!entry) return 0;
  if (TSP_UNLIKELY(!entry->derived))
    entry->derived = clean_name(at, tsp_sequence_text(at->packet->sequence, entry));
  return entry->derived;
}

/* An array that is named again in one event goes on from where it stopped. */
static outcome add_elements(tsp_walk at, tsp_arg_name name, tsp_fields elements, uint32_t field,
                            value_reader *add) {
  tsp_track_events *self = at.self;
  uint64_t known = tsp_map_get(&self->array_sizes, name.key, 0);
  uint32_t first = known >> 32 == self->serial ? (uint32_t)known : 0, size = first;
  for (tsp_str bytes; tsp_next_bytes(&elements, field, &bytes);) {
    outcome result = add(at, tsp_arg_element(at.args, name, size), bytes);
    if (result == FAILED) return FAILED;
    size += result == ADDED;
  }
  tsp_map_set(&self->array_sizes, name.key, 0, (uint64_t)self->serial << 32 | size);
  return size > first ? ADDED : EMPTY;
}

static outcome add_nested_members(tsp_walk at, tsp_arg_name name, const tsp_message *nested) {
  tsp_fields keys = tsp_get_all(nested, NESTED_KEY), values = tsp_get_all(nested, NESTED_MEMBER);
  tsp_str key, value;
  while (tsp_next_bytes(&keys, NESTED_KEY, &key)) {
    if (!tsp_next_bytes(&values, NESTED_MEMBER, &value)) return FAILED;
    tsp_arg_name member = tsp_arg_member_id(at.args, name, clean_name(&at, key));
    if (add_nested(at, member, value) == FAILED) return FAILED;
  }
  return tsp_next_bytes(&values, NESTED_MEMBER, &value) ? FAILED : ADDED;
}

static inline bool add_scalar(const tsp_walk *at, tsp_arg_name name, const tsp_message *message,
                              uint32_t field, tsp_arg_type type) {
  if (!tsp_has(message, field)) return false;
  int64_t value = tsp_get_int(message, field);
  if (type == TSP_ARG_BOOL) value = value != 0;
  if (type == TSP_ARG_REAL) value = tsp_real_cell(tsp_get_double(message, field));
  if (type == TSP_ARG_STRING) value = tsp_get_string(at->args->strings, message, field);
  tsp_arg_add(at->args, name, type, value);
  return true;
}

static outcome add_nested(tsp_walk at, tsp_arg_name name, tsp_str bytes) {
  tsp_message nested;
  if (!tsp_walk_descend(&at, name) || !tsp_message_read(&nested, bytes)) return FAILED;
  switch (tsp_get_uint(&nested, NESTED_TYPE)) {
    case NESTED_DICTIONARY: return add_nested_members(at, name, &nested);
    case NESTED_ARRAY:
      return add_elements(at, name, tsp_fields_of(bytes), NESTED_ELEMENT, add_nested);
    case NESTED_SCALAR:
      if (add_scalar(&at, name, &nested, NESTED_BOOL, TSP_ARG_BOOL) ||
          add_scalar(&at, name, &nested, NESTED_INT, TSP_ARG_INT) ||
          add_scalar(&at, name, &nested, NESTED_REAL, TSP_ARG_REAL) ||
          add_scalar(&at, name, &nested, NESTED_TEXT, TSP_ARG_STRING))
        return ADDED;
  }
  return EMPTY;
}

static outcome add_json(const tsp_walk *at, tsp_arg_name name, tsp_str text) {
  tsp_map *flatteners = &at->self->json_flatteners;
  tsp_json_flattener *flattener = tsp_map_get_pointer(flatteners, (uintptr_t)at->args, 0);
  if (!flattener) {
    flattener = tsp_json_flattener_new(at->args);
    tsp_map_set_pointer(flatteners, (uintptr_t)at->args, 0, flattener);
  }
  return tsp_json_flatten_text(flattener, text, name) ? ADDED : FAILED;
}

static outcome add_typed(tsp_walk at, tsp_arg_name name, const tsp_message *annotation) {
  tsp_type_id type =
      tsp_has(annotation, TYPE_NAME_IID)
          ? tsp_walk_string(&at, TSP_INTERNED_TYPE_NAME, tsp_get_uint(annotation, TYPE_NAME_IID))
          : tsp_get_string(at.args->strings, annotation, TYPE_NAME);
  return type && tsp_add_message(at, name, type, tsp_get_bytes(annotation, TYPED)) ? ADDED : FAILED;
}

static outcome add_member(tsp_walk at, tsp_arg_name parent, tsp_str bytes);

static outcome add_compound(tsp_walk at, tsp_arg_name name, const tsp_message *annotation) {
  if (!tsp_walk_descend(&at, name)) return FAILED;
  tsp_fields fields = tsp_fields_of(annotation->bytes);
  if (tsp_has(annotation, MEMBER)) {
    for (tsp_str bytes; tsp_next_bytes(&fields, MEMBER, &bytes);)
      if (add_member(at, name, bytes) == FAILED) return FAILED;
    return ADDED;
  }
  if (tsp_has(annotation, ELEMENT)) return add_elements(at, name, fields, ELEMENT, add_annotation);
  if (tsp_has(annotation, NESTED)) return add_nested(at, name, tsp_get_bytes(annotation, NESTED));
  if (tsp_has(annotation, JSON)) return add_json(&at, name, tsp_get_bytes(annotation, JSON));
  return tsp_has(annotation, TYPED) ? add_typed(at, name, annotation) : EMPTY;
}

static inline outcome add_value(const tsp_walk *at, tsp_arg_name name,
                                const tsp_message *annotation) {
  if (add_scalar(at, name, annotation, INT, TSP_ARG_INT) ||
      add_scalar(at, name, annotation, UINT, TSP_ARG_UINT) ||
      add_scalar(at, name, annotation, TEXT, TSP_ARG_STRING) ||
      add_scalar(at, name, annotation, FLAG, TSP_ARG_BOOL) ||
      add_scalar(at, name, annotation, REAL, TSP_ARG_REAL) ||
      add_scalar(at, name, annotation, POINTER, TSP_ARG_POINTER))
    return ADDED;
  if (!tsp_has(annotation, TEXT_IID)) return add_compound(*at, name, annotation);
  tsp_strid text =
      tsp_walk_string(at, TSP_INTERNED_ANNOTATION_STRING, tsp_get_uint(annotation, TEXT_IID));
  if (text) tsp_arg_add(at->args, name, TSP_ARG_STRING, text);
  return text ? ADDED : FAILED;
}

static outcome add_annotation(tsp_walk at, tsp_arg_name name, tsp_str bytes) {
  tsp_message annotation;
  return tsp_message_read(&annotation, bytes) ? add_value(&at, name, &annotation) : FAILED;
}

/* Adds an annotation under its own name. */
static outcome add_member(tsp_walk at, tsp_arg_name parent, tsp_str bytes) {
  tsp_message annotation;
  tsp_strid name = tsp_message_scan(&annotation, bytes) ? read_name(&at, &annotation) : 0;
  return name ? add_value(&at, tsp_arg_member_id(at.args, parent, name), &annotation) : FAILED;
}

bool tsp_add_annotation(tsp_walk at, tsp_arg_name parent, tsp_str bytes) {
  return add_member(at, parent, bytes) != FAILED;
}

void tsp_add_annotations(tsp_track_events *self, const tsp_packet *packet,
                         const tsp_message *event) {
  tsp_walk top = {self, packet, &packet->chunk->scribe.args, 0};
  self->serial++;
  bool several = event->repeated & TSP_FIELD_BIT(TSP_EVENT_ANNOTATION);
  tsp_fields rest = tsp_fields_of(several ? event->bytes : TSP_STR(""));
  tsp_str bytes = tsp_get_bytes(event, TSP_EVENT_ANNOTATION);
  if (several) tsp_next_bytes(&rest, TSP_EVENT_ANNOTATION, &bytes);
  do {
    if (add_member(top, self->debug, bytes) == FAILED)
      tsp_packet_problem(packet, &tsp_stat_track_event_parser_errors);
  } while (tsp_next_bytes(&rest, TSP_EVENT_ANNOTATION, &bytes));
}

void tsp_read_given_name(const tsp_packet *packet, const tsp_message *event, tsp_details *details) {
  tsp_fields annotations = tsp_get_all(event, TSP_EVENT_ANNOTATION);
  tsp_str bytes;
  if (!tsp_next_bytes(&annotations, TSP_EVENT_ANNOTATION, &bytes)) return;
  tsp_message first;
  tsp_message_read(&first, bytes);
  tsp_str name = tsp_get_bytes(&first, TEXT);
  tsp_set_detail(details, TSP_DETAIL_GIVEN_NAME,
                 name.size ? tsp_intern(&packet->chunk->scribe.strings, name) : 0);
}
