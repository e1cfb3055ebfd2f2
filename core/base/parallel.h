/* parallel.h: runs independent tasks on several threads, and waits for them. */
#pragma once

#include "core/base/memory.h"

/* It runs under a guard, with a scope of its own that is freed when it ends. */
typedef void tsp_task(void *context, size_t index, tsp_memory *scratch);

/* Runs tasks 0 to `count` - 1, starting them in that order, on up to `threads` threads, of which
 * the caller's is one. All share its budget (budget.h). If a task unwinds, this does too once the
 * others have stopped. */
void tsp_parallel_for(size_t threads, size_t count, tsp_task *task, void *context);
