/* operators.h: the virtual tables that compute their rows. Each call adds some to a session's
 * connection, and returns an SQLite result code. */
#pragma once

#include "core/sql/catalog.h"

int tsp_span_joins_register(tsp_catalog *catalog);
int tsp_intersect_register(tsp_catalog *catalog);
int tsp_mipmaps_register(tsp_catalog *catalog);
int tsp_table_functions_register(tsp_catalog *catalog); /* May unwind (see memory.h). */
