/* descriptors.c: reads the descriptors of tracks, threads and processes in the ordered step.
 *
 * A track is noted at once, since counter events need it. Its thread or process is made later, at
 * the descriptor's time, from an event: see owners.c. */
#include <inttypes.h>

#include "core/import/proto/track_event/fields.h"
#include "core/import/proto/track_event/track_event.h"

enum { MOST_CHILD_ORDERING = 3 };

static void read_merging(tsp_interner *strings, const tsp_message *descriptor,
                         tsp_track_identity *identity) {
  enum { NEVER = 2, BY_KEY = 3 };
  uint64_t merging = tsp_get_uint(descriptor, TSP_DESCRIPTOR_MERGING);
  if (merging == NEVER) identity->merging = TSP_MERGE_NEVER;
  if (merging != BY_KEY) return;
  identity->merging = TSP_MERGE_BY_KEY;
  identity->merge_key = tsp_get_string(strings, descriptor, TSP_DESCRIPTOR_MERGE_KEY);
  if (!identity->merge_key && tsp_has(descriptor, TSP_DESCRIPTOR_MERGE_NUMBER))
    identity->merge_key = tsp_intern_printf(strings, "sibling_merge_key_int:%" PRIu64,
                                            tsp_get_uint(descriptor, TSP_DESCRIPTOR_MERGE_NUMBER));
}

static void read_counter(tsp_track_events *self, tsp_interner *strings, const tsp_message *counter,
                         tsp_event_track *track) {
  enum { TYPE = 1, CATEGORY, UNIT, MULTIPLIER, INCREMENTAL, UNIT_NAME, Y_AXIS_KEY };
  enum { THREAD_TIME = 1, INSTRUCTIONS = 2 }; /* Each has the unit of the same number. */
  static const char *const units[] = {NULL, "ns", "count", "bytes"};
  tsp_track_identity *identity = &track->identity;
  identity->role = TSP_ROLE_COUNTER;
  identity->multiplier = tsp_get_int(counter, MULTIPLIER);
  identity->incremental = tsp_get_uint(counter, INCREMENTAL) != 0;
  identity->y_axis_key = tsp_get_string(strings, counter, Y_AXIS_KEY);

  self->text.size = 0;
  tsp_fields categories = tsp_get_all(counter, CATEGORY);
  for (tsp_str name; tsp_next_bytes(&categories, CATEGORY, &name);) tsp_join_category(self, name);
  if (self->text.size) identity->category = tsp_intern(strings, tsp_buffer_str(&self->text));

  uint64_t type = tsp_get_uint(counter, TYPE), unit = tsp_get_uint(counter, UNIT);
  if (type == THREAD_TIME || type == INSTRUCTIONS) {
    identity->builtin_type = type == THREAD_TIME ? self->thread_time : self->instruction_count;
    if (!track->name) track->name = identity->builtin_type;
    unit = type;
  }
  track->unit = unit && unit < TSP_COUNT_OF(units) ? tsp_intern_text(strings, units[unit])
                                                   : tsp_get_string(strings, counter, UNIT_NAME);
}

/* Makes the thread the sequence's own, and the start of its legacy deltas. */
static void adopt_thread(tsp_track_events *self, const tsp_packet *packet,
                         const tsp_message *thread, int64_t tid) {
  enum { TS_US = 6, THREAD_TS_US = 7, INSTRUCTIONS = 8 };
  tsp_event_sequence *state = tsp_event_sequence_of(self, packet->sequence);
  self->writers.items[state->writer] =
      (tsp_event_writer){packet->sequence, true, tsp_get_int32(thread, TSP_OWNER_PID), tid};
  state->has_references = true;
  state->ts = tsp_us_to_ns(tsp_get_int(thread, TS_US));
  state->thread_ts = tsp_us_to_ns(tsp_get_int(thread, THREAD_TS_US));
  state->instructions = tsp_get_int(thread, INSTRUCTIONS);
}

/* Reads what kind of track it is. Returns the problem, if it cannot be used. */
static const tsp_stat *read_role(tsp_track_events *self, const tsp_packet *packet,
                                 const tsp_message *descriptor, tsp_event_track *track) {
  tsp_track_identity *identity = &track->identity;
  tsp_message part, chrome;
  if (tsp_has(descriptor, TSP_DESCRIPTOR_THREAD)) {
    tsp_get_message(descriptor, TSP_DESCRIPTOR_THREAD, &part);
    if (!tsp_has(&part, TSP_OWNER_PID) || !tsp_has(&part, TSP_OWNER_TID))
      return &tsp_stat_track_descriptor_thread_missing_pid_tid;
    identity->role = TSP_ROLE_THREAD;
    identity->pid = tsp_get_int32(&part, TSP_OWNER_PID);
    identity->tid = tsp_get_int(&part, TSP_OWNER_TID);
    tsp_get_message(descriptor, TSP_DESCRIPTOR_CHROME_THREAD, &chrome);
    if (tsp_get_uint(&chrome, TSP_CHROME_THREAD_SANDBOXED))
      identity->tid = tsp_sandboxed_tid(identity->pid, identity->tid);
    if (packet->sequence->valid) adopt_thread(self, packet, &part, identity->tid);
  } else if (tsp_has(descriptor, TSP_DESCRIPTOR_PROCESS)) {
    tsp_get_message(descriptor, TSP_DESCRIPTOR_PROCESS, &part);
    if (!tsp_has(&part, TSP_OWNER_PID)) return &tsp_stat_track_descriptor_process_missing_pid;
    identity->role = TSP_ROLE_PROCESS;
    identity->pid = (uint32_t)tsp_get_uint(&part, TSP_OWNER_PID);
  } else if (tsp_has(descriptor, TSP_DESCRIPTOR_COUNTER)) {
    tsp_get_message(descriptor, TSP_DESCRIPTOR_COUNTER, &part);
    read_counter(self, &packet->chunk->scribe.strings, &part, track);
  } else if (tsp_has(descriptor, TSP_DESCRIPTOR_STATE)) {
    identity->role = TSP_ROLE_STATE;
  }
  return NULL;
}

static const tsp_stat *read_track(tsp_track_events *self, const tsp_packet *packet,
                                  tsp_event_track *track) {
  enum { EXPLICIT = 1 };
  tsp_interner *strings = &packet->chunk->scribe.strings;
  tsp_message descriptor;
  if (!tsp_message_read(&descriptor, packet->content))
    return &tsp_stat_track_event_tokenizer_errors;
  if (!tsp_has(&descriptor, TSP_DESCRIPTOR_UUID)) return &tsp_stat_track_descriptor_missing_uuid;
  uint64_t ordering = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_CHILD_ORDERING);
  if (ordering > MOST_CHILD_ORDERING) return &tsp_stat_track_descriptor_invalid_child_ordering;
  *track = (tsp_event_track){
      .uuid = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_UUID),
      .described = true,
      .separate = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_SEPARATE) != 0,
      .has_rank = tsp_has(&descriptor, TSP_DESCRIPTOR_RANK),
      .ranks_processes = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_PROCESS_ORDERING) == EXPLICIT,
      .ranks_threads = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_THREAD_ORDERING) == EXPLICIT,
      .child_ordering = (uint8_t)ordering,
      .rank = tsp_get_int32(&descriptor, TSP_DESCRIPTOR_RANK),
      .name = tsp_get_string(strings, &descriptor, TSP_DESCRIPTOR_NAME),
      .description = tsp_get_string(strings, &descriptor, TSP_DESCRIPTOR_DESCRIPTION),
      .identity.parent_uuid = tsp_get_uint(&descriptor, TSP_DESCRIPTOR_PARENT),
  };
  if (!track->name) track->name = tsp_get_string(strings, &descriptor, TSP_DESCRIPTOR_STATIC_NAME);
  if (!track->name) track->name = tsp_get_string(strings, &descriptor, TSP_DESCRIPTOR_ATRACE_NAME);
  read_merging(strings, &descriptor, &track->identity);
  return read_role(self, packet, &descriptor, track);
}

/* The first descriptor holds. A later one can only name the track. */
static void describe(const tsp_packet *packet, tsp_event_track *track, tsp_event_track *update) {
  if (track->uuid == 0 && update->identity.parent_uuid) {
    tsp_packet_problem(packet, &tsp_stat_track_descriptor_default_track_with_parent);
  } else if (!track->described) {
    update->index = track->index;
    *track = *update;
  } else if (memcmp(&track->identity, &update->identity, sizeof track->identity) != 0) {
    tsp_packet_problem(packet, &tsp_stat_track_descriptor_conflicting_reservation);
  } else if (update->name && (!track->name || track->identity.merging == TSP_MERGE_NEVER)) {
    track->name = update->name;
  }
}

void tsp_read_track_descriptor(void *module, const tsp_packet *packet) {
  tsp_track_events *self = module;
  tsp_event_track update;
  const tsp_stat *problem = read_track(self, packet, &update);
  if (problem) {
    tsp_packet_problem(packet, problem);
    return;
  }
  tsp_event_track *track = tsp_event_track_of(self, update.uuid);
  describe(packet, track, &update);
  tsp_fields outer = tsp_fields_of(packet->whole);
  tsp_field pid;
  if (tsp_find_field(&outer, TSP_PACKET_WRITER_PID, &pid))
    track->writer_pid = (uint32_t)tsp_field_uint(&pid);
  tsp_buffer *payload = tsp_event_start(&packet->chunk->events, self->track_kind, packet->ts, 0);
  tsp_buffer_varint(payload, track->index);
  if (update.identity.role == TSP_ROLE_THREAD || update.identity.role == TSP_ROLE_PROCESS)
    tsp_buffer_append(payload, packet->content);
}

void tsp_read_thread_descriptor(void *module, const tsp_packet *packet) {
  tsp_track_events *self = module;
  tsp_message thread;
  if (!packet->has_sequence_id) {
    tsp_packet_problem(packet, &tsp_stat_thread_descriptor_missing_sequence_id);
  } else if (!packet->sequence->valid) {
    tsp_packet_problem(packet, &tsp_stat_thread_descriptor_skipped_incremental_state_invalid);
  } else if (!tsp_message_read(&thread, packet->content)) {
    tsp_packet_problem(packet, &tsp_stat_track_event_tokenizer_errors);
  } else {
    adopt_thread(self, packet, &thread, tsp_get_int(&thread, TSP_OWNER_TID));
    tsp_packet_to_event(packet, self->thread_kind);
  }
}

void tsp_read_process_descriptor(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((tsp_track_events *)module)->process_kind);
}
