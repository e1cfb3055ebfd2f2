/* window.h: a span of trace time, and what counts as being in it. */
#pragma once

#include <stdbool.h>

#include "core/base/macros.h"

/* It has `from` and lacks `to`. An open end is INT64_MIN or INT64_MAX. */
typedef struct tsp_window {
  int64_t from, to;
} tsp_window;

/* A duration of -1 never ends. Any other that is not above 0, NULL included, makes an instant. */
static inline bool tsp_window_overlaps(tsp_window window, int64_t ts, int64_t dur) {
  if (ts >= window.to && window.to != INT64_MAX) return false;
  return ts >= window.from || dur == -1 || (dur > 0 && tsp_saturated_sum(ts, dur) > window.from);
}
