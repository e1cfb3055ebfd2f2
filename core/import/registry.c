#include "core/import/registry.h"

#include "core/import/collapsed/collapsed.h"
#include "core/import/ctf/ctf.h"
#include "core/import/ftrace_text/ftrace_text.h"
#include "core/import/json/json.h"
#include "core/import/log/log.h"
#include "core/import/perf/perf.h"
#include "core/import/perf_script/perf_script.h"
#include "core/import/pprof/pprof.h"
#include "core/import/proto/proto.h"

/* The first that knows an input takes it, so the stricter of two that look alike comes first.
 * Logs precede JSON, which also may start with a bracket. Collapsed stacks are the least strict. */
const tsp_format *const tsp_formats[] = {
    &tsp_ctf_format,
    &tsp_perf_format,
    &tsp_dmesg_format,
    &tsp_cloud_init_format,
    &tsp_waagent_format,
    &tsp_logcat_format,
    &tsp_json_format,
    &tsp_pprof_format,
    &tsp_proto_format,
    &tsp_perf_script_format,
    &tsp_ftrace_text_format,
    &tsp_collapsed_format,
    NULL,
};
