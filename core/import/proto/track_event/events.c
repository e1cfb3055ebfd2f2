/* events.c: reads a track event in the ordered step, and adds it as a record (see record.h).
 *
 * Everything that depends on the event's sequence is settled here: interned ids, defaults, and the
 * values that count from the event before. */
#include <inttypes.h>

#include "core/import/proto/track_event/args.h"
#include "core/import/proto/track_event/fields.h"

enum { MOST_EXTRA_COUNTERS = 8 };

#define BIT(field) TSP_FIELD_BIT(TSP_EVENT_##field)

/* An event of only these fields needs no details. */
#define PLAIN_FIELDS                                                                        \
  (BIT(TYPE) | BIT(TRACK) | BIT(NAME) | BIT(NAME_IID) | BIT(CATEGORY) | BIT(CATEGORY_IID) | \
   BIT(ANNOTATION))
#define ORIGIN_FIELDS \
  (BIT(TASK) | BIT(CORRELATION_NUMBER) | BIT(CORRELATION_TEXT) | BIT(CORRELATION_IID))
#define DELTA_FIELDS                                                             \
  (BIT(TS_DELTA_US) | BIT(TS_US) | BIT(THREAD_TS_DELTA_US) | BIT(THREAD_TS_US) | \
   BIT(INSTRUCTIONS_DELTA) | BIT(INSTRUCTIONS))
#define FLOW_FIELDS (BIT(FLOW) | BIT(OLD_FLOW) | BIT(ENDING_FLOW) | BIT(OLD_ENDING_FLOW))
/* Any other field is decoded by the schema. */
#define KNOWN_FIELDS                                                                            \
  (PLAIN_FIELDS | ORIGIN_FIELDS | DELTA_FIELDS | FLOW_FIELDS | BIT(LEGACY) | BIT(LOG) |         \
   BIT(INTEGER) | BIT(REAL) | BIT(EXTRA_INTEGER) | BIT(EXTRA_INTEGER_TRACK) | BIT(EXTRA_REAL) | \
   BIT(EXTRA_REAL_TRACK))

/* The functions below that take one return the problem for which it is dropped, or NULL. */
typedef struct reading {
  tsp_track_events *self;
  const tsp_packet *packet;
  tsp_event_sequence *state;
  tsp_event_track *track; /* NULL if neither the event nor its defaults name one. */
  tsp_record_type type;
  int64_t ts;
  tsp_strid name, category;
  tsp_details details;
  tsp_message fields;
} reading;

static tsp_strid join_categories(const reading *event) {
  tsp_track_events *self = event->self;
  self->text.size = 0;
  tsp_numbers iids = tsp_get_numbers(&event->fields, TSP_EVENT_CATEGORY_IID, TSP_WIRE_VARINT);
  for (uint64_t iid; tsp_next_number(&iids, &iid);) {
    const tsp_interned_entry *entry = tsp_packet_entry(event->packet, TSP_INTERNED_CATEGORY, iid);
    if (entry) tsp_join_category(self, tsp_sequence_text(event->packet->sequence, entry));
  }
  tsp_fields names = tsp_get_all(&event->fields, TSP_EVENT_CATEGORY);
  for (tsp_str name; tsp_next_bytes(&names, TSP_EVENT_CATEGORY, &name);)
    tsp_join_category(self, name);
  tsp_interner *strings = &event->packet->chunk->scribe.strings;
  return self->text.size ? tsp_intern(strings, tsp_buffer_str(&self->text)) : 0;
}

static inline tsp_strid read_category(const reading *event) {
  const tsp_message *fields = &event->fields;
  tsp_interner *strings = &event->packet->chunk->scribe.strings;
  uint64_t present = fields->present & (BIT(CATEGORY) | BIT(CATEGORY_IID));
  if (!present) return 0;
  if (fields->repeated & present) return join_categories(event);
  if (present == BIT(CATEGORY)) return tsp_get_string(strings, fields, TSP_EVENT_CATEGORY);
  const tsp_field *iid = &fields->last[TSP_EVENT_CATEGORY_IID];
  if (present != BIT(CATEGORY_IID) || iid->type == TSP_WIRE_BYTES) return join_categories(event);
  tsp_strid category = tsp_packet_string(event->packet, TSP_INTERNED_CATEGORY, iid->value);
  return category ? category : tsp_intern_printf(strings, "unknown(%" PRIu64 ")", iid->value);
}

static inline tsp_strid read_name(const reading *event) {
  uint64_t iid = tsp_get_uint(&event->fields, TSP_EVENT_NAME_IID);
  if (iid) return tsp_packet_string(event->packet, TSP_INTERNED_EVENT_NAME, iid);
  return tsp_get_string(&event->packet->chunk->scribe.strings, &event->fields, TSP_EVENT_NAME);
}

static int64_t advance(int64_t *value, int64_t delta) {
  if (__builtin_add_overflow(*value, delta, value)) *value = delta < 0 ? -INT64_MAX : INT64_MAX;
  return *value;
}

/* Older writers keep time in the event itself, in microseconds of the monotonic clock. */
static const tsp_stat *read_legacy_time(reading *event) {
  const tsp_message *fields = &event->fields;
  if (tsp_has(fields, TSP_EVENT_TS_DELTA_US)) {
    if (!event->state->has_references)
      return &tsp_stat_track_event_skipped_timestamp_delta_without_valid_state;
    event->ts =
        advance(&event->state->ts, tsp_us_to_ns(tsp_get_int(fields, TSP_EVENT_TS_DELTA_US)));
  } else {
    event->ts = tsp_us_to_ns(tsp_get_int(fields, TSP_EVENT_TS_US));
  }
  if (event->ts < 0) return &tsp_stat_track_event_invalid_timestamp;
  tsp_proto *proto = event->packet->proto;
  tsp_clock *monotonic = tsp_packet_clock(event->packet, TSP_CLOCK_MONOTONIC);
  tsp_clocks_convert(proto->clocks, monotonic, (uint64_t)event->ts, &event->ts);
  proto->latest_ts = TSP_MAX(proto->latest_ts, event->ts);
  return NULL;
}

static const tsp_stat *read_thread_counters(reading *event) {
  const tsp_message *fields = &event->fields;
  tsp_event_sequence *state = event->state;
  if (tsp_has(fields, TSP_EVENT_THREAD_TS_DELTA_US)) {
    if (!state->has_references)
      return &tsp_stat_track_event_skipped_thread_time_delta_without_valid_state;
    int64_t delta = tsp_us_to_ns(tsp_get_int(fields, TSP_EVENT_THREAD_TS_DELTA_US));
    tsp_set_detail(&event->details, TSP_DETAIL_THREAD_TS, advance(&state->thread_ts, delta));
  } else if (tsp_has(fields, TSP_EVENT_THREAD_TS_US)) {
    tsp_set_detail(&event->details, TSP_DETAIL_THREAD_TS,
                   tsp_us_to_ns(tsp_get_int(fields, TSP_EVENT_THREAD_TS_US)));
  }
  if (tsp_has(fields, TSP_EVENT_INSTRUCTIONS_DELTA)) {
    if (!state->has_references)
      return &tsp_stat_track_event_skipped_thread_instruction_delta_without_valid_state;
    int64_t delta = tsp_get_int(fields, TSP_EVENT_INSTRUCTIONS_DELTA);
    tsp_set_detail(&event->details, TSP_DETAIL_INSTRUCTIONS, advance(&state->instructions, delta));
  } else if (tsp_has(fields, TSP_EVENT_INSTRUCTIONS)) {
    tsp_set_detail(&event->details, TSP_DETAIL_INSTRUCTIONS,
                   tsp_get_int(fields, TSP_EVENT_INSTRUCTIONS));
  }
  return NULL;
}

/* A counter's value, scaled and summed as its track says, as a record holds it. */
static uint64_t counter_value(reading *event, const tsp_event_track *track, uint64_t bits,
                              bool real) {
  double value = real ? tsp_wire_double(bits) : (double)(int64_t)bits;
  if (track->identity.multiplier > 0) value *= (double)track->identity.multiplier;
  if (!track->identity.incremental) return tsp_record_real(value);
  tsp_map *sums = &event->state->sums;
  uint64_t sum = tsp_record_real(value + tsp_record_real_value(tsp_map_get(sums, track->index, 0)));
  tsp_map_set(sums, track->index, 0, sum);
  return sum;
}

static const tsp_stat *read_counter(reading *event) {
  bool real = !tsp_has(&event->fields, TSP_EVENT_INTEGER);
  if (!event->track) return &tsp_stat_track_event_counter_missing_track_uuid;
  if (real && !tsp_has(&event->fields, TSP_EVENT_REAL))
    return &tsp_stat_track_event_counter_missing_value;
  if (event->track->identity.role != TSP_ROLE_COUNTER)
    return &tsp_stat_track_event_counter_invalid_track_uuid;
  uint64_t bits = tsp_get_uint(&event->fields, real ? TSP_EVENT_REAL : TSP_EVENT_INTEGER);
  tsp_set_detail(&event->details, TSP_DETAIL_VALUE,
                 (int64_t)counter_value(event, event->track, bits, real));
  return NULL;
}

static const tsp_stat *read_extra_counters(reading *event, bool real) {
  uint32_t value_field = real ? TSP_EVENT_EXTRA_REAL : TSP_EVENT_EXTRA_INTEGER;
  uint32_t track_field = real ? TSP_EVENT_EXTRA_REAL_TRACK : TSP_EVENT_EXTRA_INTEGER_TRACK;
  if (!tsp_has(&event->fields, value_field)) return NULL;
  const tsp_event_tracks *defaults = &event->state->extra_counters[real];
  bool own_tracks = tsp_has(&event->fields, track_field);
  if (!own_tracks && !defaults->count)
    return &tsp_stat_track_event_extra_counter_missing_track_uuids;
  tsp_numbers uuids = tsp_get_numbers(&event->fields, track_field, TSP_WIRE_VARINT);
  tsp_numbers values =
      tsp_get_numbers(&event->fields, value_field, real ? TSP_WIRE_FIXED64 : TSP_WIRE_VARINT);
  size_t index = 0;
  for (uint64_t bits, uuid; tsp_next_number(&values, &bits); index++) {
    const tsp_event_track *track = NULL;
    if (own_tracks ? tsp_next_number(&uuids, &uuid) : index < defaults->count)
      track = own_tracks ? tsp_event_track_of(event->self, uuid) : defaults->items[index];
    if (!track || !track->uuid) return &tsp_stat_track_event_extra_counter_track_uuid_mismatch;
    int64_t count = tsp_detail_of(&event->details, TSP_DETAIL_EXTRA_COUNT);
    if (count == MOST_EXTRA_COUNTERS) return &tsp_stat_track_event_extra_counter_exceeds_max;
    if (track->identity.role != TSP_ROLE_COUNTER)
      return &tsp_stat_track_event_extra_counter_invalid_track;
    tsp_set_detail(&event->details, TSP_DETAIL_EXTRA_COUNT, count + 1);
    tsp_buffer_varint(&event->self->lists, track->index);
    tsp_buffer_varint(&event->self->lists, counter_value(event, track, bits, real));
  }
  return NULL;
}

static void read_flows(reading *event, uint32_t field, uint32_t old_field, tsp_detail size) {
  tsp_numbers ids = tsp_has(&event->fields, field)
                        ? tsp_get_numbers(&event->fields, field, TSP_WIRE_FIXED64)
                        : tsp_get_numbers(&event->fields, old_field, TSP_WIRE_VARINT);
  int64_t count = 0;
  for (uint64_t id; tsp_next_number(&ids, &id); count++) tsp_buffer_varint(&event->self->lists, id);
  if (count) tsp_set_detail(&event->details, size, count);
}

/* Reads what Chrome's older macros add to an event. */
static const tsp_stat *read_legacy(reading *event) {
  enum { NAME_IID = 1, ID_SCOPE = 7 };
  static const struct {
    uint32_t field;
    tsp_detail detail;
  } numbers[] = {
      {2, TSP_DETAIL_PHASE},
      {3, TSP_DETAIL_DURATION_US},
      {4, TSP_DETAIL_THREAD_DURATION_US},
      {6, TSP_DETAIL_UNSCOPED_ID},
      {8, TSP_DETAIL_BIND_ID},
      {10, TSP_DETAIL_LOCAL_ID},
      {11, TSP_DETAIL_GLOBAL_ID},
      {12, TSP_DETAIL_BINDS_ENCLOSING},
      {13, TSP_DETAIL_FLOW_DIRECTION},
      {14, TSP_DETAIL_INSTANT_SCOPE},
      {15, TSP_DETAIL_INSTRUCTION_DELTA},
      {18, TSP_DETAIL_PID},
      {19, TSP_DETAIL_TID},
  };
  tsp_message legacy;
  if (!tsp_get_message(&event->fields, TSP_EVENT_LEGACY, &legacy))
    return &tsp_stat_track_event_tokenizer_errors;
  for (size_t i = 0; i < TSP_COUNT_OF(numbers); i++)
    if (tsp_has(&legacy, numbers[i].field))
      tsp_set_detail(&event->details, numbers[i].detail, tsp_get_int(&legacy, numbers[i].field));

  uint64_t name_iid = tsp_get_uint(&legacy, NAME_IID);
  if (name_iid && !tsp_get_uint(&event->fields, TSP_EVENT_NAME_IID))
    event->name = tsp_packet_string(event->packet, TSP_INTERNED_EVENT_NAME, name_iid);
  tsp_interner *strings = &event->packet->chunk->scribe.strings;
  if (tsp_has(&legacy, ID_SCOPE))
    tsp_set_detail(&event->details, TSP_DETAIL_ID_SCOPE,
                   tsp_intern_printf(strings, "%.*s:%.*s",
                                     TSP_STR_ARGS(tsp_interned_text(strings, event->category)),
                                     TSP_STR_ARGS(tsp_get_bytes(&legacy, ID_SCOPE))));
  if (tsp_detail_of(&event->details, TSP_DETAIL_PHASE) == 'M')
    tsp_read_given_name(event->packet, &event->fields, &event->details);
  return NULL;
}

static const tsp_stat *check_packet_time(const reading *event) {
  if (TSP_UNLIKELY(!event->packet->has_ts)) return &tsp_stat_track_event_missing_timestamp;
  return TSP_UNLIKELY(event->ts < 0) ? &tsp_stat_track_event_invalid_timestamp : NULL;
}

static const tsp_stat *read_details(reading *event) {
  const tsp_message *fields = &event->fields;
  event->self->lists.size = 0;
  bool own_time = tsp_has(fields, TSP_EVENT_TS_DELTA_US) || tsp_get_uint(fields, TSP_EVENT_TS_US);
  const tsp_stat *problem = own_time ? read_legacy_time(event) : check_packet_time(event);
  if (!problem && fields->present & DELTA_FIELDS) problem = read_thread_counters(event);
  if (!problem && event->type == TSP_RECORD_COUNTER) problem = read_counter(event);
  if (!problem) problem = read_extra_counters(event, false);
  if (!problem) problem = read_extra_counters(event, true);
  if (!problem && tsp_has(fields, TSP_EVENT_LEGACY)) problem = read_legacy(event);
  if (problem) return problem;

  if (fields->present & FLOW_FIELDS) {
    read_flows(event, TSP_EVENT_FLOW, TSP_EVENT_OLD_FLOW, TSP_DETAIL_FLOW_COUNT);
    read_flows(event, TSP_EVENT_ENDING_FLOW, TSP_EVENT_OLD_ENDING_FLOW,
               TSP_DETAIL_ENDING_FLOW_COUNT);
  }
  if (tsp_has(fields, TSP_EVENT_LOG)) tsp_read_log(event->packet, fields, &event->details);
  if (fields->present & (ORIGIN_FIELDS | BIT(SOURCE_IID)))
    tsp_add_origin(event->self, event->packet, fields);
  if (fields->present & ~KNOWN_FIELDS)
    tsp_add_typed_fields(event->self, event->packet, KNOWN_FIELDS);
  return NULL;
}

static inline const tsp_stat *read_event(reading *event) {
  const tsp_message *fields = &event->fields;
  if (TSP_UNLIKELY(!event->packet->has_sequence_id))
    return &tsp_stat_track_event_missing_sequence_id;
  if (TSP_UNLIKELY(!tsp_message_scan(&event->fields, event->packet->content)))
    return &tsp_stat_track_event_tokenizer_errors;
  uint64_t type = tsp_get_uint(fields, TSP_EVENT_TYPE);
  event->type = (tsp_record_type)TSP_MIN(type, TSP_RECORD_UNKNOWN);
  event->state = tsp_event_sequence_of(event->self, event->packet->sequence);
  event->track = event->state->default_track;
  event->ts = event->packet->ts;
  event->details.mask = 0;
  if (tsp_has(fields, TSP_EVENT_TRACK)) {
    event->track = tsp_event_track_of(event->self, tsp_get_uint(fields, TSP_EVENT_TRACK));
    if (!event->track->uuid && tsp_has(fields, TSP_EVENT_TYPE))
      tsp_set_detail(&event->details, TSP_DETAIL_ON_DEFAULT_TRACK, true);
  }
  event->category = read_category(event);
  event->name = read_name(event);
  bool plain = !(fields->present & ~PLAIN_FIELDS) && type != TSP_RECORD_COUNTER;
  return plain && !event->details.mask ? check_packet_time(event) : read_details(event);
}

static inline void write_record(const reading *event) {
  enum { HEAD_BYTES = 1 + 4 * TSP_VARINT_MAX };
  tsp_chunk *chunk = event->packet->chunk;
  tsp_buffer *out = tsp_event_start(&chunk->events, event->self->event_kind, event->ts, 0);
  uint8_t *at = tsp_buffer_reserve(out, HEAD_BYTES);
  *at++ = (uint8_t)(event->type | (event->name ? TSP_RECORD_NAMED : 0) |
                    (event->category ? TSP_RECORD_CATEGORIZED : 0) |
                    (event->details.mask ? TSP_RECORD_DETAILED : 0));
  at = tsp_varint_put(at, event->state->writer);
  at = tsp_varint_put(at, event->track ? event->track->index : 0);
  if (event->name) at = tsp_varint_put(at, event->name);
  if (event->category) at = tsp_varint_put(at, event->category);
  tsp_buffer_commit(out, at);
  if (event->details.mask) {
    tsp_details_write(&event->details, out);
    tsp_buffer_append(out, tsp_buffer_str(&event->self->lists));
  }
  if (tsp_arg_count(&chunk->scribe.args)) tsp_arg_pack(&chunk->scribe.args, out);
}

static void keep_late_args(reading *event) {
  tsp_track_events *self = event->self;
  if (!event->details.mask) self->lists.size = 0;
  tsp_set_detail(&event->details, TSP_DETAIL_LATE_BYTES, (int64_t)self->late.size);
  tsp_buffer_append(&self->lists, tsp_buffer_str(&self->late));
  self->late.size = 0;
}

void tsp_read_track_event(void *module, const tsp_packet *packet) {
  reading event; /* Too large to zero for each event. */
  event.self = module;
  event.packet = packet;
  const tsp_stat *problem = read_event(&event);
  if (TSP_UNLIKELY(problem)) {
    tsp_packet_problem(packet, problem);
    return;
  }
  if (tsp_has(&event.fields, TSP_EVENT_ANNOTATION))
    tsp_add_annotations(event.self, packet, &event.fields);
  if (TSP_UNLIKELY(event.self->late.size)) keep_late_args(&event);
  write_record(&event);
}
