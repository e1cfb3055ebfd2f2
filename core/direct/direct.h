/* direct.h: the direct path: runs a statement a column at a time, without SQLite's row loop, if it
 * has a shape that is fully understood here.
 *
 *   text -> syntax tree (syntax.h) -> plan (plan.h) -> scan (scan.h) -> vectors for the sink
 *
 * Both calls may unwind (see memory.h). Threads: those of the catalog's session. */
#pragma once

#include "core/sql/catalog.h"

typedef struct tsp_plan tsp_plan;

/* A plan, in `memory`, for a statement that SQLite has accepted, or NULL to leave it to SQLite. */
tsp_plan *tsp_direct_plan(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory);

/* Sends the rows, and the ticks, to the sink of the pulse. */
tsp_status tsp_direct_run(tsp_plan *plan, tsp_pulse *pulse, tsp_memory *memory);
