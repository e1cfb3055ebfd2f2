/* args.h: reads the parts of a track event that become its args, in the ordered step.
 *
 * Args go to the arg writer of the packet's chunk. One that cannot be read is counted. */
#pragma once

#include "core/import/proto/track_event/record.h"
#include "core/import/proto/track_event/track_event.h"

/* Adds the debug annotations, under `debug`. */
void tsp_add_annotations(tsp_track_events *self, const tsp_packet *packet,
                         const tsp_message *event);

/* Adds the source location, the task's origin and the correlation id. */
void tsp_add_typed_args(tsp_track_events *self, const tsp_packet *packet, const tsp_message *event);

/* These two set details, since what becomes of them depends on the event's thread. */
void tsp_read_log(const tsp_packet *packet, const tsp_message *event, tsp_details *details);
void tsp_read_given_name(const tsp_packet *packet, const tsp_message *event, tsp_details *details);
