#include "core/import/registry.h"

const tsp_format *const tsp_formats[] = {
    NULL,
};
