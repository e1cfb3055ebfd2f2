/* frames.h: finds the packets in a trace's bytes, which are a run of frames:
 *
 *   0x0a | varint size | packet
 *
 * After damage, reading resumes at the next frame that holds a plausible packet. */
#pragma once

#include "core/import/proto/wire.h"

enum {
  TSP_FRAME_TAG = 0x0a,
  TSP_PACKET_MAX_BYTES = 1 << 28, /* Perfetto's writers can encode no more. */
};

/* Reads the frame at the start of `fields`. False, without moving, if there is no whole one. */
static inline bool tsp_next_frame(tsp_fields *fields, tsp_str *packet) {
  if (fields->at == fields->end || *fields->at != TSP_FRAME_TAG) return false;
  uint64_t size = 0;
  const uint8_t *start = tsp_varint_read(fields->at + 1, fields->end, &size);
  if (!start || size > TSP_PACKET_MAX_BYTES || size > (uint64_t)(fields->end - start)) return false;
  *packet = (tsp_str){(const char *)start, size};
  fields->at = start + size;
  return true;
}

/* Whether `fields` starts with a frame that its end cuts short. */
bool tsp_frame_is_cut(tsp_fields fields);

/* Moves from a damaged frame to the next plausible one, or else to the end. */
void tsp_frames_resync(tsp_fields *fields);

/* How many leading bytes can be decoded by themselves, or 0. They end between two frames. */
size_t tsp_frames_cut(tsp_str bytes);

/* Whether the first bytes of a file are those of a trace. */
bool tsp_frames_detect(tsp_str head);
