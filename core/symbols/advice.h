/* advice.h: tells the user, in one line for each file, why frames have no names and what helps. */
#pragma once

#include "core/symbols/binary.h"

/* Starts a line, to which the reason is to be appended. */
void tsp_advice_start(tsp_buffer *out, const char *path, size_t unnamed);

/* Appends a whole line about an ELF file that has been sought, unless nothing would help. */
void tsp_advise_on_binary(tsp_buffer *out, const tsp_binary *binary, size_t unnamed);
