/* callstacks.h: turns interned mappings, frames and call stacks into rows, once for each entry.
 *
 * Each call returns TSP_NO_ROW, having counted the cause, if the entry or a part of it is missing.
 * They are for the ordered step, and own `derived` in the entries of these three kinds. */
#pragma once

#include "core/import/proto/module.h"
#include "core/track/stacks.h"

/* Fields of InternedData. */
enum {
  TSP_STACKS_FUNCTION_NAME = 5,
  TSP_STACKS_FRAME = 6,
  TSP_STACKS_CALLSTACK = 7,
  TSP_STACKS_BUILD_ID = 16,
  TSP_STACKS_MAPPING_PATH = 17,
  TSP_STACKS_SOURCE_PATH = 18,
  TSP_STACKS_MAPPING = 19,
};

tsp_row tsp_interned_callstack(const tsp_packet *packet, uint64_t iid);

/* A build id as `stack_profile_mapping` shows it, or 0 for an empty one. */
tsp_strid tsp_intern_build_id(tsp_interner *strings, tsp_str bytes);
