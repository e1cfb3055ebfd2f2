/* targets.h: each parser as a function of some bytes, for scripts/fuzz and for findings_test.c.
 *
 * A target may refuse its input. It may not crash, hang, leak or take memory out of proportion.
 * Threads: one at a time. */
#pragma once

#include "core/base/str.h"

enum { TSP_FUZZ_WAYS = 8 };

typedef struct tsp_fuzz_input {
  tsp_str bytes;
  /* Below TSP_FUZZ_WAYS. It chooses options, such as where the bytes are cut. None of the bytes is
   * spent on that, so a finding is a file that trace_processor opens as it is. */
  unsigned way;
  const char *folder; /* For the target's own files. */
} tsp_fuzz_input;

/* Which mutations, beside those of single bytes, leave the rest of an input readable. */
typedef enum tsp_fuzz_shape { TSP_FUZZ_TEXT, TSP_FUZZ_PROTOBUF, TSP_FUZZ_WORDS } tsp_fuzz_shape;

#define TSP_FUZZ_TARGETS(X) \
  X(json, TEXT)             \
  X(perfetto, PROTOBUF)     \
  X(ftrace_text, TEXT)      \
  X(perf_data, WORDS)       \
  X(perf_script, TEXT)      \
  X(pprof, PROTOBUF)        \
  X(collapsed, TEXT)        \
  X(logs, TEXT)             \
  X(ctf, WORDS)             \
  X(ctf_events, TEXT)       \
  X(cache, WORDS)           \
  X(archives, WORDS)        \
  X(elf, WORDS)             \
  X(symbol_lists, TEXT)     \
  X(rpc, PROTOBUF)          \
  X(sql, TEXT)              \
  X(query, TEXT)

#define TSP_FUZZ_DECLARE(name, shape) void tsp_fuzz_##name(tsp_fuzz_input input);
TSP_FUZZ_TARGETS(TSP_FUZZ_DECLARE)

typedef struct tsp_fuzz_target {
  const char *name;
  void (*run)(tsp_fuzz_input input);
  tsp_fuzz_shape shape;
} tsp_fuzz_target;

#define TSP_FUZZ_LIST(name, shape) {#name, tsp_fuzz_##name, TSP_FUZZ_##shape},
