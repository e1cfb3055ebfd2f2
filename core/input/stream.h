/* stream.h: where bytes go next. Embed it in a struct of your own.
 *
 * Calls may unwind when memory runs out (see memory.h). */
#pragma once

#include "core/base/status.h"
#include "core/base/str.h"

typedef struct tsp_stream tsp_stream;
struct tsp_stream {
  /* The bytes are borrowed, and may be cut anywhere. */
  tsp_status (*write)(tsp_stream *stream, tsp_str bytes, tsp_error *err);
  bool is_sated; /* It would ignore any more. */
};
