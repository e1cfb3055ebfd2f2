/* origins.c: the fields of a track event that point into source code, and log messages. */
#include <inttypes.h>

#include "core/import/proto/track_event/args.h"
#include "core/import/proto/track_event/fields.h"

enum { LOCATION_FILE = 2, LOCATION_FUNCTION = 3, LOCATION_LINE = 4 };

static bool find_location(const tsp_packet *packet, uint64_t iid, tsp_message *out) {
  const tsp_interned_entry *entry = tsp_packet_entry(packet, TSP_INTERNED_SOURCE_LOCATION, iid);
  if (entry && tsp_message_read(out, tsp_sequence_message(packet->sequence, entry))) return true;
  tsp_packet_problem(packet, &tsp_stat_track_event_parser_errors);
  return false;
}

/* Paths have forward slashes, whatever system recorded them. */
static void add_function(const tsp_walk *at, tsp_arg_name parent, const tsp_message *location) {
  tsp_buffer *path = &at->self->text;
  path->size = 0;
  tsp_buffer_append(path, tsp_get_bytes(location, LOCATION_FILE));
  for (size_t i = 0; i < path->size; i++)
    if (path->data[i] == '\\') path->data[i] = '/';

  tsp_arg_writer *args = at->args;
  tsp_arg_add_text(args, tsp_arg_member(args, parent, TSP_STR("file_name")), tsp_buffer_str(path));
  tsp_arg_add(args, tsp_arg_member(args, parent, TSP_STR("function_name")), TSP_ARG_STRING,
              tsp_get_string(args->strings, location, LOCATION_FUNCTION));
}

static void add_line(const tsp_walk *at, tsp_arg_name parent, const tsp_message *location,
                     tsp_arg_type type) {
  tsp_arg_add(at->args, tsp_arg_member(at->args, parent, TSP_STR("line_number")), type,
              (uint32_t)tsp_get_uint(location, LOCATION_LINE));
}

bool tsp_add_location(const tsp_walk *at, tsp_arg_name parent, uint64_t iid) {
  tsp_message location;
  if (!at->packet || !find_location(at->packet, iid, &location)) return false;
  add_function(at, parent, &location);
  if (tsp_has(&location, LOCATION_LINE)) add_line(at, parent, &location, TSP_ARG_INT);
  return true;
}

/* The event's own locations always have a line, which is unsigned. */
static void add_own_location(const tsp_walk *at, const char *key, uint64_t iid) {
  tsp_message location;
  if (!find_location(at->packet, iid, &location)) return;
  tsp_arg_name parent = tsp_arg_named(at->args, key);
  add_function(at, parent, &location);
  add_line(at, parent, &location, TSP_ARG_UINT);
}

static tsp_strid correlation_id(const tsp_packet *packet, const tsp_message *event) {
  tsp_interner *strings = &packet->chunk->scribe.strings;
  if (tsp_has(event, TSP_EVENT_CORRELATION_NUMBER))
    return tsp_intern_printf(strings, "tp:#%" PRIu64,
                             tsp_get_uint(event, TSP_EVENT_CORRELATION_NUMBER));
  if (tsp_has(event, TSP_EVENT_CORRELATION_IID))
    return tsp_packet_string(packet, TSP_INTERNED_CORRELATION_ID,
                             tsp_get_uint(event, TSP_EVENT_CORRELATION_IID));
  return tsp_get_string(strings, event, TSP_EVENT_CORRELATION_TEXT);
}

void tsp_add_origin(tsp_track_events *self, const tsp_packet *packet, const tsp_message *event) {
  enum { TASK_POSTED_FROM = 1 };
  tsp_arg_writer *args = &packet->chunk->scribe.args;
  tsp_walk top = {self, packet, args, 0};
  if (tsp_has(event, TSP_EVENT_SOURCE_IID))
    add_own_location(&top, "source", tsp_get_uint(event, TSP_EVENT_SOURCE_IID));
  if (tsp_has(event, TSP_EVENT_TASK)) {
    tsp_message task;
    tsp_get_message(event, TSP_EVENT_TASK, &task);
    add_own_location(&top, "task.posted_from", tsp_get_uint(&task, TASK_POSTED_FROM));
  }
  tsp_strid correlation = correlation_id(packet, event);
  if (correlation)
    tsp_arg_add(args, tsp_arg_named(args, "correlation_id"), TSP_ARG_STRING, correlation);
}

void tsp_read_log(const tsp_packet *packet, const tsp_message *event, tsp_details *details) {
  enum { LOCATION = 1, BODY = 2, PRIORITY = 3 };
  enum { HIGHEST_PRIORITY = 7 };
  tsp_interner *strings = &packet->chunk->scribe.strings;
  tsp_message log, location;
  tsp_get_message(event, TSP_EVENT_LOG, &log);
  tsp_strid body = tsp_packet_string(packet, TSP_INTERNED_LOG_BODY, tsp_get_uint(&log, BODY));
  if (!body) {
    tsp_packet_problem(packet, &tsp_stat_track_event_parser_errors);
    return;
  }
  tsp_set_detail(details, TSP_DETAIL_LOG_BODY, body);
  uint64_t priority = tsp_get_uint(&log, PRIORITY);
  if (tsp_has(&log, PRIORITY))
    tsp_set_detail(details, TSP_DETAIL_LOG_PRIORITY,
                   priority <= HIGHEST_PRIORITY ? (int64_t)priority : 0);
  if (!tsp_has(&log, LOCATION) || !find_location(packet, tsp_get_uint(&log, LOCATION), &location))
    return;
  tsp_set_detail(details, TSP_DETAIL_LOG_FILE, tsp_get_string(strings, &location, LOCATION_FILE));
  tsp_set_detail(details, TSP_DETAIL_LOG_FUNCTION,
                 tsp_get_string(strings, &location, LOCATION_FUNCTION));
  tsp_set_detail(details, TSP_DETAIL_LOG_LINE, (uint32_t)tsp_get_uint(&location, LOCATION_LINE));
}
