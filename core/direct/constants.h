/* constants.h: writes a statement's parameters into its text, since the direct path reads that. */
#pragma once

#include "core/base/memory.h"
#include "core/sql/parameters.h"

/* Makes `*sql`, the text of `statement`, a copy with exactly their values in place of any
 * parameters. False for a value that has no such spelling. May unwind (see memory.h). */
bool tsp_parameters_inline(const tsp_parameters *parameters, sqlite3_stmt *statement, tsp_str *sql,
                           tsp_memory *memory);
