/* track_event.c: opens the module, and keeps its tracks and the state of its sequences. */
#include "core/import/proto/track_event/track_event.h"

#include "core/import/proto/track_event/args.h"
#include "core/import/proto/track_event/fields.h"

TSP_DEFINE_STATS(tsp_track_event_stats, TSP_TRACK_EVENT_STATS)

tsp_event_track *tsp_event_track_of(tsp_track_events *self, uint64_t uuid) {
  tsp_event_track *track = tsp_map_get_pointer(&self->tracks_by_uuid, uuid, 0);
  if (TSP_LIKELY(track)) return track;
  track = TSP_NEW(self->memory, tsp_event_track);
  track->uuid = uuid;
  track->index = (uint32_t)self->tracks.count;
  *TSP_PUSH(self->memory, &self->tracks) = track;
  tsp_map_set_pointer(&self->tracks_by_uuid, uuid, 0, track);
  return track;
}

static void read_defaults(tsp_track_events *self, const tsp_sequence *sequence) {
  static const uint32_t extra_fields[] = {TSP_EVENT_EXTRA_INTEGER_TRACK,
                                          TSP_EVENT_EXTRA_REAL_TRACK};
  tsp_event_sequence *state = sequence->track_events;
  tsp_message all, defaults;
  tsp_message_read(&all, tsp_buffer_str(&sequence->defaults));
  tsp_get_message(&all, TSP_PACKET_TRACK_EVENT, &defaults);
  state->default_track = tsp_has(&defaults, TSP_EVENT_TRACK)
                             ? tsp_event_track_of(self, tsp_get_uint(&defaults, TSP_EVENT_TRACK))
                             : NULL;
  for (size_t i = 0; i < TSP_COUNT_OF(extra_fields); i++) {
    state->extra_counters[i].count = 0;
    tsp_numbers uuids = tsp_get_numbers(&defaults, extra_fields[i], TSP_WIRE_VARINT);
    for (uint64_t uuid; tsp_next_number(&uuids, &uuid);)
      *TSP_PUSH(self->memory, &state->extra_counters[i]) = tsp_event_track_of(self, uuid);
  }
}

void tsp_event_sequence_update(tsp_track_events *self, tsp_sequence *sequence) {
  tsp_event_sequence *state = sequence->track_events;
  if (!state || state->epoch != sequence->epoch) {
    /* The thread outlasts the rest of the state. */
    tsp_event_writer writer =
        state ? self->writers.items[state->writer] : (tsp_event_writer){.sequence = sequence};
    if (!state) {
      state = sequence->track_events = TSP_NEW(self->memory, tsp_event_sequence);
      state->sums.memory = self->memory;
    }
    state->writer = (uint32_t)self->writers.count;
    *TSP_PUSH(self->memory, &self->writers) = writer;
    state->epoch = sequence->epoch;
    state->has_references = false;
    tsp_map_clear(&state->sums);
  }
  state->changes = sequence->changes;
  read_defaults(self, sequence);
}

static void start_schema(tsp_track_events *self, const tsp_load_options *options) {
  tsp_scribe *scribe = &self->trackers->draft.scribe;
  tsp_schema_init(&self->schema, self->memory, &scribe->strings);
  tsp_list_references(self, &scribe->strings);
  for (size_t i = 0; i < options->descriptor_set_count; i++)
    if (!tsp_schema_add_set(&self->schema, &scribe->strings, options->descriptor_sets[i]))
      tsp_stats_at_byte(&scribe->stats, &tsp_stat_extra_parsing_descriptors_error, 0);
}

static void *open_track_events(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  tsp_track_events *self = proto->track_events = TSP_NEW(import->memory, tsp_track_events);
  self->memory = self->text.memory = self->lists.memory = import->memory;
  self->tracks_by_uuid.memory = self->described_owners.memory = import->memory;
  self->array_sizes.memory = self->json_flatteners.memory = import->memory;
  self->references.memory = self->translations.memory = import->memory;
  self->late.memory = self->repeated_sizes.memory = import->memory;
  self->trackers = import->trackers;
  start_schema(self, import->options);
  self->event_kind = tsp_sorter_add_handler(import->sorter, tsp_handle_track_event, self);
  self->track_kind = tsp_sorter_add_handler(import->sorter, tsp_handle_track_descriptor, self);
  self->process_kind = tsp_sorter_add_handler(import->sorter, tsp_handle_process_descriptor, self);
  self->thread_kind = tsp_sorter_add_handler(import->sorter, tsp_handle_thread_descriptor, self);
  tsp_event_track_of(self, 0);

  tsp_scribe *scribe = &import->trackers->draft.scribe;
  self->debug = tsp_arg_named(&scribe->args, "debug");
  self->passthrough_utid = tsp_arg_named(&scribe->args, "legacy_event.passthrough_utid");
  self->source_id = tsp_arg_named(&scribe->args, "legacy_trace_source_id");
  self->thread_time = tsp_intern_text(&scribe->strings, "thread_time");
  self->instruction_count = tsp_intern_text(&scribe->strings, "thread_instruction_count");
  return self;
}

static const tsp_packet_claim claims[] = {
    {TSP_PACKET_TRACK_EVENT, .read = tsp_read_track_event},
    {TSP_PACKET_TRACK_DESCRIPTOR, .read = tsp_read_track_descriptor},
    {TSP_PACKET_THREAD_DESCRIPTOR, .read = tsp_read_thread_descriptor},
    {TSP_PACKET_PROCESS_DESCRIPTOR, .read = tsp_read_process_descriptor},
    {TSP_PACKET_EXTENSION_DESCRIPTOR, .read = tsp_read_extension_descriptor, .raw = true},
    {TSP_PACKET_TRANSLATION_TABLE, .read = tsp_read_translation_table, .raw = true},
    {0},
};

const tsp_proto_module tsp_track_event_module = {claims, tsp_track_event_stats, open_track_events};
