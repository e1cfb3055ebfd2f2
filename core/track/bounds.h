/* bounds.h: finds the time that a trace covers. */
#pragma once

#include "core/store/builder.h"

/* Adds the one row of `trace_bounds`, from the other tables, which must be finished. */
void tsp_bounds_write(const tsp_table *tables, tsp_builder *bounds);
