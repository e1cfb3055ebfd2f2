#include "core/base/buffer.h"

#include <stdio.h>

void tsp_buffer_vprintf(tsp_buffer *buffer, const char *format, va_list arguments) {
  for (size_t room = 128;;) {
    char *at = (char *)tsp_buffer_reserve(buffer, room);
    va_list copy;
    va_copy(copy, arguments);
    int size = vsnprintf(at, room, format, copy);
    va_end(copy);
    if (size < 0) tsp_out_of_memory(); /* The text would pass 2 GiB. */
    if ((size_t)size < room) {
      buffer->size += (size_t)size;
      return;
    }
    room = (size_t)size + 1;
  }
}

void tsp_buffer_printf(tsp_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

void tsp_buffer_consume(tsp_buffer *buffer, size_t count) {
  if (count == 0) return;
  buffer->size -= count;
  memmove(buffer->data, buffer->data + count, buffer->size);
}
