/* shared_tracks.h: the kinds of track that both polled data and kernel events fill. */
#pragma once

#include "core/track/trackers.h"

extern const tsp_track_kind tsp_process_memory_track, tsp_oom_score_track,
    tsp_clock_frequency_track, tsp_cpu_frequency_track, tsp_gpu_frequency_track,
    tsp_gpu_memory_track, tsp_process_gpu_memory_track, tsp_screen_state_track,
    tsp_battery_stats_track, tsp_device_state_track, tsp_battery_counter_track;

tsp_row tsp_ugpu_of(tsp_trackers *trackers, uint32_t gpu);
