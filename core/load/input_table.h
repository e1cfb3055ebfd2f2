/* input_table.h: fills `trace_input`, and warns of inputs that were skipped or are not aligned. */
#pragma once

#include "core/load/assembly.h"

/* Unwinds when memory runs out (see memory.h). */
void tsp_input_table_write(tsp_assembly *assembly, const tsp_inputs *found);
