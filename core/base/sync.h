/* sync.h: locks and conditions that belong to a memory scope, and are destroyed with it.
 *
 * Both calls unwind when the system has none to give (see memory.h). */
#pragma once

#include <uv.h>

#include "core/base/memory.h"

uv_mutex_t *tsp_mutex_new(tsp_memory *memory);
uv_cond_t *tsp_condition_new(tsp_memory *memory);
