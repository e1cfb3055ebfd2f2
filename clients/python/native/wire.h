/* wire.h: reads the fields of a protobuf message. Nothing is copied, and any input is safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed bytes. Reading moves `at`. */
typedef struct wire_span {
  const uint8_t *at, *end;
} wire_span;

typedef struct wire_field {
  uint64_t number;
  bool is_varint;
  uint64_t varint;
  wire_span bytes; /* Empty for a varint. */
} wire_field;

static inline size_t wire_size(wire_span span) {
  return (size_t)(span.end - span.at);
}

static inline bool wire_take(wire_span *from, uint64_t size, wire_span *out) {
  if (size > wire_size(*from)) return false;
  *out = (wire_span){from->at, from->at + size};
  from->at = out->end;
  return true;
}

static inline bool wire_take_varint(wire_span *from, uint64_t *out) {
  uint64_t value = 0;
  unsigned shift = 0;
  for (const uint8_t *at = from->at; at < from->end && shift < 64; at++, shift += 7) {
    value |= (uint64_t)(*at & 0x7F) << shift;
    if (*at & 0x80) continue;
    from->at = at + 1;
    *out = value;
    return true;
  }
  return false;
}

static inline bool wire_take_field(wire_span *from, wire_field *out) {
  enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 };
  uint64_t tag = 0;
  if (!wire_take_varint(from, &tag)) return false;
  *out = (wire_field){tag >> 3, (tag & 7) == VARINT, 0, {from->at, from->at}};
  uint64_t size = 0;
  switch (tag & 7) {
    case VARINT: return wire_take_varint(from, &out->varint);
    case FIXED64: return wire_take(from, 8, &out->bytes);
    case SIZED: return wire_take_varint(from, &size) && wire_take(from, size, &out->bytes);
    case FIXED32: return wire_take(from, 4, &out->bytes);
    default: return false;
  }
}
