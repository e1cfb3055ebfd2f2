/* wire.c: the one part of the field reader that is not inline. */
#include "core/import/proto/wire.h"

bool tsp_message_read(tsp_message *message, tsp_str bytes) {
  return tsp_message_scan(message, bytes);
}
