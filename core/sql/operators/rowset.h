/* rowset.h: rows that an operator has read or computed, as plain columns that may mix types.
 *
 * Start one as `{.memory = memory}`. A column takes no room until something is put in it, so an
 * operator fills only those that the query uses. Adding unwinds when memory runs out (see
 * memory.h). Threads: those of one session. */
#pragma once

#include <sqlite3.h>

#include "core/base/array.h"
#include "core/sql/result.h"
#include "core/store/packer.h"

typedef enum tsp_item_kind {
  TSP_ITEM_NULL,
  TSP_ITEM_INTEGER,
  TSP_ITEM_REAL,
  TSP_ITEM_STRING, /* An id in the column's `strings`. */
  TSP_ITEM_TEXT,   /* An id in the set's `bytes`. */
  TSP_ITEM_BLOB,   /* Likewise. */
} tsp_item_kind;

typedef struct tsp_item {
  tsp_item_kind kind;
  tsp_cell cell;
} tsp_item;

typedef struct tsp_item_block {
  tsp_cell cells[TSP_BLOCK_ROWS];
  uint8_t kinds[TSP_BLOCK_ROWS];
} tsp_item_block;

/* Rows `first`, then `next[first]` and so on, up to TSP_NO_ROW. Without `next`, every row from
 * `first`. */
typedef struct tsp_row_chain {
  tsp_row first;
  const tsp_row *next;
} tsp_row_chain;

typedef struct tsp_rowset_column {
  TSP_ARRAY(tsp_item_block *) blocks; /* NULL for those that have been packed. */
  TSP_ARRAY(tsp_block) packed;        /* The first blocks, while they hold one kind. See bulk.h. */
  tsp_item_kind packed_kind;
  bool is_mixed;           /* The next block could not be packed. */
  const tsp_pool *strings; /* The trace's. */
  struct tsp_lookup *lookup;
  tsp_row_chain order;
} tsp_rowset_column;

typedef struct tsp_rowset {
  tsp_memory *memory;
  tsp_pool *bytes; /* Made on first use. Sets that share it can exchange items. */
  TSP_ARRAY(tsp_rowset_column) columns;
  tsp_row count;
  tsp_packer packer;   /* Its heap is made on first use. */
  size_t blocks_tried; /* For packing. */
} tsp_rowset;

static inline tsp_item tsp_cell_item(tsp_cell cell, tsp_type type) {
  return (tsp_item){cell == TSP_NULL ? TSP_ITEM_NULL : (tsp_item_kind)(TSP_ITEM_INTEGER + type),
                    cell};
}

static inline tsp_item tsp_integer_item(int64_t value) {
  return (tsp_item){TSP_ITEM_INTEGER, value};
}

tsp_pool *tsp_rowset_bytes(tsp_rowset *set);

/* The item for a value, whose bytes are copied into the set. */
tsp_item tsp_rowset_keep(tsp_rowset *set, tsp_value value);

/* Adds rows, and returns the first. */
static inline tsp_row tsp_rowset_add(tsp_rowset *set, size_t count) {
  if (TSP_UNLIKELY(count >= TSP_NO_ROW - set->count)) tsp_out_of_memory();
  set->count += (tsp_row)count;
  return set->count - (tsp_row)count;
}

static inline tsp_rowset_column *tsp_rowset_column_at(tsp_rowset *set, size_t column) {
  return TSP_REACH(set->memory, &set->columns, column);
}

void tsp_rowset_extend(tsp_rowset *set, size_t column, tsp_row row);

/* The block that holds an item, or NULL if it is packed or nothing has been put that far. */
static inline tsp_item_block *tsp_rowset_block(const tsp_rowset *set, size_t column, tsp_row row) {
  if (column >= set->columns.count) return NULL;
  const tsp_rowset_column *items = &set->columns.items[column];
  size_t block = row / TSP_BLOCK_ROWS;
  return block < items->blocks.count ? items->blocks.items[block] : NULL;
}

static inline void tsp_rowset_put(tsp_rowset *set, size_t column, tsp_row row, tsp_item item) {
  if (TSP_UNLIKELY(!tsp_rowset_block(set, column, row))) tsp_rowset_extend(set, column, row);
  tsp_item_block *block = set->columns.items[column].blocks.items[row / TSP_BLOCK_ROWS];
  block->cells[row % TSP_BLOCK_ROWS] = item.cell;
  block->kinds[row % TSP_BLOCK_ROWS] = (uint8_t)item.kind;
}

/* NULL where nothing has been put, as at TSP_NO_ROW. */
static inline tsp_item tsp_rowset_get(const tsp_rowset *set, size_t column, tsp_row row) {
  if (column >= set->columns.count || row >= set->count) return (tsp_item){TSP_ITEM_NULL, 0};
  const tsp_rowset_column *items = &set->columns.items[column];
  if (row / TSP_BLOCK_ROWS < items->packed.count) {
    tsp_cell cell = tsp_block_get(&items->packed.items[row / TSP_BLOCK_ROWS], set->packer.heap,
                                  row % TSP_BLOCK_ROWS);
    return (tsp_item){cell == TSP_NULL ? TSP_ITEM_NULL : items->packed_kind, cell};
  }
  const tsp_item_block *block = tsp_rowset_block(set, column, row);
  if (!block) return (tsp_item){TSP_ITEM_NULL, 0};
  return (tsp_item){block->kinds[row % TSP_BLOCK_ROWS], block->cells[row % TSP_BLOCK_ROWS]};
}

tsp_value tsp_rowset_value(const tsp_rowset *set, size_t column, tsp_row row);

void tsp_rowset_result(const tsp_rowset *set, size_t column, tsp_row row, sqlite3_context *context);

/* The rows of a finished set whose column may equal the value: SQLite has the last word. The first
 * call indexes the column. */
tsp_row_chain tsp_rowset_find(tsp_rowset *set, size_t column, tsp_value value);

/* All the rows of a finished set, as SQLite would order them by a column. */
tsp_row_chain tsp_rowset_order(tsp_rowset *set, size_t column);
