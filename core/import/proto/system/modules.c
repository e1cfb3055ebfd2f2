/* modules.c: the modules that read what the recorder learns from /proc and /sys. */
#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_cpu_info_module;
extern const tsp_proto_module tsp_process_stats_module;
extern const tsp_proto_module tsp_process_tree_module;
extern const tsp_proto_module tsp_system_info_module;
extern const tsp_proto_module tsp_system_stats_module;

const tsp_proto_module *const tsp_system_packet_modules[] = {
    &tsp_cpu_info_module,    &tsp_process_stats_module, &tsp_process_tree_module,
    &tsp_system_info_module, &tsp_system_stats_module,  NULL,
};
