#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void tsp_buffer_printf(tsp_buffer *buffer, const char *format, ...) {
  for (size_t room = 128;;) {
    char *at = (char *)tsp_buffer_reserve(buffer, room);
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(at, room, format, arguments);
    va_end(arguments);
    if (size < 0) tsp_out_of_memory(); /* The text would pass 2 GiB. */
    if ((size_t)size < room) {
      buffer->size += (size_t)size;
      return;
    }
    room = (size_t)size + 1;
  }
}

void tsp_buffer_consume(tsp_buffer *buffer, size_t count) {
  if (count == 0) return;
  buffer->size -= count;
  memmove(buffer->data, buffer->data + count, buffer->size);
}
