/* registry.h: the formats that this build reads. */
#pragma once

#include "core/import/format.h"

/* In the order that they are tried. Ends with NULL. */
extern const tsp_format *const tsp_formats[];
