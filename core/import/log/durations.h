/* durations.h: finds the logcat messages that say how long something took. */
#pragma once

#include <stdint.h>

#include "core/base/str.h"

typedef struct tsp_stated_duration {
  tsp_str name; /* A part of the message, which may be empty. */
  int64_t ns;
} tsp_stated_duration;

bool tsp_find_duration(tsp_str message, tsp_stated_duration *out);
