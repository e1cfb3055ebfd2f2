/* varint.h: base-128 integers, as protobuf and our own packed records write them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/base/macros.h"

enum { TSP_VARINT_MAX = 10 };

static inline uint64_t tsp_zigzag(int64_t value) {
  return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t tsp_unzigzag(uint64_t value) {
  return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline size_t tsp_varint_size(uint64_t value) {
  return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

/* Writes at most TSP_VARINT_MAX bytes and returns their end. */
static inline uint8_t *tsp_varint_put(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

/* Reads a varint that this program wrote, and moves `*at` past it. */
static inline uint64_t tsp_varint_take(const uint8_t **at) {
  const uint8_t *next = *at;
  uint64_t value = *next++;
  if (value >= 0x80) {
    value &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
      uint64_t byte = *next++;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
  }
  *at = next;
  return value;
}

/* Reads a varint from outside. Returns its end, or NULL if it is cut by `end` or too long. */
static inline const uint8_t *tsp_varint_read(const uint8_t *at, const uint8_t *end, uint64_t *out) {
  if (TSP_LIKELY(at < end && *at < 0x80)) {
    *out = *at;
    return at + 1;
  }
  uint64_t value = 0;
  for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
    uint64_t byte = *at++;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      *out = value;
      return at;
    }
  }
  return NULL;
}
