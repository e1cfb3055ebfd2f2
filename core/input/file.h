/* file.h: reads a file or a pipe from start to end. */
#pragma once

#include <stdint.h>

#include "core/input/stream.h"

/* Writes the content of `path`, or of standard input if that is "-", to `to`, which must not
 * unwind. First sets `*size`, to 0 if it is not known. */
tsp_status tsp_file_stream(const char *path, uint64_t *size, tsp_stream *to, tsp_error *err);

bool tsp_is_regular_file(const char *path);
