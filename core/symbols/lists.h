/* lists.h: names from the text lists of code that has no ELF file: the kernel's and a JIT's.
 *
 * Threads: any. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/symbols/lookups.h"
#include "core/symbols/search.h"

/* The kernel's own mapping, or a module's, with lookups at the addresses that were recorded. */
typedef struct tsp_kernel_part {
  const char *path, *build_id;
  uint64_t start, exact_offset;
  tsp_lookups lookups;
} tsp_kernel_part;

bool tsp_is_kernel(tsp_str path);
bool tsp_is_kernel_module(tsp_str path, uint64_t start);

/* The symbol whose address the kernel's own mapping states, which ends the mapping's `path`. */
const char *tsp_kernel_anchor(const char *path);

/* Names all parts from one kallsyms, and returns NULL or else why that could not be done.
 * `kernel_build_id` may be empty. */
const char *tsp_name_kernel(const tsp_search *search, const char *kernel_build_id,
                            const tsp_kernel_part *parts, size_t count, tsp_interner *strings,
                            tsp_memory *scratch);

bool tsp_is_jit_map(tsp_str path);

/* False if the file is not found. */
bool tsp_name_jit_code(tsp_search *search, const char *path, tsp_lookups lookups,
                       tsp_interner *strings, tsp_memory *scratch);
