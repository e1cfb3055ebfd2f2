/* order.h: puts rows of a table in the order of an ORDER BY, as SQLite would: NULL first, strings
 * by their bytes, and ties in the order of the rows. It takes 4 more bytes a row while it works. */
#pragma once

#include "core/store/table.h"

typedef struct tsp_order_term {
  size_t column;
  bool descending;
} tsp_order_term;

/* The rows must be in ascending order at first. Unwinds when memory runs out (see memory.h). */
void tsp_order_rows(const tsp_table *table, const tsp_order_term *terms, size_t term_count,
                    tsp_row *rows, size_t count, tsp_memory *memory);
