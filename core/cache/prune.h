/* prune.h: bounds what a cache's folder holds. It touches only files that have the cache's names.
 *
 * Unwinds when memory runs out (see memory.h). */
#pragma once

#include "core/cache/cache.h"

/* Removes what killed writers left, and the other entries that are too old or too many. */
void tsp_cache_prune(const tsp_cache_entry *kept);
