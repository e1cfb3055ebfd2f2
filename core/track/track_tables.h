/* track_tables.h: writes finished tracks and CPUs into the tables that list them. */
#pragma once

#include "core/track/tracks.h"

/* Call in the order of the tracks' ids. */
void tsp_track_write(tsp_draft *draft, const tsp_track *track);
void tsp_cpu_write(tsp_draft *draft, size_t number, const tsp_cpu *cpu);
