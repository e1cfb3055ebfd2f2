/* part.h: some of a trace's streams, which one reader is given at a time.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: any. */
#pragma once

#include <stddef.h>

#include "core/import/ctf/traces.h"

/* Whole files, or else bytes `start` to `end` of one. With no files, it is the metadata alone. */
typedef struct tsp_ctf_part {
  tsp_ctf_trace *trace;
  size_t first_file, file_count;
  uint64_t start, end; /* Both 0 for whole files. */
} tsp_ctf_part;

uint64_t tsp_ctf_part_size(const tsp_ctf_part *part);

/* The whole streams from `first_file` on that first reach `size` bytes, or all that are left. */
tsp_ctf_part tsp_ctf_part_from(tsp_ctf_trace *trace, size_t first_file, uint64_t size);

/* Cuts it in two, between files or packets: in the middle, or with `at_end` before the last packet.
 * False if it is one packet. */
bool tsp_ctf_part_split(const tsp_ctf_part *part, bool at_end, tsp_memory *scratch,
                        tsp_ctf_part halves[2]);

/* Makes a temporary folder that is a trace of just this part. It goes when the scope does. */
tsp_status tsp_ctf_part_stage(const tsp_ctf_part *part, tsp_memory *memory, const char **folder,
                              tsp_error *err);
