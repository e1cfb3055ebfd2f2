#include "core/kernel/modules.h"

#define MODULES(X)  \
  X(frequencies)    \
  X(interrupts)     \
  X(calls)          \
  X(raw_syscalls)   \
  X(sleep)          \
  X(network)        \
  X(storage)        \
  X(graphics)       \
  X(block_requests) \
  X(files)

#define DECLARE(name) extern const tsp_kernel_module tsp_##name##_module;
#define LIST(name) &tsp_##name##_module,

MODULES(DECLARE)
const tsp_kernel_module *const tsp_subsystem_modules[] = {MODULES(LIST) NULL};
