/* inputs.h: finds the captures among files, folders and archives, and notes what is left out.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/load/source.h"

typedef struct tsp_input {
  const char *name; /* The path as the user gave it, on through any archives. */
  const char *path; /* NULL for bytes that were appended. */
  const tsp_format *format;
  bool is_folder;
  uint64_t size;
  int64_t modified;    /* As in tsp_import. */
  const char *problem; /* Why some or all of it could not be read, or NULL. */
} tsp_input;

/* Start one as `{workspace, progress}`. All that it lists belongs to the workspace's scope. */
typedef struct tsp_inputs {
  tsp_workspace *workspace;
  tsp_import_progress *progress;
  TSP_ARRAY(tsp_input) captures, skipped;
  size_t file_count;
} tsp_inputs;

/* These fail only if the path itself cannot be read, or a limit is passed. */
tsp_status tsp_inputs_add(tsp_inputs *inputs, const char *path, tsp_error *err);
tsp_status tsp_inputs_add_archive(tsp_inputs *inputs, const char *name, const char *path,
                                  tsp_error *err);

/* Whether a failure is one input's own, so that the others can still be loaded. */
static inline bool tsp_is_input_fault(tsp_status status) {
  return status == TSP_BAD_INPUT || status == TSP_UNSUPPORTED || status == TSP_IO_ERROR;
}
