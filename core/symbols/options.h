/* options.h: where the files that name a profile's addresses are looked for. */
#pragma once

#include <stdbool.h>

typedef struct tsp_symbol_options {
  /* Each may be NULL. Those named "paths" are lists with colons between the folders. */
  const char *sysroot, *kallsyms, *debug_paths, *extra_lib_paths, *app_path, *arch;
  bool debuginfod;
} tsp_symbol_options;
