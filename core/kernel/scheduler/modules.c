#include "core/kernel/modules.h"

const tsp_kernel_module *const tsp_scheduler_modules[] = {
    NULL,
};
