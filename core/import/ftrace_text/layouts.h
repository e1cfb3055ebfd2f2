/* layouts.h: how the kernel and trace-cmd print the events whose text is not simply KEY=VALUE with
 * the names of the binary event, or is worth checking. */
#pragma once

#include "core/base/str.h"

enum { TSP_MOST_PATTERNS = 4, TSP_MOST_NEEDED_KEYS = 4 };

typedef struct tsp_ftrace_layout {
  const char *events[4];
  const char *patterns[TSP_MOST_PATTERNS]; /* Tried in order: see pattern.h. */
  /* If there are any, text that fits no pattern is read as KEY=VALUE, and must have these numbers.
   * Vendors' kernels add fields. */
  const char *needed[TSP_MOST_NEEDED_KEYS];
} tsp_ftrace_layout;

/* The name of the binary event that is printed under this one. */
tsp_str tsp_ftrace_binary_name(tsp_str printed);

/* Whether the event's text is so unlike its binary fields that it is left unused. */
bool tsp_ftrace_is_unreadable(tsp_str name);

/* NULL for an event that is read as KEY=VALUE. */
const tsp_ftrace_layout *tsp_ftrace_layout_of(tsp_str name);
