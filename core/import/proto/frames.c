/* frames.c: cutting a trace between packets, and finding the packets again after damage. */
#include "core/import/proto/frames.h"

#include "core/import/proto/fields.h"

/* Limits that keep the search after damage linear, in time and in the bytes that it looks ahead. */
enum { PLAUSIBLE_MAX_FIELDS = 32, PLAUSIBLE_MAX_BYTES = 1 << 20, MOST_HELD_DAMAGE = 1 << 24 };

/* A field that real packets have, and the messages inside them seldom do. */
static bool marks_packet(const tsp_field *field) {
  switch (field->number) {
    case TSP_PACKET_TIMESTAMP:
    case TSP_PACKET_SEQUENCE_ID: return field->type == TSP_WIRE_VARINT;
    case TSP_PACKET_TRACK_DESCRIPTOR:
    case TSP_PACKET_DEFLATED:
    case TSP_PACKET_ZSTD: return field->type == TSP_WIRE_BYTES;
    default: return false;
  }
}

typedef enum verdict { DAMAGED, WHOLE, PLAUSIBLE } verdict;

static verdict judge(tsp_str packet) {
  tsp_fields fields = tsp_fields_of(packet);
  bool marked = false;
  tsp_field field;
  for (int count = 0; count < PLAUSIBLE_MAX_FIELDS && tsp_next_field(&fields, &field); count++)
    marked |= marks_packet(&field);
  if (!tsp_fields_whole(&fields)) return DAMAGED;
  return marked ? PLAUSIBLE : WHOLE;
}

/* The first plausible frame that starts before `limit`, or `limit`. */
static const uint8_t *search(tsp_fields fields, const uint8_t *limit) {
  for (const uint8_t *at = fields.at; (at = memchr(at, TSP_FRAME_TAG, limit - at)); at++) {
    tsp_fields candidate = {at, at + TSP_MIN(fields.end - at, PLAUSIBLE_MAX_BYTES)};
    tsp_str packet;
    if (tsp_next_frame(&candidate, &packet) && judge(packet) == PLAUSIBLE) return at;
  }
  return limit;
}

void tsp_frames_resync(tsp_fields *fields) {
  fields->at = search((tsp_fields){fields->at + 1, fields->end}, fields->end);
}

bool tsp_frame_is_cut(tsp_fields fields) {
  if (fields.at == fields.end || *fields.at != TSP_FRAME_TAG) return false;
  uint64_t size = 0;
  const uint8_t *start = tsp_varint_read(fields.at + 1, fields.end, &size);
  if (!start) return fields.end - fields.at <= TSP_VARINT_MAX;
  return size <= TSP_PACKET_MAX_BYTES && size > (uint64_t)(fields.end - start);
}

/* Moves past damage. False, having moved only if the damage is very long, if that needs more bytes:
 * a frame is a candidate only once the most that a plausible one could take is in view. */
static bool pass_damage(tsp_fields *fields) {
  if (tsp_frame_is_cut(*fields) || fields->end - fields->at <= PLAUSIBLE_MAX_BYTES) return false;
  const uint8_t *limit = fields->end - PLAUSIBLE_MAX_BYTES;
  const uint8_t *found = search((tsp_fields){fields->at + 1, fields->end}, limit);
  if (found != limit || limit - fields->at > MOST_HELD_DAMAGE) fields->at = found;
  return found != limit;
}

size_t tsp_frames_cut(tsp_str bytes) {
  tsp_fields fields = tsp_fields_of(bytes);
  for (;;) {
    tsp_fields next = fields;
    tsp_str packet;
    bool framed = tsp_next_frame(&next, &packet);
    if (next.at == next.end) break;
    /* A size is trusted if another frame follows, which spares reading the packets twice. */
    if (TSP_LIKELY(framed && (*next.at == TSP_FRAME_TAG || judge(packet) != DAMAGED)))
      fields = next;
    else if (!pass_damage(&fields))
      break;
  }
  return (size_t)((const char *)fields.at - bytes.data);
}

static bool is_text(tsp_str bytes) {
  for (size_t i = 0; i < bytes.size; i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') return false;
  }
  return true;
}

/* The tag is also a line feed, so text that starts with a blank line must be told apart. */
bool tsp_frames_detect(tsp_str head) {
  tsp_fields fields = tsp_fields_of(head);
  if (head.size == 0 || is_text(head)) return false;
  if (*fields.at != TSP_FRAME_TAG) return false;
  tsp_str packet;
  if (!tsp_next_frame(&fields, &packet)) return tsp_frame_is_cut(fields);
  if (judge(packet) != DAMAGED) return true;
  return search(tsp_fields_of(head), fields.end) != fields.end;
}
