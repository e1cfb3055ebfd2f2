#include "core/import/proto/module.h"

const tsp_proto_module *const tsp_system_packet_modules[] = {
    NULL,
};
