/* schema.c: reads a FileDescriptorSet in two passes: the names of its types, then their fields,
 * which may refer to those types by short names. */
#include "core/import/proto/track_event/schema.h"

#include "core/import/proto/wire.h"

/* Where a file and a message keep what they declare. */
typedef struct layout {
  uint32_t message, enumeration, extension, field;
} layout;
static const layout in_file = {4, 5, 7, 0}, in_message = {3, 4, 6, 2};

enum { NAME = 1 }; /* Of every kind of declaration. */

typedef struct reading {
  tsp_event_schema *schema;
  tsp_interner *strings;
  bool adds_fields, whole;
} reading;

void tsp_schema_add_field(tsp_event_schema *schema, tsp_type_id owner, uint32_t number,
                          tsp_field_def field) {
  if (tsp_schema_field(schema, owner, number)) return;
  tsp_field_def *kept = TSP_NEW(schema->memory, tsp_field_def);
  *kept = field;
  tsp_map_set_pointer(&schema->fields, owner, number, kept);
}

void tsp_schema_add_value(tsp_event_schema *schema, tsp_type_id owner, int32_t number,
                          tsp_strid name) {
  if (!tsp_schema_value(schema, owner, number))
    tsp_map_set(&schema->values, owner, (uint32_t)number, name);
}

/* 0 if the name is missing or too long. */
static tsp_type_id join(const reading *self, tsp_str scope, tsp_str name) {
  if (!name.size || scope.size + name.size >= TSP_LONGEST_TYPE_NAME) return 0;
  return tsp_intern_printf(self->strings, "%.*s.%.*s", TSP_STR_ARGS(scope), TSP_STR_ARGS(name));
}

/* A name with no leading dot is looked for from the innermost scope outwards. 0 if none has it. */
static tsp_type_id resolve(const reading *self, tsp_str scope, tsp_str name) {
  if (tsp_str_starts_with(name, TSP_STR(".")))
    return join(self, TSP_STR(""), tsp_str_skip(name, 1));
  for (unsigned tries = 0; tries <= 2 * TSP_MOST_TYPE_NESTING; tries++) {
    tsp_type_id type = join(self, scope, name);
    if (tsp_schema_kind(self->schema, type)) return type;
    if (!scope.size) break;
    while (scope.data[--scope.size] != '.') continue;
  }
  return 0;
}

static void read_options(const reading *self, tsp_str scope, tsp_str options, tsp_field_def *def) {
  enum { FLAGS_ENUM = 73921, IS_PID, IS_TID };
  tsp_fields fields = tsp_fields_of(options);
  for (tsp_field option; tsp_next_field(&fields, &option);) {
    if (option.number == FLAGS_ENUM) def->flags = resolve(self, scope, tsp_field_bytes(&option));
    if (option.number == IS_PID) def->is_pid = tsp_field_uint(&option);
    if (option.number == IS_TID) def->is_tid = tsp_field_uint(&option);
  }
}

/* `owner` is 0 for an extension, which names its own. */
static bool read_field(const reading *self, tsp_str scope, tsp_type_id owner, tsp_str bytes) {
  enum { EXTENDEE = 2, NUMBER, LABEL, TYPE, TYPE_NAME, OPTIONS = 8 };
  enum { REPEATED = 3 };
  /* TrackEvent's own fields have meanings that a descriptor cannot give. */
  if (owner == self->schema->track_event) return true;
  tsp_message field;
  if (!tsp_message_read(&field, bytes)) return false;
  if (!owner) owner = resolve(self, scope, tsp_get_bytes(&field, EXTENDEE));
  tsp_str name = tsp_get_bytes(&field, NAME);
  tsp_type_id target = resolve(self, scope, tsp_get_bytes(&field, TYPE_NAME));
  uint64_t type = tsp_get_uint(&field, TYPE);
  if (!type)
    type =
        tsp_schema_kind(self->schema, target) == TSP_TYPE_ENUM ? TSP_TYPE_ENUM : TSP_TYPE_MESSAGE;
  if (!owner || !name.size || name.size > TSP_LONGEST_TYPE_NAME || type > TSP_TYPE_SINT64 ||
      (type == TSP_TYPE_MESSAGE && !target))
    return false;
  tsp_field_def def = {tsp_intern(self->strings, name), (tsp_field_type)type, target,
                       .repeated = tsp_get_uint(&field, LABEL) == REPEATED};
  read_options(self, scope, tsp_get_bytes(&field, OPTIONS), &def);
  tsp_schema_add_field(self->schema, owner, (uint32_t)tsp_get_uint(&field, NUMBER), def);
  return true;
}

static tsp_type_id define(const reading *self, tsp_str scope, tsp_str bytes, tsp_field_type kind) {
  tsp_fields fields = tsp_fields_of(bytes);
  tsp_str name;
  tsp_type_id type = tsp_next_bytes(&fields, NAME, &name) ? join(self, scope, name) : 0;
  if (type && !tsp_schema_kind(self->schema, type))
    tsp_map_set(&self->schema->kinds, type, 0, kind);
  return type;
}

static bool read_enum(const reading *self, tsp_str scope, tsp_str bytes) {
  enum { VALUE = 2, VALUE_NUMBER = 2 };
  tsp_type_id type = define(self, scope, bytes, TSP_TYPE_ENUM);
  tsp_fields values = tsp_fields_of(bytes);
  for (tsp_str entry; type && tsp_next_bytes(&values, VALUE, &entry);) {
    tsp_message value;
    if (!tsp_message_read(&value, entry)) return false;
    tsp_schema_add_value(self->schema, type, tsp_get_int32(&value, VALUE_NUMBER),
                         tsp_intern(self->strings, tsp_get_bytes(&value, NAME)));
  }
  return type && tsp_fields_whole(&values);
}

/* Reads what a message declares, or at depth 0 a file, whose `owner` is its package or 0. */
static void read_scope(reading *self, tsp_type_id owner, tsp_str bytes, unsigned depth) {
  const layout *numbers = depth ? &in_message : &in_file;
  tsp_str scope = owner ? tsp_interned_text(self->strings, owner) : TSP_STR("");
  tsp_fields parts = tsp_fields_of(bytes);
  for (tsp_field part; tsp_next_field(&parts, &part);) {
    tsp_str content = tsp_field_bytes(&part);
    if (part.number == numbers->message) {
      tsp_type_id type =
          depth < TSP_MOST_TYPE_NESTING ? define(self, scope, content, TSP_TYPE_MESSAGE) : 0;
      if (type) read_scope(self, type, content, depth + 1);
      self->whole &= type != 0;
    } else if (!self->adds_fields) {
      if (part.number == numbers->enumeration) self->whole &= read_enum(self, scope, content);
    } else if (part.number == numbers->field || part.number == numbers->extension) {
      self->whole &= read_field(self, scope, part.number == numbers->field ? owner : 0, content);
    }
  }
  self->whole &= tsp_fields_whole(&parts);
}

static void read_files(reading *self, tsp_str set) {
  enum { SET_FILE = 1, FILE_PACKAGE = 2 };
  tsp_fields files = tsp_fields_of(set);
  for (tsp_str file; tsp_next_bytes(&files, SET_FILE, &file);) {
    tsp_fields parts = tsp_fields_of(file);
    tsp_str package = TSP_STR("");
    tsp_next_bytes(&parts, FILE_PACKAGE, &package);
    tsp_type_id scope = join(self, TSP_STR(""), package);
    if (scope || !package.size)
      read_scope(self, scope, file, 0);
    else
      self->whole = false;
  }
  self->whole &= tsp_fields_whole(&files);
}

bool tsp_schema_add_set(tsp_event_schema *schema, tsp_interner *strings, tsp_str set) {
  reading self = {schema, strings, .whole = true};
  read_files(&self, set);
  self.adds_fields = true;
  read_files(&self, set);
  return self.whole;
}
