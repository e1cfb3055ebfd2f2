/* embedded.h: the symbols that simpleperf writes into a recording, in each form that it has used.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/track/draft.h"

typedef struct tsp_perf_symbols tsp_perf_symbols; /* Those of one file. */

typedef struct tsp_perf_embedded {
  tsp_draft *draft;
  tsp_pool names;
  tsp_map by_path, by_id;
  tsp_perf_symbols *kernel;
} tsp_perf_embedded;

void tsp_perf_embedded_init(tsp_perf_embedded *embedded, tsp_draft *draft);

/* Each is false if its bytes are damaged. A file's entry in the older feature, and in the newer: */
bool tsp_perf_embed_file(tsp_perf_embedded *embedded, tsp_str entry);
bool tsp_perf_embed_message(tsp_perf_embedded *embedded, tsp_str message);
/* The bodies of records: */
bool tsp_perf_embed_kallsyms(tsp_perf_embedded *embedded, tsp_str body);
bool tsp_perf_embed_dso(tsp_perf_embedded *embedded, tsp_str body);
bool tsp_perf_embed_symbol(tsp_perf_embedded *embedded, tsp_str body);

/* A place in a mapped file. */
typedef struct tsp_perf_place {
  tsp_strid path;
  bool in_kernel;
  bool is_jitted; /* Its symbols have addresses in memory. */
  uint64_t address, mapping_start, mapping_offset;
} tsp_perf_place;

/* The demangled name of the function there, or 0. */
tsp_strid tsp_perf_embedded_name(tsp_perf_embedded *embedded, const tsp_perf_place *place);

/* Whether the recording has symbols for the place's file. */
bool tsp_perf_is_embedded(const tsp_perf_embedded *embedded, const tsp_perf_place *place);
