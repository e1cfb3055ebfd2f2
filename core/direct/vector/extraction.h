/* extraction.h: extract_arg() for a batch of sets. */
#pragma once

#include "core/store/args.h"

/* Writes the value of `key` in each of up to TSP_BLOCK_ROWS sets, or NULL unless it has that type.
 * False if one is the lowest integer, which no cell holds. `out` may be `sets`. */
bool tsp_extract_args(const tsp_args *args, tsp_strid key, tsp_type type, const tsp_cell *sets,
                      size_t count, tsp_cell *out);
