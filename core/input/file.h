/* file.h: reads a file or a pipe from start to end, and writes a new file. */
#pragma once

#include "core/base/memory.h"
#include "core/input/stream.h"

/* Writes the content of `path`, or of standard input if that is "-", to `to`, until that is sated.
 * It returns, and never unwinds, if memory runs out. */
tsp_status tsp_file_stream(const char *path, tsp_stream *to, tsp_error *err);

bool tsp_is_regular_file(const char *path);

typedef struct tsp_file_writer {
  tsp_stream stream;
  int descriptor;
} tsp_file_writer;

/* Fails if there is anything at `path`. The scope closes the file, if nothing has by then. */
tsp_status tsp_file_create(tsp_memory *memory, const char *path, tsp_file_writer **out,
                           tsp_error *err);
void tsp_file_close(tsp_file_writer *file);
