/* workspace.h: a load's temporary files, and its limit on how far its input may expand.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/memory.h"
#include "core/load/options.h"

/* Start one as `{memory, options}`. The files go when the scope does. */
typedef struct tsp_workspace {
  tsp_memory *memory;
  const tsp_load_options *options;
  uint64_t given_bytes, expanded_bytes;
  const char *folder;
  unsigned path_count;
} tsp_workspace;

/* A path where there is nothing yet. */
tsp_status tsp_workspace_path(tsp_workspace *workspace, const char **out, tsp_error *err);

/* Fails unless decompressing or unpacking may give `size` more bytes. */
tsp_status tsp_workspace_allows(const tsp_workspace *workspace, uint64_t size, tsp_error *err);
