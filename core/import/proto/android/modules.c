/* modules.c: the modules that read what Android's services and a GPU's driver report. */
#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_android_log_module;
extern const tsp_proto_module tsp_battery_module;
extern const tsp_proto_module tsp_display_state_module;
extern const tsp_proto_module tsp_energy_module;
extern const tsp_proto_module tsp_frame_timeline_module;
extern const tsp_proto_module tsp_gpu_counter_module;
extern const tsp_proto_module tsp_gpu_memory_module;
extern const tsp_proto_module tsp_package_module;
extern const tsp_proto_module tsp_power_rail_module;
extern const tsp_proto_module tsp_property_module;
extern const tsp_proto_module tsp_residency_module;

const tsp_proto_module *const tsp_android_packet_modules[] = {
    &tsp_android_log_module, &tsp_battery_module,        &tsp_display_state_module,
    &tsp_energy_module,      &tsp_frame_timeline_module, &tsp_gpu_counter_module,
    &tsp_gpu_memory_module,  &tsp_package_module,        &tsp_power_rail_module,
    &tsp_property_module,    &tsp_residency_module,      NULL,
};
