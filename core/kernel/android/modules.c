#include "core/kernel/modules.h"

extern const tsp_kernel_module tsp_atrace_module;
extern const tsp_kernel_module tsp_binder_module;

const tsp_kernel_module *const tsp_android_kernel_modules[] = {
    &tsp_atrace_module,
    &tsp_binder_module,
    NULL,
};
