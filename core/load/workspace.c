#include "core/load/workspace.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/input/folder.h"

/* Real captures compress up to about 50 times. Small ones may be mostly padding. */
enum { MOST_EXPANSION = 200, ALWAYS_ALLOWED_BYTES = 1 << 30 };

tsp_status tsp_workspace_path(tsp_workspace *workspace, const char **out, tsp_error *err) {
  if (!workspace->folder)
    TSP_TRY(tsp_folder_make_temporary(workspace->memory, &workspace->folder, err));
  char name[16];
  (void)snprintf(name, sizeof name, "%u", workspace->path_count++);
  *out = tsp_path_join(workspace->memory, workspace->folder, name);
  return TSP_OK;
}

tsp_status tsp_workspace_allows(const tsp_workspace *workspace, uint64_t size, tsp_error *err) {
  uint64_t limit = workspace->options->max_expanded_bytes;
  if (!limit) limit = TSP_MAX(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * workspace->given_bytes);
  if (size <= limit && workspace->expanded_bytes <= limit - size) return TSP_OK;
  return tsp_fail(err, TSP_OVER_LIMIT,
                  "the input expands to more than the limit of %" PRIu64
                  " bytes; --max-expanded sets another",
                  limit);
}
