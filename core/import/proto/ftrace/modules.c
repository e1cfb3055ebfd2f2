#include "core/import/proto/module.h"

const tsp_proto_module *const tsp_ftrace_packet_modules[] = {
    NULL,
};
