#include "core/kernel/modules.h"

extern const tsp_kernel_module tsp_atrace_module;
extern const tsp_kernel_module tsp_binder_module;
extern const tsp_kernel_module tsp_process_memory_module;
extern const tsp_kernel_module tsp_heaps_module;
extern const tsp_kernel_module tsp_reclaim_module;

const tsp_kernel_module *const tsp_android_kernel_modules[] = {
    &tsp_atrace_module, &tsp_binder_module,  &tsp_process_memory_module,
    &tsp_heaps_module,  &tsp_reclaim_module, NULL,
};
