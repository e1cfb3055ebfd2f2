/* dialect.h: respells what Perfetto accepts and our SQLite does not. */
#pragma once

#include "core/sql/catalog.h"

/* The statement as SQLite is to read it: `sql` itself, or a copy in `memory`. Errors in either are
 * at the same offsets. May unwind (see memory.h). */
tsp_str tsp_dialect_respell(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory);
