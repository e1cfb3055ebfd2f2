#include "core/kernel/modules.h"

const tsp_kernel_module *const tsp_android_kernel_modules[] = {
    NULL,
};
