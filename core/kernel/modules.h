/* modules.h: the modules of kernel events (see module.h). */
#pragma once

#include "core/kernel/module.h"

/* Each ends with NULL. An event goes to the lists in this order. */
extern const tsp_kernel_module *const tsp_scheduler_modules[];
extern const tsp_kernel_module *const tsp_subsystem_modules[];
extern const tsp_kernel_module *const tsp_android_kernel_modules[];
