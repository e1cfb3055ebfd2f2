/* modules.c: the modules that read stack samples and heap profiles. */
#include "core/import/proto/module.h"

extern const tsp_proto_module tsp_chrome_samples_module;
extern const tsp_proto_module tsp_frame_names_module;
extern const tsp_proto_module tsp_heap_profile_module;
extern const tsp_proto_module tsp_perf_sample_module;

const tsp_proto_module *const tsp_profile_packet_modules[] = {
    &tsp_chrome_samples_module,
    &tsp_frame_names_module,
    &tsp_heap_profile_module,
    &tsp_perf_sample_module,
    NULL,
};
