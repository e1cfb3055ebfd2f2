/* unwind.h: finds the callers in a sample's registers and its copy of the user stack.
 *
 * Ownership: the load's scope owns an unwinder. Calls unwind when memory runs out (see memory.h).
 * Threads: each has its own unwinder, which caches the rules that it has met. */
#pragma once

#include "core/symbols/symbolizer.h"

enum { TSP_UNWIND_MOST_FRAMES = 1024 };

typedef enum tsp_arch { TSP_ARCH_OTHER, TSP_ARCH_X86_64, TSP_ARCH_ARM64 } tsp_arch;

/* By the name that the recording gives, or if that is empty by --arch, or else this machine's. */
tsp_arch tsp_arch_of(tsp_str recorded, const tsp_symbol_options *options);

typedef struct tsp_code_range {
  uint64_t start, end, file_offset;
  tsp_binary *binary; /* NULL for code that has no file. */
} tsp_code_range;

typedef struct tsp_user_state {
  tsp_arch arch;
  /* As in a perf sample: 8 bytes, of any alignment, for each bit of sample_regs_user. */
  uint64_t register_mask;
  const void *registers;
  tsp_str stack; /* From the stack pointer up: the first dyn_size bytes. */
  /* Finds the process's mapping that holds `address`. Not asked again while frames stay in it. */
  bool (*find_code)(void *context, uint64_t address, tsp_code_range *out);
  void *context;
} tsp_user_state;

typedef struct tsp_unwound {
  /* The sampled address, then return addresses. They last until the unwinder's next call. */
  const uint64_t *addresses;
  size_t count;
  const char *error; /* A constant for perf_sample.unwind_error, or NULL if the root was reached. */
} tsp_unwound;

typedef struct tsp_unwinder tsp_unwinder;

tsp_unwinder *tsp_unwinder_new(tsp_memory *memory);
tsp_unwound tsp_unwind(tsp_unwinder *unwinder, const tsp_user_state *state);
