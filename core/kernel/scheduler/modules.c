#include "core/kernel/modules.h"

extern const tsp_kernel_module tsp_switches_module;
extern const tsp_kernel_module tsp_tasks_module;
extern const tsp_kernel_module tsp_lttng_tasks_module;

const tsp_kernel_module *const tsp_scheduler_modules[] = {
    &tsp_switches_module,
    &tsp_tasks_module,
    &tsp_lttng_tasks_module,
    NULL,
};
