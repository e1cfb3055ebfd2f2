/* buffer.h: growing bytes, in a memory scope. Start one as `{.memory = memory}`.
 *
 * Growing moves the bytes, and unwinds when memory runs out (see memory.h). */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "core/base/array.h"
#include "core/base/str.h"
#include "core/base/varint.h"

typedef struct tsp_buffer {
  tsp_memory *memory;
  uint8_t *data;
  size_t size, capacity;
} tsp_buffer;

/* Makes room for `extra` more bytes and returns where they go. The size stays as it is. */
static inline uint8_t *tsp_buffer_reserve(tsp_buffer *buffer, size_t extra) {
  if (TSP_UNLIKELY(extra >= buffer->capacity - buffer->size))
    buffer->data = tsp_array_grow(buffer->memory, buffer->data, &buffer->capacity,
                                  buffer->size + extra + 1, 1);
  return buffer->data + buffer->size;
}

/* Takes in what was written into reserved room, up to `end`. */
static inline void tsp_buffer_commit(tsp_buffer *buffer, const uint8_t *end) {
  buffer->size = (size_t)(end - buffer->data);
}

static inline void tsp_buffer_append(tsp_buffer *buffer, tsp_str bytes) {
  if (bytes.size) memcpy(tsp_buffer_reserve(buffer, bytes.size), bytes.data, bytes.size);
  buffer->size += bytes.size;
}

static inline void tsp_buffer_byte(tsp_buffer *buffer, uint8_t byte) {
  *tsp_buffer_reserve(buffer, 1) = byte;
  buffer->size++;
}

static inline void tsp_buffer_varint(tsp_buffer *buffer, uint64_t value) {
  tsp_buffer_commit(buffer, tsp_varint_put(tsp_buffer_reserve(buffer, TSP_VARINT_MAX), value));
}

static inline tsp_str tsp_buffer_str(const tsp_buffer *buffer) {
  return (tsp_str){buffer->data ? (const char *)buffer->data : "", buffer->size};
}

/* Appends formatted text, and leaves a NUL after it that the size does not count. */
void tsp_buffer_printf(tsp_buffer *buffer, const char *format, ...) TSP_PRINTF(2, 3);
void tsp_buffer_vprintf(tsp_buffer *buffer, const char *format, va_list arguments) TSP_PRINTF(2, 0);

/* Drops the first `count` bytes. */
void tsp_buffer_consume(tsp_buffer *buffer, size_t count);
