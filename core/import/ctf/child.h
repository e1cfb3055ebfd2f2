/* child.h: runs a function in a forked process, which answers through a pipe.
 *
 * libbabeltrace2 aborts on some damaged input, believes any length that it reads, and counts its
 * references without locks. In a process of its own, none of that can harm the daemon, and several
 * can decode at once. Threads: any. */
#pragma once

#include "core/base/memory.h"

/* It runs under a guard, may use no lock that the parent's threads use, and has no descriptor but
 * the pipe. It is ended if it grows by 512 MiB, or computes for `patience_s` with no progress. */
typedef void tsp_child_work(void *context, int pipe);

/* Gives the end of the pipe to read. Freeing the scope closes that, and ends the child. */
tsp_status tsp_child_start(tsp_memory *memory, tsp_child_work *work, void *context,
                           uint64_t patience_s, int *pipe, tsp_error *err);

void tsp_child_note_progress(void); /* In the child. */
