/* columns.h: splits a line of ftrace text into its columns.
 *
 *   TASK-TID  (TGID) [CPU] FLAGS SECONDS: EVENT: BODY     the tgid and the flags are optional
 *   TASK-TID  CPUFLAGS MICROSECONDSus+: EVENT: BODY       the latency format */
#pragma once

#include <stdint.h>

#include "core/base/str.h"

typedef struct tsp_ftrace_columns {
  tsp_str task; /* Empty if the kernel did not know it. */
  uint32_t tid, tgid, cpu;
  bool has_tgid;
  int64_t ts;
  tsp_str event, body;
} tsp_ftrace_columns;

/* `line` is trimmed. False if it is not an event. */
bool tsp_ftrace_split(tsp_str line, tsp_ftrace_columns *out);

/* The digits after the point of a time in seconds. */
bool tsp_ftrace_take_fraction(tsp_str *text, uint64_t *ns);
