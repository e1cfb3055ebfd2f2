/* cache.h: keeps loaded traces in a folder, and maps them back.
 *
 * A load has one entry, named after its paths and options. The entry is used only if the same
 * program wrote it, every path that the load looked at is unchanged, and its own bytes are intact.
 * Otherwise the trace is parsed, and a new entry takes its place in one step, so any number of
 * processes can share the folder. docs/large-traces.md has the rules.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time for each entry. */
#pragma once

#include "core/input/witness.h"
#include "core/load/options.h"
#include "core/store/trace.h"

#define TSP_SEAL_SUFFIX ".seal"

typedef struct tsp_cache_entry {
  tsp_memory *memory;
  const char *folder, *path, *seal_path;
  uint64_t key; /* Of the paths, the options and the program. */
  size_t threads;
} tsp_cache_entry;

/* Makes the folder, with those above it. Failing to is noticed when an entry is written. */
void tsp_cache_make_folder(const char *folder);

/* The options must name a folder. The entry belongs to `memory`, and need not exist. */
tsp_cache_entry *tsp_cache_entry_of(tsp_memory *memory, const tsp_load_options *options,
                                    const char *const *paths, size_t count);

/* A trace that the caller owns a reference to, or NULL if it must be parsed. */
tsp_trace *tsp_cache_open(const tsp_cache_entry *entry);

/* Writes nothing if the witness is spoilt. A failure is worded as its bare cause. */
tsp_status tsp_cache_save(const tsp_cache_entry *entry, const tsp_witness *witness,
                          const tsp_trace *trace, tsp_error *err);
