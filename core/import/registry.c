#include "core/import/registry.h"

#include "core/import/json/json.h"

const tsp_format *const tsp_formats[] = {
    &tsp_json_format,
    NULL,
};
