/* trace.h: a loaded trace: its tables, strings and args.
 *
 * Ownership: counted references, so a trace that is replaced outlives the queries that read it.
 * Threads: immutable, so any number of readers, without locks. */
#pragma once

#include <stdatomic.h>

#include "core/store/args.h"
#include "core/store/schema.h"

typedef struct tsp_trace {
  tsp_memory *memory; /* Owns this struct and all that it points to. */
  atomic_size_t references;
  tsp_heap heap;
  tsp_pool strings;
  tsp_args args;
  tsp_table tables[TSP_TABLE_COUNT];
  uint64_t input_bytes; /* As they arrived, before any decompression. */
  size_t cached_bytes;  /* Of the cache's file that it is mapped from, or 0. */
  /* One line for each kind of problem that the load met, each ending with a newline. */
  const char *problems;
} tsp_trace;

/* A trace with no tables yet, for the loader to fill. */
tsp_status tsp_trace_new(tsp_trace **out, tsp_error *err);

/* The bytes that it holds now, in memory or in mapped files. Indexes add to them as they come. */
size_t tsp_trace_size(const tsp_trace *trace);

tsp_trace *tsp_trace_retain(tsp_trace *trace);
void tsp_trace_release(tsp_trace *trace); /* Accepts NULL. */
