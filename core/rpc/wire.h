/* wire.h: what the writers of replies share: protobuf's length-delimited fields, and buffers that
 * grow without unwinding, since a sink runs below SQLite's frames. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "core/base/buffer.h"

enum { TSP_WIRE_DELIMITED = 2 };

static inline tsp_str tsp_wire_bytes(ProtobufCBinaryData field) {
  return (tsp_str){field.len ? (const char *)field.data : "", field.len};
}

/* Of a whole field: the tag, the length and `size` bytes. */
static inline size_t tsp_field_size(uint32_t number, size_t size) {
  return tsp_varint_size(number << 3) + tsp_varint_size(size) + size;
}

/* Writes the tag and the length, and returns where the `size` bytes go. */
static inline uint8_t *tsp_field_open(uint8_t *at, uint32_t number, size_t size) {
  return tsp_varint_put(tsp_varint_put(at, number << 3 | TSP_WIRE_DELIMITED), size);
}

tsp_status tsp_wire_grow(tsp_buffer *buffer, size_t extra, tsp_error *err);

/* After this succeeds, adding `extra` bytes to the buffer cannot unwind. */
static inline tsp_status tsp_wire_reserve(tsp_buffer *buffer, size_t extra, tsp_error *err) {
  if (TSP_LIKELY(extra < buffer->capacity - buffer->size)) return TSP_OK;
  return tsp_wire_grow(buffer, extra, err);
}

/* Empties a buffer, and releases its memory if one large message has swollen it. */
void tsp_wire_clear(tsp_buffer *buffer);
