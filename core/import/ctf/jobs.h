/* jobs.h: reads the streams of some traces, several parts at once, into the import's sorter.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: the reading one. */
#pragma once

#include "core/import/ctf/handler.h"

/* Also gives the origin its wall clock. Fails if the metadata of every trace is unreadable. */
tsp_status tsp_ctf_run_jobs(tsp_ctf_handler *handler, const tsp_ctf_traces *traces, tsp_error *err);

/* A path beneath the import's folder, as a message should show it. */
static inline const char *tsp_ctf_shown_path(const tsp_import *import, const char *path) {
  path += strlen(import->path);
  return path + (*path == '/');
}
