/* perf_script.h: imports the text of `perf script` and of simpleperf's report_sample.py. */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_perf_script_format;
