/* bulk.h: works on a row set a block at a time, and packs it as the store packs columns.
 *
 * A column is packed for as long as it holds one kind of item, which is nearly always. That makes
 * it several times smaller, and lets it become a table's column as it is. Nothing can be put in a
 * row that has been packed. A `count` is at most TSP_BLOCK_ROWS. Calls that change a set may unwind
 * (see memory.h). */
#pragma once

#include "core/sql/operators/rowset.h"
#include "core/store/table.h"

/* Puts items of one kind, or NULL where a cell is TSP_NULL. */
void tsp_rowset_put_cells(tsp_rowset *set, size_t column, tsp_row first, tsp_item_kind kind,
                          const tsp_cell *cells, size_t count);

/* Puts integers, of which none is NULL. */
void tsp_rowset_put_integers(tsp_rowset *set, size_t column, tsp_row first, const int64_t *integers,
                             size_t count);

/* Puts the items that some rows of another set have in its column `source`. TSP_NO_ROW is NULL. */
void tsp_rowset_gather(tsp_rowset *set, size_t column, tsp_row first, const tsp_rowset *from,
                       size_t source, const tsp_row *rows, size_t count);

/* If a column is all packed, writes the cells of those rows and returns their kind. Otherwise it
 * returns TSP_ITEM_NULL. */
tsp_item_kind tsp_rowset_pick(const tsp_rowset *set, size_t column, const tsp_row *rows,
                              size_t count, tsp_cell *out);

/* Writes the items of the block that starts at row `first`. */
void tsp_rowset_read(const tsp_rowset *set, size_t column, tsp_row first, tsp_item_block *out);

/* Writes just its cells instead, if it is packed and all of them are integers. */
bool tsp_rowset_read_integers(const tsp_rowset *set, size_t column, tsp_row first, int64_t *out);

void tsp_rowset_pack_blocks(tsp_rowset *set, size_t block_count);

/* Packs the blocks that are full. */
static inline void tsp_rowset_pack(tsp_rowset *set) {
  if (TSP_UNLIKELY(set->count / TSP_BLOCK_ROWS > set->blocks_tried))
    tsp_rowset_pack_blocks(set, set->count / TSP_BLOCK_ROWS);
}

/* Packs the rest, after which no row may be added. */
static inline void tsp_rowset_finish(tsp_rowset *set) {
  tsp_rowset_pack_blocks(set, tsp_block_count(set->count));
}

/* A table in the set's scope that has its blocks, for which the set is given up. Column i of the
 * table is column `places[i]` of the set, or column i without `places`. NULL if one of them mixes
 * kinds or has blobs. */
tsp_table *tsp_rowset_table(tsp_rowset *set, const char *const *names, const size_t *places,
                            size_t count);
