/* packer.h: chooses the narrowest encoding for a block of cells (see column.h) and writes it.
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/store/column.h"

/* Start one as `{.heap = heap}`. */
typedef struct tsp_packer {
  tsp_heap *heap;
  /* For each code width, a chain of full blocks' data that repacking left behind: a reference plus
   * one, stored in the data before it. */
  tsp_ref spare[4];
} tsp_packer;

tsp_block tsp_pack(tsp_packer *packer, tsp_type type, const tsp_cell *cells, size_t count);

/* Changes cell `i` of a full block: in place if the encoding can hold it, or else by packing anew.
 */
void tsp_repack(tsp_packer *packer, tsp_block *block, size_t i, tsp_cell cell);
