/* messages.c: flattens typed fields into args, by the schema.
 *
 * Most of it happens in the ordered step, where interned ids still have their meaning. What cannot
 * be known there goes into the event's record as late args, and is added when the event is handled:
 * fields whose descriptor may yet come, hashes to translate, and ids of processes and threads. Each
 * is, in varints,
 *
 *   kind | flat key | key | detail | number, or the size of the bytes that follow */
#include <inttypes.h>
#include "core/base/base64.h"

#include "core/import/proto/track_event/args.h"

typedef enum late_kind { LATE_FIELDS, LATE_HASH, LATE_UPID, LATE_UTID, LATE_PROCESS } late_kind;

/* Numbers that stand for something, and the arg that it becomes. */
static const struct reference {
  const char *flat_key;
  enum { HASH, TEXT, REPLACING_TEXT, LOCATION, PROCESS } kind;
  uint32_t table; /* A tsp_translation, or a field of InternedData. */
  const char *result;
} references[] = {
    {"chrome_histogram_sample.name_hash", HASH, TSP_HISTOGRAMS, "chrome_histogram_sample.name"},
    {"chrome_user_event.action_hash", HASH, TSP_USER_ACTIONS, "chrome_user_event.action"},
    {"chrome_hashed_performance_mark.site_hash", HASH, TSP_MARK_SITES,
     "chrome_hashed_performance_mark.site"},
    {"chrome_hashed_performance_mark.mark_hash", HASH, TSP_MARKS,
     "chrome_hashed_performance_mark.mark"},
    {"chrome_trigger.name_hash", HASH, TSP_STUDIES, "chrome_trigger.name"},
    {"chrome_histogram_sample.name_iid", TEXT, TSP_INTERNED_HISTOGRAM_NAME,
     "chrome_histogram_sample.name"},
    {"job_scheduler_job.job_name_iid", REPLACING_TEXT, TSP_INTERNED_JOB_NAME,
     "job_scheduler_job.job_name"},
    {"chrome_memory_pressure_notification.creation_location_iid", LOCATION,
     TSP_INTERNED_SOURCE_LOCATION, "chrome_memory_pressure_notification"},
    {"chrome_active_processes.pid", .kind = PROCESS},
    {"active_processes.pid", .kind = PROCESS},
};

void tsp_list_references(tsp_track_events *self, tsp_interner *strings) {
  for (size_t i = 0; i < TSP_COUNT_OF(references); i++)
    tsp_map_set_pointer(&self->references, tsp_intern_text(strings, references[i].flat_key), 0,
                        &references[i]);
}

static void count(const tsp_walk *at, const tsp_stat *stat) {
  if (at->packet)
    tsp_packet_problem(at->packet, stat);
  else
    tsp_stats_at_time(&at->self->trackers->draft.scribe.stats, stat, at->self->late_ts);
}

static void put_late(const tsp_walk *at, late_kind kind, tsp_arg_name name, uint32_t detail,
                     uint64_t number) {
  const uint64_t parts[] = {kind, name.flat_key, name.key, detail, number};
  for (size_t i = 0; i < TSP_COUNT_OF(parts); i++) tsp_buffer_varint(&at->self->late, parts[i]);
}

static void look_up(const tsp_walk *at, late_kind kind, tsp_arg_name name, uint32_t table,
                    int64_t number) {
  tsp_processes *processes = &at->self->trackers->processes;
  if (at->packet) {
    put_late(at, kind, name, table, (uint64_t)number);
  } else if (kind == LATE_PROCESS) {
    tsp_process_of(processes, (uint32_t)number);
  } else if (kind == LATE_HASH) {
    uint64_t text = tsp_map_get(&at->self->translations, table, (uint64_t)number);
    if (text) tsp_arg_add(at->args, name, TSP_ARG_STRING, (int64_t)text);
  } else {
    tsp_row row = kind == LATE_UPID ? tsp_process_find(processes, number)
                                    : tsp_thread_find(processes, number);
    if (row != TSP_NO_ROW) tsp_arg_add(at->args, name, TSP_ARG_INT, row);
  }
}

/* Returns whether the number itself is still wanted. */
static bool follow(const tsp_walk *at, const struct reference *reference, int64_t number) {
  if (reference->kind == PROCESS) {
    look_up(at, LATE_PROCESS, TSP_ARG_ROOT, 0, number);
    return true;
  }
  tsp_arg_name result = tsp_arg_named(at->args, reference->result);
  if (reference->kind == HASH) {
    look_up(at, LATE_HASH, result, reference->table, number);
    return true;
  }
  if (reference->kind == LOCATION) return !tsp_add_location(at, result, (uint64_t)number);
  tsp_strid text = tsp_walk_string(at, reference->table, (uint64_t)number);
  if (text)
    tsp_arg_add(at->args, result, TSP_ARG_STRING, text);
  else if (reference->kind == TEXT)
    count(at, &tsp_stat_track_event_parser_errors);
  return !text || reference->kind == TEXT;
}

/* `caller_pid` gives `caller_upid`, and `caller` does too. */
static tsp_strid unique_key(tsp_interner *strings, tsp_strid key, const char *id) {
  tsp_str text = tsp_interned_text(strings, key);
  size_t size = strlen(id);
  bool named = text.size >= size && tsp_str_is(tsp_str_skip(text, text.size - size), id);
  if (named) text.size -= size;
  return tsp_intern_printf(strings, "%.*s%su%s", TSP_STR_ARGS(text), named ? "" : "_", id);
}

static void add_owner(const tsp_walk *at, late_kind kind, tsp_arg_name name, int64_t number) {
  const char *id = kind == LATE_UPID ? "pid" : "tid";
  tsp_interner *strings = at->args->strings;
  name = (tsp_arg_name){unique_key(strings, name.flat_key, id), unique_key(strings, name.key, id)};
  look_up(at, kind, name, 0, number);
}

/* An array of the names of the bits, and then any that have none. */
static void add_flags(const tsp_walk *at, tsp_arg_name name, tsp_type_id names, uint64_t bits) {
  size_t index = 0;
  for (unsigned place = 0; place < 32; place++) {
    uint32_t bit = bits & 1U << place;
    tsp_strid text = bit ? tsp_schema_value(&at->self->schema, names, (int32_t)bit) : 0;
    if (!text) continue;
    tsp_arg_add(at->args, tsp_arg_element(at->args, name, index++), TSP_ARG_STRING, text);
    bits ^= bit;
  }
  if (bits)
    tsp_arg_add(at->args, tsp_arg_element(at->args, name, index), TSP_ARG_STRING,
                tsp_intern_printf(at->args->strings, "0x%" PRIx64, bits));
}

static void add_integer(const tsp_walk *at, tsp_arg_name name, const tsp_field_def *def,
                        tsp_arg_type type, int64_t value) {
  const struct reference *reference = tsp_map_get_pointer(&at->self->references, name.flat_key, 0);
  if (reference && !follow(at, reference, value)) return;
  tsp_arg_add(at->args, name, type, value);
  if (type == TSP_ARG_INT && def->is_pid) add_owner(at, LATE_UPID, name, value);
  if (type == TSP_ARG_INT && def->is_tid) add_owner(at, LATE_UTID, name, value);
}

static void add_number(const tsp_walk *at, tsp_arg_name name, const tsp_field_def *def,
                       uint64_t bits) {
  uint32_t low = (uint32_t)bits;
  switch (def->type) {
    case TSP_TYPE_BOOL: tsp_arg_add(at->args, name, TSP_ARG_BOOL, bits != 0); break;
    case TSP_TYPE_DOUBLE: tsp_arg_add_real(at->args, name, tsp_wire_double(bits)); break;
    case TSP_TYPE_FLOAT: {
      float value = 0;
      memcpy(&value, &low, sizeof value);
      tsp_arg_add_real(at->args, name, value);
      break;
    }
    case TSP_TYPE_ENUM: {
      tsp_strid text = tsp_schema_value(&at->self->schema, def->target, (int32_t)low);
      if (!text) text = tsp_intern_printf(at->args->strings, "%" PRId32, (int32_t)low);
      tsp_arg_add(at->args, name, TSP_ARG_STRING, text);
      break;
    }
    case TSP_TYPE_UINT32:
    case TSP_TYPE_FIXED32: add_integer(at, name, def, TSP_ARG_UINT, low); break;
    case TSP_TYPE_UINT64:
    case TSP_TYPE_FIXED64: add_integer(at, name, def, TSP_ARG_UINT, (int64_t)bits); break;
    case TSP_TYPE_SINT32: add_integer(at, name, def, TSP_ARG_INT, tsp_unzigzag(low)); break;
    case TSP_TYPE_SINT64: add_integer(at, name, def, TSP_ARG_INT, tsp_unzigzag(bits)); break;
    default: {
      bool narrow = def->type == TSP_TYPE_INT32 || def->type == TSP_TYPE_SFIXED32;
      if (def->flags)
        add_flags(at, name, def->flags, narrow ? low : bits);
      else
        add_integer(at, name, def, TSP_ARG_INT, narrow ? (int32_t)low : (int64_t)bits);
    }
  }
}

static void add_base64(const tsp_walk *at, tsp_arg_name name, tsp_str bytes) {
  tsp_buffer *kept = &at->self->text;
  kept->size = 0;
  tsp_buffer_base64(kept, bytes);
  tsp_arg_add_text(at->args, name, tsp_buffer_str(kept));
}

static tsp_wire_type wire_type_of(tsp_field_type type) {
  switch (type) {
    case TSP_TYPE_DOUBLE:
    case TSP_TYPE_FIXED64:
    case TSP_TYPE_SFIXED64: return TSP_WIRE_FIXED64;
    case TSP_TYPE_FLOAT:
    case TSP_TYPE_FIXED32:
    case TSP_TYPE_SFIXED32: return TSP_WIRE_FIXED32;
    case TSP_TYPE_STRING:
    case TSP_TYPE_BYTES:
    case TSP_TYPE_MESSAGE: return TSP_WIRE_BYTES;
    default: return TSP_WIRE_VARINT;
  }
}

/* A message that is being flattened. */
typedef struct message {
  tsp_walk at;
  tsp_arg_name name;
  tsp_type_id type;
  uint64_t read_elsewhere; /* A bit for each field below 64 to leave out. */
  uint32_t serial;
} message;

/* The name of the field's next value. */
static tsp_arg_name next_name(const message *in, const tsp_field_def *def) {
  tsp_arg_name name = tsp_arg_member_id(in->at.args, in->name, def->name);
  if (!def->repeated) return name;
  tsp_map *sizes = &in->at.self->repeated_sizes;
  uint64_t known = tsp_map_get(sizes, (uintptr_t)def, in->at.depth);
  uint32_t index = known >> 32 == in->serial ? (uint32_t)known : 0;
  tsp_map_set(sizes, (uintptr_t)def, in->at.depth, (uint64_t)in->serial << 32 | (index + 1));
  return tsp_arg_element(in->at.args, name, index);
}

static bool add_packed(const message *in, const tsp_field_def *def, tsp_str bytes) {
  tsp_fields numbers = tsp_fields_of(bytes);
  for (uint64_t bits = 0; !tsp_fields_whole(&numbers);) {
    numbers.at = tsp_wire_number(numbers.at, numbers.end, wire_type_of(def->type), &bits);
    if (!numbers.at) return false;
    add_number(&in->at, next_name(in, def), def, bits);
  }
  return true;
}

static bool add_field(const message *in, const tsp_field_def *def, const tsp_field *field) {
  const tsp_walk *at = &in->at;
  tsp_str bytes = tsp_field_bytes(field);
  if (wire_type_of(def->type) != TSP_WIRE_BYTES) {
    if (field->type == TSP_WIRE_BYTES) return def->repeated && add_packed(in, def, bytes);
    add_number(at, next_name(in, def), def, field->value);
    return true;
  }
  if (field->type != TSP_WIRE_BYTES) return false;
  if (def->type == TSP_TYPE_MESSAGE) {
    /* An annotation has a name of its own. */
    bool named = def->target == at->self->schema.annotation;
    return tsp_add_message(*at, named ? in->name : next_name(in, def), def->target, bytes);
  }
  if (def->type == TSP_TYPE_STRING)
    tsp_arg_add_text(at->args, next_name(in, def), bytes);
  else
    add_base64(at, next_name(in, def), bytes);
  return true;
}

static bool is_read_elsewhere(const message *in, uint32_t number) {
  return number < TSP_MESSAGE_FIELDS && in->read_elsewhere & TSP_FIELD_BIT(number);
}

/* Keeps the fields that have no descriptor, which take `size` bytes, as one late arg. */
static void postpone(const message *in, tsp_str bytes, size_t size) {
  put_late(&in->at, LATE_FIELDS, in->name, in->type, size);
  tsp_fields fields = tsp_fields_of(bytes);
  const uint8_t *start = fields.at;
  for (tsp_field field; tsp_next_field(&fields, &field); start = fields.at)
    if (!is_read_elsewhere(in, field.number) &&
        !tsp_schema_field(&in->at.self->schema, in->type, field.number))
      tsp_buffer_append(&in->at.self->late,
                        (tsp_str){(const char *)start, (size_t)(fields.at - start)});
}

/* A field that cannot be read costs only itself. False if the message is damaged. */
static bool add_fields(message in, tsp_str bytes) {
  in.serial = ++in.at.self->message_serial;
  size_t unknown_bytes = 0;
  tsp_fields fields = tsp_fields_of(bytes);
  const uint8_t *start = fields.at;
  for (tsp_field field; tsp_next_field(&fields, &field); start = fields.at) {
    if (is_read_elsewhere(&in, field.number)) continue;
    const tsp_field_def *def = tsp_schema_field(&in.at.self->schema, in.type, field.number);
    if (!def && in.at.packet)
      unknown_bytes += (size_t)(fields.at - start);
    else if (!def)
      count(&in.at, &tsp_stat_unknown_extension_fields);
    else if (!add_field(&in, def, &field))
      count(&in.at, &tsp_stat_track_event_parser_errors);
  }
  if (unknown_bytes) postpone(&in, bytes, unknown_bytes);
  return tsp_fields_whole(&fields);
}

bool tsp_add_message(tsp_walk at, tsp_arg_name name, tsp_type_id type, tsp_str bytes) {
  if (!tsp_walk_descend(&at, name)) return false;
  if (type == at.self->schema.annotation) return tsp_add_annotation(at, name, bytes);
  if (!bytes.size) tsp_arg_add(at.args, name, TSP_ARG_NULL, 0);
  return add_fields((message){at, name, .type = type}, bytes);
}

void tsp_add_typed_fields(tsp_track_events *self, const tsp_packet *packet,
                          uint64_t read_elsewhere) {
  tsp_walk top = {self, packet, &packet->chunk->scribe.args, 0};
  self->serial++;
  add_fields((message){top, TSP_ARG_ROOT, self->schema.track_event, read_elsewhere, 0},
             packet->content);
}

void tsp_add_late_args(tsp_track_events *self, int64_t ts, tsp_str late) {
  tsp_walk top = {self, NULL, &self->trackers->draft.scribe.args, 0};
  self->late_ts = ts;
  self->serial++;
  for (tsp_fields rest = tsp_fields_of(late); !tsp_fields_whole(&rest);) {
    late_kind kind = (late_kind)tsp_varint_take(&rest.at);
    tsp_arg_name name;
    name.flat_key = (tsp_strid)tsp_varint_take(&rest.at);
    name.key = (tsp_strid)tsp_varint_take(&rest.at);
    uint32_t detail = (uint32_t)tsp_varint_take(&rest.at);
    uint64_t number = tsp_varint_take(&rest.at);
    if (kind != LATE_FIELDS) {
      look_up(&top, kind, name, detail, (int64_t)number);
      continue;
    }
    add_fields((message){top, name, .type = detail}, (tsp_str){(const char *)rest.at, number});
    rest.at += number;
  }
}
