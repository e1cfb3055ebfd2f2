/* origin.h: what a capture says about its clock and the machine that made it, which is how several
 * are put on one timeline. An importer fills `trackers->origin` before its input ends; one that
 * uses clocks.h need only give the names. Its events keep the capture's own times throughout. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum tsp_time_base {
  TSP_TIME_UNKNOWN,
  TSP_TIME_WALL, /* Since 1970, in UTC. The rest count from boot. */
  TSP_TIME_BOOTTIME,
  TSP_TIME_MONOTONIC,
  TSP_TIME_MONOTONIC_RAW,
  TSP_TIME_SCHEDULER, /* The kernel's own: that of dmesg, and by default of ftrace and perf. */
  TSP_TIME_BASES,
} tsp_time_base;

typedef struct tsp_origin {
  tsp_time_base base; /* That of its timestamps. */
  /* For each other clock whose reading it states: how far that is ahead of its timestamps. */
  struct {
    bool known;
    int64_t ahead;
  } anchors[TSP_TIME_BASES];
  /* Static text. The first is a noun, such as "clock snapshot". The second is NULL unless its wall
   * time rests on a guess, which it states along with the flag that would settle it. */
  const char *anchor_source, *assumption;
  char host[192], boot_id[40]; /* Empty if not stated. */
} tsp_origin;

static inline void tsp_origin_anchor(tsp_origin *origin, tsp_time_base clock, int64_t ahead,
                                     const char *source) {
  origin->anchors[clock].known = true;
  origin->anchors[clock].ahead = ahead;
  origin->anchor_source = source;
}
