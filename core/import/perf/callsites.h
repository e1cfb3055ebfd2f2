/* callsites.h: turns addresses into frames, and call chains into call sites.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/import/format.h"
#include "core/import/perf/chains.h"
#include "core/import/perf/spaces.h"

typedef struct tsp_perf_callsites tsp_perf_callsites;

/* For when every chain is known and the spaces are settled. `deferred` leads from a cookie to the
 * chain that it stands for. */
tsp_perf_callsites *tsp_perf_callsites_new(const tsp_import *import, tsp_perf_recording *recording,
                                           tsp_perf_spaces *spaces, const tsp_perf_chains *chains,
                                           const tsp_map *deferred);

/* TSP_NO_ROW for a chain that has no address. */
tsp_row tsp_perf_callsite_of(tsp_perf_callsites *callsites, tsp_perf_space space, uint32_t chain);

/* The frame of an address that may be the process's or the kernel's. */
tsp_row tsp_perf_frame_of(tsp_perf_callsites *callsites, tsp_perf_space space, uint64_t address);
