/* events.c: a bundle's events that are a message each. One waits to be handled as
 *
 *   varint cpu | varint tid | varint name | packed args
 *
 * except that one with a list has the args of its row, and then those for the modules,
 *
 *   varint cpu | varint tid | varint name | varint size | packed args | packed args with the list
 *
 * and that a generic event, whose descriptor may come later in the trace, waits as
 *
 *   varint cpu | varint tid | varint number | message */
#include "core/import/proto/ftrace/ftrace.h"
#include "core/kernel/conventions.h"

enum { PRINT = 3, SCHED_SWITCH = 4, GENERIC = 327 };

typedef struct wire_event {
  uint64_t time;
  uint32_t tid, number;
  tsp_str message;
} wire_event;

/* False if the event is damaged or has no time. */
static TSP_ALWAYS_INLINE bool read_event(tsp_str bytes, wire_event *event) {
  enum { TIME = 1, TID = 2 };
  bool has_time = false;
  *event = (wire_event){.message = TSP_STR("")};
  tsp_fields fields = tsp_fields_of(bytes);
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    if (field.type == TSP_WIRE_BYTES) {
      event->number = field.number;
      event->message = tsp_field_bytes(&field);
    } else if (field.number == TIME) {
      event->time = field.value;
      has_time = true;
    } else if (field.number == TID) {
      event->tid = (uint32_t)field.value;
    }
  }
  return has_time && tsp_fields_whole(&fields);
}

/* NULL for an event that is not in the catalog. */
static inline const tsp_ftrace_layout *layout_of(tsp_ftrace_decoder *decoder, uint32_t number) {
  if (number >= TSP_FTRACE_NUMBERS) return NULL;
  tsp_ftrace_layout **layout = &decoder->layouts[number];
  if (TSP_UNLIKELY(!*layout)) {
    *layout = TSP_NEW(decoder->memory, tsp_ftrace_layout);
    tsp_ftrace_layout_find(*layout, number, &decoder->chunk->scribe.strings);
  }
  return (*layout)->name ? *layout : NULL;
}

void tsp_ftrace_find_symbols(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle,
                             tsp_sequence *sequence) {
  enum { INTERNED_KERNEL_SYMBOL = 26 };
  tsp_fields events = tsp_fields_of(bundle->bytes);
  for (tsp_str bytes; tsp_next_bytes(&events, TSP_FTRACE_BUNDLE_EVENT, &bytes);) {
    wire_event event;
    const tsp_ftrace_layout *layout =
        read_event(bytes, &event) ? layout_of(decoder, event.number) : NULL;
    if (!layout || !layout->has_symbols) continue;
    tsp_fields fields = tsp_fields_of(event.message);
    for (tsp_field field; tsp_next_field(&fields, &field);) {
      if (tsp_ftrace_type_of(layout, field.number) != TSP_FTRACE_SYMBOL) continue;
      uint64_t iid = tsp_field_uint(&field);
      tsp_map_set(&decoder->symbols, iid, bundle->symbols.scope,
                  tsp_sequence_string(sequence, INTERNED_KERNEL_SYMBOL, iid,
                                      &decoder->chunk->scribe.strings));
    }
  }
}

/* A switch shows all of its fields, even those that were left out. Returns the tid that it stops.
 */
static uint32_t add_switch_args(const tsp_ftrace_layout *layout, tsp_str message,
                                tsp_scribe *scribe) {
  enum { PREV_PID = 2 };
  tsp_message fields;
  tsp_message_scan(&fields, message);
  for (uint32_t i = 1; layout->fields[i].name; i++) {
    tsp_arg_name name = {layout->fields[i].name, layout->fields[i].name};
    if (layout->fields[i].type == TSP_FTRACE_TEXT)
      tsp_arg_add(&scribe->args, name, TSP_ARG_STRING,
                  tsp_get_string(&scribe->strings, &fields, i));
    else
      tsp_arg_add(&scribe->args, name, TSP_ARG_INT, tsp_get_int(&fields, i));
  }
  return (uint32_t)tsp_get_uint(&fields, PREV_PID);
}

static TSP_ALWAYS_INLINE tsp_buffer *start_event(tsp_ftrace_decoder *decoder,
                                                 const tsp_ftrace_bundle *bundle,
                                                 tsp_event_kind kind, const wire_event *event,
                                                 uint32_t name) {
  tsp_buffer *payload =
      tsp_ftrace_start_event(decoder, bundle, TSP_FTRACE_EVENTS, kind, event->time);
  tsp_buffer_varint(payload, event->tid);
  tsp_buffer_varint(payload, name);
  return payload;
}

/* Returns the problem to count, or NULL. */
static const tsp_stat *decode_event(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle,
                                    wire_event event) {
  const tsp_ftrace *ftrace = decoder->ftrace;
  tsp_scribe *scribe = &decoder->chunk->scribe;
  if (!event.number) return &tsp_stat_ftrace_missing_event_id;
  if (event.number == GENERIC || tsp_ftrace_is_described(event.number)) {
    tsp_buffer_append(start_event(decoder, bundle, ftrace->generic_kind, &event, event.number),
                      event.message);
    return NULL;
  }
  const tsp_ftrace_layout *layout = layout_of(decoder, event.number);
  if (!layout) return &tsp_stat_ftrace_unknown_events;
  if (!layout->is_handled && !ftrace->keeps_rows) return NULL;

  bool all_known = true;
  tsp_event_kind kind = ftrace->event_kind;
  if (event.number == SCHED_SWITCH) {
    kind = ftrace->switch_event_kind;
    event.tid = add_switch_args(layout, event.message, scribe);
  } else {
    if (layout->has_list) kind = ftrace->list_event_kind;
    all_known = tsp_ftrace_add_args(layout, event.message, bundle->symbols, &scribe->args);
  }
  tsp_buffer *payload = start_event(decoder, bundle, kind, &event, layout->name);
  if (TSP_LIKELY(!layout->has_list)) {
    tsp_arg_pack(&scribe->args, payload);
  } else {
    tsp_str row_args = tsp_arg_take(&scribe->args);
    tsp_buffer_varint(payload, row_args.size);
    tsp_buffer_append(payload, row_args);
    tsp_arg_add_packed(&scribe->args, row_args);
    tsp_ftrace_add_list(layout, event.message, &scribe->args);
    tsp_arg_pack(&scribe->args, payload);
  }
  return all_known ? NULL : &tsp_stat_ftrace_unknown_fields;
}

/* Markers are what brings many different texts. */
static void expect_markers(const tsp_interner *strings, const wire_event *events, size_t count) {
  enum { TEXT = 2 };
  tsp_str texts[TSP_MOST_EXPECTED];
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    tsp_fields fields = tsp_fields_of(events[i].message);
    if (events[i].number == PRINT && tsp_next_bytes(&fields, TEXT, &texts[found])) found++;
  }
  tsp_interner_expect(strings, texts, found);
}

void tsp_ftrace_decode_events(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle) {
  tsp_scribe *scribe = &decoder->chunk->scribe;
  tsp_fields fields = tsp_fields_of(bundle->bytes);
  wire_event events[TSP_MOST_EXPECTED];
  for (size_t count = TSP_MOST_EXPECTED; count == TSP_MOST_EXPECTED;) {
    count = 0;
    for (tsp_field field; count < TSP_MOST_EXPECTED && tsp_next_field(&fields, &field);) {
      if (field.number != TSP_FTRACE_BUNDLE_EVENT) continue;
      if (TSP_LIKELY(read_event(tsp_field_bytes(&field), &events[count])))
        count++;
      else
        tsp_stats_at_byte(&scribe->stats, &tsp_stat_ftrace_bundle_tokenizer_errors, bundle->offset);
    }
    if (tsp_interner_is_large(&scribe->strings)) expect_markers(&scribe->strings, events, count);
    for (size_t i = 0; i < count; i++) {
      const tsp_stat *problem = decode_event(decoder, bundle, events[i]);
      if (TSP_UNLIKELY(problem)) tsp_stats_at_byte(&scribe->stats, problem, bundle->offset);
    }
  }
}

static inline void unpack(tsp_kernel_event *event, int64_t ts, const uint8_t *payload,
                          size_t size) {
  const uint8_t *at = payload;
  event->ts = ts;
  event->cpu = (uint32_t)tsp_varint_take(&at);
  event->tid = (int64_t)tsp_varint_take(&at);
  event->name = (tsp_strid)tsp_varint_take(&at);
  event->args = (tsp_str){(const char *)at, size - (size_t)(at - payload)};
}

static void on_event(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_ftrace *ftrace = context;
  if (!tsp_ftrace_is_kept(ftrace, ts)) return;
  tsp_kernel_event event;
  unpack(&event, ts, payload, size);
  if (ftrace->keeps_rows) tsp_kernel_record(ftrace->kernel, &event);
  if (ts >= ftrace->valid_ts) tsp_kernel_dispatch(ftrace->kernel, &event);
}

static void on_list_event(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_ftrace *ftrace = context;
  if (!tsp_ftrace_is_kept(ftrace, ts)) return;
  tsp_kernel_event event;
  unpack(&event, ts, payload, size);
  const uint8_t *at = (const uint8_t *)event.args.data;
  size_t row_size = tsp_varint_take(&at);
  tsp_str both = {(const char *)at, (size_t)(payload + size - at)};
  event.args = (tsp_str){both.data, row_size};
  if (ftrace->keeps_rows) tsp_kernel_record(ftrace->kernel, &event);
  event.args = tsp_str_skip(both, row_size);
  if (ts >= ftrace->valid_ts) tsp_kernel_dispatch(ftrace->kernel, &event);
}

/* As in Perfetto, a switch gets its row last, and only once all CPUs are valid. */
static void on_switch(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_ftrace *ftrace = context;
  if (!tsp_ftrace_is_kept(ftrace, ts) || ts < ftrace->valid_ts) return;
  tsp_kernel_event event;
  unpack(&event, ts, payload, size);
  tsp_kernel_dispatch(ftrace->kernel, &event);
  if (ftrace->keeps_rows) tsp_kernel_record(ftrace->kernel, &event);
}

/* The older kind of generic event, which spells out its name and those of its fields. */
static tsp_strid add_named_args(tsp_str message, tsp_scribe *scribe) {
  enum { NAME = 1, FIELD = 2, TEXT = 3, SIGNED = 4, UNSIGNED = 5 };
  tsp_message part;
  tsp_fields fields = tsp_fields_of(message);
  for (tsp_str bytes; tsp_next_bytes(&fields, FIELD, &bytes);) {
    tsp_message_read(&part, bytes);
    tsp_arg_name name = tsp_arg_member(&scribe->args, TSP_ARG_ROOT, tsp_get_bytes(&part, NAME));
    uint32_t number = tsp_has(&part, SIGNED) ? SIGNED : UNSIGNED;
    if (tsp_has(&part, number))
      tsp_arg_add(&scribe->args, name, TSP_ARG_INT, tsp_get_int(&part, number));
    else if (tsp_has(&part, TEXT))
      tsp_arg_add_text(&scribe->args, name, tsp_get_bytes(&part, TEXT));
  }
  tsp_message_read(&part, message);
  return tsp_intern(&scribe->strings, tsp_get_bytes(&part, NAME));
}

static void on_generic(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_ftrace *ftrace = context;
  if (!tsp_ftrace_is_kept(ftrace, ts)) return;
  tsp_scribe *scribe = &ftrace->trackers->draft.scribe;
  tsp_kernel_event event;
  unpack(&event, ts, payload, size);
  uint32_t number = event.name;
  if (number == GENERIC) {
    event.name = add_named_args(event.args, scribe);
  } else {
    const tsp_ftrace_layout *layout = tsp_map_get_pointer(&ftrace->described, number, 0);
    if (!layout || !tsp_ftrace_add_args(layout, event.args, (tsp_ftrace_symbols){0}, &scribe->args))
      tsp_stats_at_time(&scribe->stats, &tsp_stat_ftrace_generic_descriptor_errors, ts);
    if (!layout) return;
    event.name = layout->name;
  }
  event.args = tsp_arg_take(&scribe->args);
  if (number == GENERIC || ftrace->keeps_rows) tsp_kernel_record(ftrace->kernel, &event);
  if (number != GENERIC && ts >= ftrace->valid_ts) tsp_apply_conventions(ftrace->trackers, &event);
}

void tsp_ftrace_open_events(tsp_ftrace *ftrace) {
  tsp_sorter *sorter = ftrace->proto->import->sorter;
  ftrace->event_kind = tsp_sorter_add_handler(sorter, on_event, ftrace);
  ftrace->switch_event_kind = tsp_sorter_add_handler(sorter, on_switch, ftrace);
  ftrace->list_event_kind = tsp_sorter_add_handler(sorter, on_list_event, ftrace);
  ftrace->generic_kind = tsp_sorter_add_handler(sorter, on_generic, ftrace);
}
