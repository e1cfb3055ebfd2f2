/* modules.c: the modules that read packets. A new one is a file and two lines here. */
#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_chrome_metadata_module;
extern const tsp_proto_module tsp_clock_snapshot_module;
extern const tsp_proto_module tsp_session_module;
extern const tsp_proto_module tsp_trace_stats_module;
extern const tsp_proto_module tsp_track_event_module;
extern const tsp_proto_module tsp_trigger_module;

static const tsp_proto_module *const core_modules[] = {
    &tsp_chrome_metadata_module,
    &tsp_clock_snapshot_module,
    &tsp_session_module,
    &tsp_trace_stats_module,
    &tsp_track_event_module,
    &tsp_trigger_module,
    NULL,
};

extern const tsp_proto_module *const tsp_ftrace_packet_modules[];
extern const tsp_proto_module *const tsp_system_packet_modules[];
extern const tsp_proto_module *const tsp_profile_packet_modules[];
extern const tsp_proto_module *const tsp_android_packet_modules[];

const tsp_proto_module *const *const tsp_proto_module_lists[] = {
    core_modules,
    tsp_ftrace_packet_modules,
    tsp_system_packet_modules,
    tsp_android_packet_modules,
    tsp_profile_packet_modules,
    NULL,
};
