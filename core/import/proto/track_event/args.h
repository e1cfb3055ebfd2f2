/* args.h: reads the parts of a track event that become its args, in the ordered step.
 *
 * Args go to the arg writer of the packet's chunk, or are late (see messages.c). One that cannot be
 * read is counted. */
#pragma once

#include "core/import/json/args.h"
#include "core/import/proto/track_event/record.h"
#include "core/import/proto/track_event/track_event.h"

enum { TSP_MOST_ARG_DEPTH = 128 };

/* A place among nested values. */
typedef struct tsp_walk {
  tsp_track_events *self;
  const tsp_packet *packet; /* NULL for late args, when nothing is interned any more. */
  tsp_arg_writer *args;
  unsigned depth;
} tsp_walk;

/* Steps into the value called `name`. False if it is too deep, or its path too long. */
static inline bool tsp_walk_descend(tsp_walk *at, tsp_arg_name name) {
  return ++at->depth <= TSP_MOST_ARG_DEPTH &&
         (!name.key ||
          tsp_interned_text(at->args->strings, name.key).size <= TSP_JSON_LONGEST_PATH);
}

static inline tsp_strid tsp_walk_string(const tsp_walk *at, uint32_t kind, uint64_t iid) {
  return at->packet ? tsp_packet_string(at->packet, kind, iid) : 0;
}

/* Each of these adds a value under `parent`, and returns false if it could not read all of it. */
bool tsp_add_annotation(tsp_walk at, tsp_arg_name parent, tsp_str bytes);
bool tsp_add_message(tsp_walk at, tsp_arg_name parent, tsp_type_id type, tsp_str bytes);
bool tsp_add_location(const tsp_walk *at, tsp_arg_name parent, uint64_t iid);

/* Fills `self->references`. */
void tsp_list_references(tsp_track_events *self, tsp_interner *strings);

/* Adds the event's fields by the schema, but for those with a bit in `read_elsewhere`. */
void tsp_add_typed_fields(tsp_track_events *self, const tsp_packet *packet,
                          uint64_t read_elsewhere);

/* In time order: adds what was left in `self->late` to the draft's arg writer. */
void tsp_add_late_args(tsp_track_events *self, int64_t ts, tsp_str late);

/* Adds the debug annotations, under `debug`. */
void tsp_add_annotations(tsp_track_events *self, const tsp_packet *packet,
                         const tsp_message *event);

/* Adds the interned source location, the task's origin and the correlation id. */
void tsp_add_origin(tsp_track_events *self, const tsp_packet *packet, const tsp_message *event);

/* These two set details, since what becomes of them depends on the event's thread. */
void tsp_read_log(const tsp_packet *packet, const tsp_message *event, tsp_details *details);
void tsp_read_given_name(const tsp_packet *packet, const tsp_message *event, tsp_details *details);
