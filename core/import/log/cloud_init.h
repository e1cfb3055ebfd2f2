/* cloud_init.h: what cloud-init's messages say of its clocks, its stages and its modules.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/import/log/stamp.h"
#include "core/track/trackers.h"

/* "Cloud-init v. 18.4 running 'init' at Thu, 09 May 2019 20:02:40 +0000. Up 9.38 seconds." */
typedef struct tsp_cloud_banner {
  tsp_str stage; /* Empty in the banner that ends the last. */
  bool has_date, has_uptime;
  tsp_stamp date, uptime;
} tsp_cloud_banner;

bool tsp_cloud_read_banner(tsp_str message, tsp_cloud_banner *out);

/* How far the stamp of a banner's entry is ahead of UTC, in seconds, if its date shows that. */
bool tsp_cloud_zone(const tsp_cloud_banner *banner, const tsp_stamp *stamp, int32_t *out);

/* Start one as `{trackers}`. */
typedef struct tsp_cloud_slices {
  tsp_trackers *trackers;
  TSP_ARRAY(tsp_strid) open; /* Outermost first. */
  bool stage_has_banner;
  int64_t previous_ts;
} tsp_cloud_slices;

/* Give it every entry, in time order. */
void tsp_cloud_slices_add(tsp_cloud_slices *slices, int64_t ts, tsp_str message);
