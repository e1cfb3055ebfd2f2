#include "core/track/shared_tracks.h"

const tsp_track_kind tsp_process_memory_track = {
    "process_memory", true, "mem.{1}",
    .dimensions = {{"upid"}, {"process_memory_key", TSP_ARG_STRING}}};
const tsp_track_kind tsp_oom_score_track = {"oom_score_adj", true, "oom_score_adj",
                                            .dimensions = {{"upid"}}};
const tsp_track_kind tsp_clock_frequency_track = {"clock_frequency", true, "{0} Frequency",
                                                  .dimensions = {{"linux_device", TSP_ARG_STRING}}};
const tsp_track_kind tsp_cpu_frequency_track = {"cpu_frequency", true, "cpufreq",
                                                .dimensions = {{"cpu"}}};
const tsp_track_kind tsp_gpu_frequency_track = {"gpu_frequency", true, "gpufreq", "kHz",
                                                .dimensions = {{"ugpu"}, {"gpu"}}};
const tsp_track_kind tsp_gpu_memory_track = {"gpu_memory", true, "GPU Memory", "bytes",
                                             .dimensions = {{"ugpu"}, {"gpu"}}};
const tsp_track_kind tsp_process_gpu_memory_track = {
    "process_gpu_memory", true, "GPU Memory", "bytes", .dimensions = {{"ugpu"}, {"gpu"}, {"upid"}}};
const tsp_track_kind tsp_screen_state_track = {"screen_state", true, .name = "ScreenState"};
const tsp_track_kind tsp_battery_stats_track = {"battery_stats", true, "{0}",
                                                .dimensions = {{"counter_key", TSP_ARG_STRING}}};
const tsp_track_kind tsp_device_state_track = {"android_device_state",
                                               .name = "DeviceStateChanged"};
const tsp_track_kind tsp_battery_counter_track = {
    "battery_counter", true, "batt.{0}.{1}",
    .dimensions = {{"battery_name", TSP_ARG_STRING}, {"counter_name", TSP_ARG_STRING}}};

static void init_gpus(void *tracker, tsp_trackers *trackers) {
  ((tsp_map *)tracker)->memory = trackers->draft.memory;
}

tsp_row tsp_ugpu_of(tsp_trackers *trackers, uint32_t gpu) {
  static const tsp_tracker_type type = {sizeof(tsp_map), .init = init_gpus};
  tsp_map *gpus = tsp_tracker_of(trackers, &type);
  if (!tsp_map_get(gpus, gpu, 0)) tsp_map_set(gpus, gpu, 0, gpus->count + 1);
  return (tsp_row)(tsp_map_get(gpus, gpu, 0) - 1);
}
