/* inflater.h: a stream that undoes gzip, zlib or zstd compression.
 *
 * Members or frames may follow one another. Damage ends the output but is not a failure, so that
 * what came before it is kept. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"
#include "core/input/stream.h"

typedef enum tsp_compression { TSP_UNCOMPRESSED, TSP_GZIP, TSP_ZLIB, TSP_ZSTD } tsp_compression;

/* Tells by the first four bytes. */
tsp_compression tsp_compression_of(tsp_str head);

/* `atrace -z` prints a few words and "TRACE:" before its compressed bytes. Returns those bytes, or
 * all of any other head. */
tsp_str tsp_skip_atrace_preamble(tsp_str head);

typedef struct tsp_inflater tsp_inflater;

/* The scope owns it. */
tsp_inflater *tsp_inflater_new(tsp_memory *memory, tsp_compression compression, tsp_stream *to);
tsp_stream *tsp_inflater_stream(tsp_inflater *inflater);

/* Once the input has ended: NULL if it was whole, or else what was wrong, with the number of bytes
 * that came out before that. */
const char *tsp_inflater_fault(const tsp_inflater *inflater, uint64_t *offset);
