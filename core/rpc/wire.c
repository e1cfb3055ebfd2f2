#include "core/rpc/wire.h"

enum { KEPT_CAPACITY = 4 << 20 };

typedef struct growth {
  tsp_buffer *buffer;
  size_t extra;
} growth;

static tsp_status grow(void *context, tsp_error *err) {
  (void)err;
  growth *wanted = context;
  tsp_buffer_reserve(wanted->buffer, wanted->extra);
  return TSP_OK;
}

tsp_status tsp_wire_grow(tsp_buffer *buffer, size_t extra, tsp_error *err) {
  return tsp_guard(grow, &(growth){buffer, extra}, err);
}

void tsp_wire_clear(tsp_buffer *buffer) {
  buffer->size = 0;
  if (buffer->capacity <= KEPT_CAPACITY) return;
  tsp_release(buffer->memory, buffer->data);
  *buffer = (tsp_buffer){.memory = buffer->memory};
}
