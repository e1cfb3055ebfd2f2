/* pprof.h: imports pprof's profile.proto. */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_pprof_format;
