/* modules.c: the modules that read what the recorder learns from /proc and /sys. */
#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_process_tree_module;

const tsp_proto_module *const tsp_system_packet_modules[] = {
    &tsp_process_tree_module,
    NULL,
};
