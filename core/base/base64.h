/* base64.h: bytes as the text of RFC 4648. Nettle does the work. */
#pragma once

#include <nettle/base64.h>

#include "core/base/buffer.h"

/* Unwinds when memory runs out (see memory.h). */
static inline void tsp_buffer_base64(tsp_buffer *out, tsp_str bytes) {
  size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);
  if (size == 0) return;
  base64_encode_raw((char *)tsp_buffer_reserve(out, size), bytes.size, (const uint8_t *)bytes.data);
  out->size += size;
}
