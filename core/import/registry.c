#include "core/import/registry.h"

#include "core/import/ftrace_text/ftrace_text.h"
#include "core/import/json/json.h"
#include "core/import/proto/proto.h"

const tsp_format *const tsp_formats[] = {
    &tsp_json_format,
    &tsp_proto_format,
    &tsp_ftrace_text_format,
    NULL,
};
