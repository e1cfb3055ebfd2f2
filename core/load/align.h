/* align.h: puts several captures on one clock, and tells which of them share a boot.
 *
 * Both work only on what the captures state (see origin.h), and leave a reason for each decision.
 * docs/formats/captures.md gives the rules. */
#pragma once

#include <stddef.h>

#include "core/load/options.h"
#include "core/track/origin.h"

typedef enum tsp_alignment {
  /* From the surest way to the least sure. */
  TSP_ALIGNED_AS_REFERENCE,
  TSP_ALIGNED_BY_BOOT_CLOCK,
  TSP_ALIGNED_BY_WALL_CLOCK,
  TSP_ALIGNED_BY_ASSUMED_BOOT,
  TSP_NOT_ALIGNED,
  TSP_UNTIMED,
} tsp_alignment;

typedef struct tsp_placement {
  /* Given. */
  tsp_origin origin;
  int64_t first, last; /* Its own times. Without any, `last` is 0. */
  bool has_shift;
  int64_t shift; /* The user's, which is added to what is found. */

  /* From tsp_find_boots(). */
  unsigned boot;
  const char *boot_reason; /* NULL for the first of a boot. */

  /* From tsp_align(). */
  tsp_alignment alignment;
  size_t aligned_with; /* The capture that its offset was found from. */
  int64_t offset;      /* Trace time less its own. */
  bool is_placed;
} tsp_placement;

/* Boots are numbered from 0, in the order of their first captures. */
void tsp_find_boots(tsp_placement *captures, size_t count, tsp_boot_rule rule);
void tsp_align(tsp_placement *captures, size_t count, tsp_boot_rule rule);
