/* collapsed.h: imports collapsed stacks, the input of flame graph tools: "main;parse;read 12". */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_collapsed_format;
