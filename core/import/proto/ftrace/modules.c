#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_ftrace_module;

const tsp_proto_module *const tsp_ftrace_packet_modules[] = {
    &tsp_ftrace_module,
    NULL,
};
