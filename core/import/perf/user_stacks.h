/* user_stacks.h: puts aside the registers and stack copies of `--call-graph dwarf` samples, and
 * unwinds them on every core once the mappings and build ids are known.
 *
 * A copy that lies as it is in a regular file is read from there again. All else waits in
 * compressed batches, which are small, since neighbouring samples differ little.
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own writer. */
#pragma once

#include <stdatomic.h>

#include "core/import/perf/chains.h"
#include "core/import/perf/reread.h"
#include "core/import/perf/spaces.h"

typedef struct tsp_perf_user_stack {
  int64_t ts;
  uint32_t pid;
  uint32_t known_chain;   /* The kernel's part, or just the sampled address. */
  uint64_t register_mask; /* Of `registers`. */
  bool is_64_bit;
  tsp_str registers, bytes;
  uint64_t offset; /* Of the bytes in the input, or 0 if they are compressed there. */
} tsp_perf_user_stack;

typedef struct tsp_perf_unwound {
  uint32_t chain;    /* The kernel's part, and then what was unwound. */
  const char *error; /* A constant, or NULL. */
} tsp_perf_unwound;

/* Start one as `{.file = file}`. */
typedef struct tsp_perf_user_stacks {
  _Atomic(struct tsp_perf_batch *) batches;
  const tsp_perf_file *file; /* Or NULL. */
} tsp_perf_user_stacks;

/* Start one as `{stacks, .open.memory = memory}`. */
typedef struct tsp_perf_stack_writer {
  tsp_perf_user_stacks *stacks;
  tsp_buffer open, compressed;
  struct tsp_perf_batch *batch;
  struct ZSTD_CCtx_s *compressor;
} tsp_perf_stack_writer;

/* Returns where the result will be, which never moves. */
const tsp_perf_unwound *tsp_perf_put_aside(tsp_perf_stack_writer *writer,
                                           const tsp_perf_user_stack *stack);

/* Closes the open batch. Every writer must have done so before the unwinding. */
void tsp_perf_stack_writer_flush(tsp_perf_stack_writer *writer);

void tsp_perf_unwind_all(tsp_perf_user_stacks *stacks, const tsp_import *import, tsp_strid arch,
                         tsp_perf_spaces *spaces, tsp_perf_chains *chains);
