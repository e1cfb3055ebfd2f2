/* reference.h: tables that describe the trace's tables and the library, from their declarations.
 *
 * They are built when a query first names one, and are not entries of the schema. */
#pragma once

#include "core/sql/catalog.h"

/* Returns SQLite's result. May unwind (see memory.h). */
int tsp_reference_register(tsp_catalog *catalog);
