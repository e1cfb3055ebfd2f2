/* intermediates.h: the tables that the direct path makes in the course of a statement, which SQL
 * reads as `__intermediate(number)`. Their columns are c0, c1 and so on, with no declared types.
 *
 * Threads: those of the session. */
#pragma once

#include "core/sql/catalog.h"

#define TSP_INTERMEDIATE "__intermediate"

enum { TSP_MOST_INTERMEDIATE_COLUMNS = 64 };

int tsp_intermediates_register(tsp_catalog *catalog); /* Returns SQLite's result. */

/* Returns the number of a table from a maker, which it has until `memory` is freed. May unwind. */
size_t tsp_intermediate_add(tsp_catalog *catalog, tsp_table *table, tsp_memory *memory);

const tsp_relation *tsp_intermediate_find(const tsp_catalog *catalog,
                                          int64_t number); /* Or NULL. */
