/* chains.h: stores each distinct call chain once, so that an event holds only its id, and the work
 * of turning it into call sites is done once for all of its samples.
 *
 * A chain is an array of u64 that starts with a marker (see layout.h). Id 0 is the empty chain.
 * Ids depend on the timing of threads, so nothing that SQL shows may depend on them.
 * Threads: each adds chains through an interner of its own (see interner.h). */
#pragma once

#include "core/store/interner.h"

typedef struct tsp_perf_chains {
  tsp_pool pool;
  uv_mutex_t *lock;
} tsp_perf_chains;

static inline void tsp_perf_chain_push(tsp_buffer *chain, uint64_t word) {
  tsp_buffer_append(chain, (tsp_str){(const char *)&word, sizeof word});
}
