/* macros.h: a session's macros, and their expansion.
 *
 * A call's arguments are expanded first. They then replace the parameters in the body, with no
 * brackets added, and the outcome is searched for further calls.
 * Both calls may unwind (see memory.h). */
#pragma once

#include "core/sql/statements/parser.h"
#include "core/sql/statements/registry.h"

enum {
  TSP_MAX_MACRO_DEPTH = 64,
  TSP_MAX_EXPANSION_MIB = 32, /* Of memory for one statement, counting every step. */
};

tsp_status tsp_macros_define(tsp_registry *macros, const tsp_definition *definition,
                             const tsp_text *text, tsp_error *err);

/* Replaces the text with one, in `memory`, that has no calls. */
tsp_status tsp_macros_expand(const tsp_registry *macros, tsp_text *text, tsp_memory *memory,
                             tsp_error *err);
