#include "core/import/proto/ftrace/layout.h"

#include "core/import/proto/ftrace/catalog.h"
#include "core/kernel/kernel.h"

static const tsp_ftrace_entry *find_entry(uint32_t number) {
  static const tsp_ftrace_entry *const lists[] = {
      tsp_ftrace_core_events,    tsp_ftrace_memory_events,  tsp_ftrace_storage_events,
      tsp_ftrace_devices_events, tsp_ftrace_vendors_events,
  };
  for (size_t i = 0; i < TSP_COUNT_OF(lists); i++)
    for (const tsp_ftrace_entry *entry = lists[i]; entry->number; entry++)
      if (entry->number == number) return entry;
  return NULL;
}

/* `suffix` is what follows a field's name in the catalog. */
static tsp_ftrace_type catalog_type(const char *suffix) {
  if (suffix[0] != ':') return TSP_FTRACE_UNSIGNED;
  if (suffix[1] == 'i') return TSP_FTRACE_SIGNED;
  if (suffix[1] == 'l') return TSP_FTRACE_LIST;
  return suffix[1] == 's' ? TSP_FTRACE_TEXT : TSP_FTRACE_SYMBOL;
}

void tsp_ftrace_layout_find(tsp_ftrace_layout *layout, uint32_t number, tsp_interner *strings) {
  const tsp_ftrace_entry *entry = find_entry(number);
  if (!entry) return;
  layout->name = tsp_intern_text(strings, entry->name);
  layout->is_handled = tsp_kernel_handles(tsp_str_of(entry->name));
  const char *at = entry->fields;
  for (size_t i = 1; *at && i < TSP_MESSAGE_FIELDS; i++) {
    tsp_str name = {at, strcspn(at, ": ")};
    if (*at != '-')
      layout->fields[i] =
          (struct tsp_ftrace_field){tsp_intern(strings, name), catalog_type(at + name.size)};
    layout->has_symbols |= layout->fields[i].type == TSP_FTRACE_SYMBOL;
    layout->has_list |= layout->fields[i].type == TSP_FTRACE_LIST;
    at += strcspn(at, " ");
    at += *at == ' ';
  }
}

static tsp_ftrace_type described_type(uint64_t type) {
  enum { DOUBLE = 1, FLOAT, INT64, UINT64, INT32, FIXED64, FIXED32, BOOL, STRING };
  enum { BYTES = 12, UINT32, ENUM, SFIXED32, SFIXED64, SINT32, SINT64 };
  static const tsp_ftrace_type types[] = {
      [DOUBLE] = TSP_FTRACE_REAL,      [FLOAT] = TSP_FTRACE_REAL,
      [INT64] = TSP_FTRACE_SIGNED,     [UINT64] = TSP_FTRACE_UNSIGNED,
      [INT32] = TSP_FTRACE_SIGNED,     [FIXED64] = TSP_FTRACE_UNSIGNED,
      [FIXED32] = TSP_FTRACE_UNSIGNED, [BOOL] = TSP_FTRACE_SIGNED,
      [STRING] = TSP_FTRACE_TEXT,      [BYTES] = TSP_FTRACE_TEXT,
      [UINT32] = TSP_FTRACE_UNSIGNED,  [ENUM] = TSP_FTRACE_SIGNED,
      [SFIXED32] = TSP_FTRACE_SIGNED,  [SFIXED64] = TSP_FTRACE_SIGNED,
      [SINT32] = TSP_FTRACE_ZIGZAG,    [SINT64] = TSP_FTRACE_ZIGZAG,
  };
  return type < TSP_COUNT_OF(types) ? types[type] : TSP_FTRACE_UNUSED;
}

void tsp_ftrace_layout_read(tsp_ftrace_layout *layout, tsp_str descriptor, tsp_interner *strings) {
  enum { NAME = 1, FIELD = 2, NUMBER = 3, TYPE = 5 };
  tsp_message message;
  tsp_message_read(&message, descriptor);
  layout->name = tsp_intern(strings, tsp_get_bytes(&message, NAME));
  tsp_fields fields = tsp_fields_of(descriptor);
  for (tsp_str bytes; tsp_next_bytes(&fields, FIELD, &bytes);) {
    tsp_message_read(&message, bytes);
    uint64_t number = tsp_get_uint(&message, NUMBER);
    if (number < TSP_MESSAGE_FIELDS)
      layout->fields[number] =
          (struct tsp_ftrace_field){tsp_intern(strings, tsp_get_bytes(&message, NAME)),
                                    described_type(tsp_get_uint(&message, TYPE))};
  }
}

static double real_of(const tsp_field *field) {
  if (field->type != TSP_WIRE_FIXED32) return tsp_wire_double(tsp_field_uint(field));
  uint32_t bits = (uint32_t)field->value;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

bool tsp_ftrace_add_args(const tsp_ftrace_layout *layout, tsp_str message,
                         tsp_ftrace_symbols symbols, tsp_arg_writer *args) {
  bool all_known = true;
  tsp_fields fields = tsp_fields_of(message);
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    tsp_ftrace_type type = tsp_ftrace_type_of(layout, field.number);
    if (TSP_UNLIKELY(type == TSP_FTRACE_UNUSED)) {
      all_known = false;
      continue;
    }
    tsp_arg_name name = {layout->fields[field.number].name, layout->fields[field.number].name};
    uint64_t value = tsp_field_uint(&field);
    uint64_t symbol =
        type == TSP_FTRACE_SYMBOL ? tsp_map_get(symbols.map, value, symbols.scope) : 0;
    if (symbol)
      tsp_arg_add(args, name, TSP_ARG_STRING, (int64_t)symbol);
    else if (type == TSP_FTRACE_TEXT)
      tsp_arg_add_text(args, name, tsp_field_bytes(&field));
    else if (type == TSP_FTRACE_REAL)
      tsp_arg_add_real(args, name, real_of(&field));
    else if (type == TSP_FTRACE_ZIGZAG)
      tsp_arg_add(args, name, TSP_ARG_INT, tsp_unzigzag(value));
    else
      tsp_arg_add(args, name, type == TSP_FTRACE_SIGNED ? TSP_ARG_INT : TSP_ARG_UINT,
                  (int64_t)value);
  }
  return all_known && tsp_fields_whole(&fields);
}

void tsp_ftrace_add_list(const tsp_ftrace_layout *layout, tsp_str message, tsp_arg_writer *args) {
  enum { MOST_ELEMENTS = 16 };
  size_t count = 0;
  tsp_fields fields = tsp_fields_of(message);
  for (tsp_field field; count < MOST_ELEMENTS && tsp_next_field(&fields, &field);) {
    if (tsp_ftrace_type_of(layout, field.number) != TSP_FTRACE_LIST) continue;
    tsp_arg_name list = {layout->fields[field.number].name, layout->fields[field.number].name};
    tsp_arg_add(args, tsp_arg_element(args, list, count++), TSP_ARG_UINT,
                (int64_t)tsp_field_uint(&field));
  }
}
