/* terminal.h: shows text from traces and users so that it cannot command the terminal. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "core/base/str.h"

bool tsp_is_terminal(FILE *stream);

/* A character as it may be shown: itself, or an escape such as \n or \x1b for a control character
 * or a byte that is not UTF-8. */
typedef struct tsp_glyph {
  char text[12]; /* Ends with a NUL. */
  size_t width;  /* In terminal columns. */
} tsp_glyph;

/* Takes the first character off `text`, which must have one. */
tsp_glyph tsp_take_glyph(tsp_str *text);

/* Writes lines to standard error, each ending with a newline. `prefix` is written as it is. */
void tsp_say(const char *prefix, const char *lines);
