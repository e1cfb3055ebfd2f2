/* arg_sets.h: stores packed sets of args, each distinct one once, and puts their ids in cells.
 *
 * Ids follow the order of the calls. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/base/buffer.h"
#include "core/store/builder.h"

enum { TSP_WAITING_ARG_SETS = 64, TSP_SMALL_SET_WORDS = 3, TSP_ARG_SET_PADDING = 24 };

typedef struct tsp_arg_sets {
  tsp_pool *pool;
  struct tsp_waiting_set {
    uint64_t words[TSP_SMALL_SET_WORDS]; /* A small set, or where another starts in the bytes. */
    struct tsp_small_set *pair; /* The two entries of the cache that may hold a small set. */
    tsp_builder *table;
    size_t size;
    tsp_row row;
    uint32_t column, hash;
  } waiting[TSP_WAITING_ARG_SETS];
  size_t waiting_count;
  tsp_buffer bytes;
  void *cache_room;
  struct tsp_small_set *cache;
  unsigned pair_bits;
  size_t misses; /* Of sets that the pool had. */
} tsp_arg_sets;

void tsp_arg_sets_init(tsp_arg_sets *sets, tsp_pool *pool, tsp_memory *memory);

/* Sets every cell that is waiting for its id. */
void tsp_arg_sets_flush(tsp_arg_sets *sets);

/* Returns the arg_set_id at once: NULL for no args. */
tsp_cell tsp_arg_sets_store(tsp_arg_sets *sets, tsp_str packed);

/* The fast way: the cell is set some calls later. */
void tsp_arg_sets_attach(tsp_arg_sets *sets, tsp_builder *table, tsp_row row, size_t column,
                         tsp_str packed);

/* The same, and faster, where TSP_ARG_SET_PADDING bytes after the set may be read. */
void tsp_arg_sets_attach_padded(tsp_arg_sets *sets, tsp_builder *table, tsp_row row, size_t column,
                                tsp_str packed);
