/* script.h: finds the statements of a script, and words errors that point into it. */
#pragma once

#include "core/base/status.h"
#include "core/base/str.h"

/* The first statement at or after `*offset`, from its first token to its last, without the
 * semicolon. Moves `*offset` past the semicolon. Empty if there is no statement. */
tsp_str tsp_script_next(tsp_str script, size_t *offset);

/* Turns the cause that `err` holds into a traceback: the line and column of `offset`, the text of
 * that line, a caret, and last the cause. */
void tsp_script_locate_error(tsp_str script, size_t offset, tsp_error *err);
