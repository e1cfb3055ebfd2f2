/* reread.h: reads any part of the input again, if it is a regular file.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: any may read. */
#pragma once

#include "core/import/format.h"

typedef struct tsp_perf_file tsp_perf_file;

/* NULL if the input cannot be read again. The load's scope closes it. */
tsp_perf_file *tsp_perf_file_open(const tsp_import *import);

/* Puts the bytes in `out`, in place of what it held. They are fewer if the file ends or fails. */
tsp_str tsp_perf_reread(const tsp_perf_file *file, uint64_t offset, unsigned size, tsp_buffer *out);
