/* script.h: finds the statements of a script. */
#pragma once

#include "core/base/str.h"

/* The first statement at or after `*offset`, from its first token to its last, without the
 * semicolon. Moves `*offset` past the semicolon. Empty if there is no statement. */
tsp_str tsp_script_next(tsp_str script, size_t *offset);
