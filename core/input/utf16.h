/* utf16.h: a stream that turns UTF-16, which a redirect in Windows PowerShell writes, into UTF-8.
 *
 * Half of a surrogate pair becomes U+FFFD. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/base/memory.h"
#include "core/input/stream.h"

/* Tells by the byte-order mark, which the stream's input must start with. */
bool tsp_is_utf16(tsp_str head);

/* The scope owns it. */
tsp_stream *tsp_utf16_stream_new(tsp_memory *memory, tsp_stream *to);
