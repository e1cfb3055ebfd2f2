#include "core/import/json/decoder.h"

#include "core/import/json/stats.h"
#include "core/import/json/v8_profile.h"

/* Among events of one time, ends come first, then complete events from the longest down. */
#define FIRST_RANK INT64_MIN

void tsp_json_decoder_init(tsp_json_decoder *decoder, tsp_scribe *scribe, tsp_events *events,
                           tsp_event_kind kind) {
  *decoder = (tsp_json_decoder){.events = events, .kind = kind, .name.memory = scribe->args.memory};
  tsp_json_reader_init(&decoder->reader, scribe);
}

static void count(tsp_json_decoder *decoder, const tsp_stat *stat, uint64_t offset) {
  tsp_stats_at_byte(&decoder->reader.scribe->stats, stat, offset);
}

static tsp_interner *strings_of(const tsp_json_decoder *decoder) {
  return &decoder->reader.scribe->strings;
}

/* Async ids are unique within a category. */
static uint64_t async_cookie(tsp_json_id id, tsp_strid category) {
  return id.value + (2ULL * category + (id.form == TSP_JSON_TEXT_ID)) * 0x9e3779b97f4a7c15U;
}

/* The text of a flow's id is hexadecimal. Any other stands for its FNV-1a hash. */
static uint64_t flow_id(const tsp_json_decoder *decoder, tsp_json_id id) {
  if (id.form == TSP_JSON_INTEGER_ID) return id.value;
  tsp_str text = tsp_interned_text(strings_of(decoder), (tsp_strid)id.value);
  uint64_t number = 0;
  if (tsp_json_parse_hex(text, &number)) return number;
  number = 0xcbf29ce484222325U;
  for (size_t i = 0; i < text.size; i++) number = (number ^ (uint8_t)text.data[i]) * 0x100000001b3U;
  return number;
}

static bool resolve_async_id(tsp_json_fields *fields) {
  tsp_json_event *event = &fields->event;
  tsp_json_id id = fields->id.form ? fields->id : fields->global_id;
  event->flags = (event->flags & ~(unsigned)TSP_JSON_IN_PROCESS) | TSP_JSON_HAS_ID;
  if (!id.form) {
    id = fields->local_id;
    event->flags |= TSP_JSON_IN_PROCESS;
  }
  event->id = async_cookie(id, event->category);
  return id.form;
}

static bool has_scope(const tsp_json_fields *fields) {
  if (fields->event.flags & TSP_JSON_GLOBAL) return true;
  return fields->event.flags & TSP_JSON_IN_PROCESS ? fields->has_pid : fields->has_tid;
}

/* Completes the event for its phase. Returns what stands against it, or NULL. */
static const tsp_stat *resolve(const tsp_json_decoder *decoder, tsp_json_fields *fields) {
  tsp_json_event *event = &fields->event;
  const tsp_stat *incomplete = &tsp_stat_json_parser_failure;
  if (TSP_UNLIKELY(fields->bind_id.form)) {
    event->flags |= TSP_JSON_HAS_BIND_ID;
    event->bind_id = flow_id(decoder, fields->bind_id);
  }
  switch (event->phase) {
    case 'X':
    case 'T': return event->flags & TSP_JSON_HAS_DUR ? NULL : incomplete;
    case 'B':
    case 'E':
    case 'M': return NULL;
    case 'C': return fields->args ? NULL : incomplete;
    case 'b':
    case 'e':
    case 'n': return fields->has_pid && resolve_async_id(fields) ? NULL : incomplete;
    case 'i':
    case 'I':
    case 'R': return has_scope(fields) ? NULL : incomplete;
    case 's':
    case 't':
    case 'f':
      if (!fields->id.form) return &tsp_stat_flow_invalid_id;
      event->flags |= TSP_JSON_HAS_ID;
      event->id = flow_id(decoder, fields->id);
      return NULL;
    case 'P': /* Without an id, it is a sample of an older kind. */
      if (!fields->id.form) return &tsp_stat_json_unsupported_phase;
      event->flags |= TSP_JSON_HAS_ID;
      event->id = flow_id(decoder, fields->id);
      return NULL;
    default: return &tsp_stat_json_unsupported_phase;
  }
}

/* Each member of the args is a counter called "NAME KEY", or "NAME id: ID KEY". */
static void pack_counters(tsp_json_decoder *decoder, const tsp_json_fields *fields, uint64_t offset,
                          tsp_buffer *out) {
  tsp_interner *strings = strings_of(decoder);
  tsp_buffer *name = &decoder->name;
  name->size = 0;
  tsp_buffer_append(name, tsp_interned_text(strings, fields->event.name));
  tsp_str id = tsp_interned_text(
      strings, fields->id.form == TSP_JSON_TEXT_ID ? (tsp_strid)fields->id.value : 0);
  if (id.size) tsp_buffer_append(name, TSP_STR(" id: "));
  tsp_buffer_append(name, id);
  tsp_buffer_byte(name, ' ');
  size_t prefix_size = name->size;

  tsp_json_member member;
  for (const char *at = fields->args;
       tsp_json_next_member(&decoder->reader.scanner, &at, &member);) {
    if (!tsp_json_as_number(&member.value) || member.value.number.form == TSP_JSON_NAN ||
        prefix_size > TSP_JSON_LONGEST_PATH) {
      count(decoder, &tsp_stat_json_parser_failure, offset);
      continue;
    }
    double value = tsp_json_real(member.value.number, member.value.text);
    name->size = prefix_size;
    tsp_buffer_append(name, member.key);
    tsp_buffer_varint(out, tsp_intern(strings, tsp_buffer_str(name)));
    tsp_buffer_append(out, (tsp_str){(const char *)&value, sizeof value});
  }
}

static void pack_thread_state(tsp_json_decoder *decoder, const char *args, tsp_buffer *out) {
  tsp_json_thread_state state = {TSP_NULL, TSP_NULL, TSP_NULL};
  tsp_json_member member;
  while (tsp_json_next_member(&decoder->reader.scanner, &args, &member)) {
    int64_t integer = 0;
    if (tsp_json_rounded(&member.value, &integer)) {
      if (tsp_str_is(member.key, "cpu")) state.cpu = integer;
      if (tsp_str_is(member.key, "io_wait")) state.io_wait = integer;
    } else if (member.value.type == TSP_JSON_STRING && tsp_str_is(member.key, "blocked_function")) {
      state.blocked_function = tsp_intern(strings_of(decoder), member.value.text);
    }
  }
  tsp_buffer_append(out, (tsp_str){(const char *)&state, sizeof state});
}

static bool read_property(tsp_json_decoder *decoder, const tsp_json_value *value,
                          tsp_json_property *property) {
  if (property->kind == TSP_JSON_PROCESS_NAME || property->kind == TSP_JSON_THREAD_NAME) {
    if (value->type != TSP_JSON_STRING || value->text.size == 0) return false;
    property->value = tsp_intern(strings_of(decoder), value->text);
    return true;
  }
  if (value->type != TSP_JSON_NUMBER) return false;
  double index = tsp_json_real(value->number, value->text);
  if (!(fabs(index) < 0x1p63)) return false;
  property->value = (uint32_t)(int64_t)index;
  return true;
}

static void pack_property(tsp_json_decoder *decoder, const tsp_json_fields *fields, uint64_t offset,
                          tsp_buffer *out) {
  static const struct {
    const char *event, *key;
  } known[] = {[TSP_JSON_PROCESS_NAME] = {"process_name", "name"},
               [TSP_JSON_THREAD_NAME] = {"thread_name", "name"},
               [TSP_JSON_PROCESS_SORT_INDEX] = {"process_sort_index", "sort_index"},
               [TSP_JSON_THREAD_SORT_INDEX] = {"thread_sort_index", "sort_index"}};
  tsp_str name = tsp_interned_text(strings_of(decoder), fields->event.name);
  tsp_json_property property = {0};
  while (!tsp_str_is(name, known[property.kind].event))
    if (++property.kind == TSP_COUNT_OF(known)) return;

  tsp_json_member member;
  for (const char *at = fields->args;
       tsp_json_next_member(&decoder->reader.scanner, &at, &member);) {
    if (!tsp_str_is(member.key, known[property.kind].key)) continue;
    if (read_property(decoder, &member.value, &property))
      tsp_buffer_append(out, (tsp_str){(const char *)&property, sizeof property});
    else
      count(decoder, &tsp_stat_json_parser_failure, offset);
    return;
  }
}

static tsp_buffer *start_event(tsp_json_decoder *decoder, const tsp_json_fields *fields,
                               int64_t rank) {
  tsp_buffer *payload = tsp_event_start(decoder->events, decoder->kind, fields->ts, rank);
  tsp_json_event_pack(&fields->event, payload);
  return payload;
}

static void add_end(tsp_json_decoder *decoder, tsp_json_fields *fields) {
  tsp_str args = tsp_arg_take(&decoder->reader.scribe->args);
  fields->event.phase = TSP_JSON_EARLY_END;
  tsp_buffer_append(start_event(decoder, fields, FIRST_RANK), args);
  if (decoder->has_complete_events) return;
  fields->event.phase = TSP_JSON_END_IN_ORDER;
  tsp_buffer_append(start_event(decoder, fields, 0), args);
}

static void add_event(tsp_json_decoder *decoder, tsp_json_fields *fields, uint64_t offset) {
  tsp_json_event *event = &fields->event;
  int64_t rank = 0;
  if (event->phase == 'X') {
    decoder->has_complete_events = true;
    rank = event->flags & TSP_JSON_HAS_DUR && event->dur >= 0 ? -event->dur : FIRST_RANK + 1;
  }
  const tsp_stat *fault = resolve(decoder, fields);
  if (TSP_UNLIKELY(fault)) {
    count(decoder, fault, offset);
    event->phase = TSP_JSON_THREAD_ONLY;
  }
  if (event->phase == 'E') {
    add_end(decoder, fields);
    return;
  }
  tsp_buffer *payload = start_event(decoder, fields, rank);
  if (tsp_json_is_slice_phase(event->phase))
    tsp_arg_pack(&decoder->reader.scribe->args, payload);
  else if (event->phase == 'C')
    pack_counters(decoder, fields, offset, payload);
  else if (event->phase == 'T')
    pack_thread_state(decoder, fields->args, payload);
  else if (event->phase == 'M')
    pack_property(decoder, fields, offset, payload);
  else if (event->phase == 'P')
    tsp_v8_profile_pack(&decoder->reader.scanner, strings_of(decoder), fields->args, payload);
}

const char *tsp_json_decode_event(tsp_json_decoder *decoder, const char *at, uint64_t offset) {
  tsp_json_fields fields;
  at = tsp_json_read_fields(&decoder->reader, at, &fields);
  if (TSP_UNLIKELY(!at || !fields.has_members)) return at;
  if (fields.event.phase == 'M' && (!fields.has_ts || fields.ts < 0)) {
    fields.has_ts = true;
    fields.ts = 0;
  }
  if (TSP_UNLIKELY(fields.has_damaged_args)) count(decoder, &tsp_stat_json_damaged_args, offset);
  if (TSP_UNLIKELY(!fields.event.phase || !fields.has_ts))
    count(decoder, &tsp_stat_json_tokenizer_failure, offset);
  else if (TSP_UNLIKELY(fields.ts < 0))
    count(decoder, &tsp_stat_trace_sorter_negative_timestamp_dropped, offset);
  else
    add_event(decoder, &fields, offset);
  return at;
}
