/* stats.h: what the JSON importer counts. */
#pragma once

#include "core/track/stats.h"

#define TSP_JSON_STATS(X)                                                                        \
  X(json_tokenizer_failure, ERROR, TRACE, "JSON records that are damaged or lack ph or ts")      \
  X(json_parser_failure, ERROR, TRACE, "JSON events or values that lack what their phase needs") \
  X(json_damaged_args, ERROR, TRACE, "JSON events whose args could only be read in part")        \
  X(json_truncated, DATA_LOSS, TRACE, "JSON traces that are cut off")                            \
  X(json_unsupported_phase, NOTICE, TRACE, "JSON events of a phase that is not imported")        \
  X(legacy_v8_cpu_profile_invalid_callsite, ERROR, TRACE, "V8 profile nodes that lack a parent") \
  X(legacy_v8_cpu_profile_invalid_sample, ERROR, TRACE, "V8 samples that lack a node or a time") \
  X(json_system_trace_skipped, NOTICE, TRACE, "systemTraceEvents values that are not text")      \
  X(json_display_time_unit, INFO, TRACE, "displayTimeUnit keys, which do not change any time")   \
  X(slice_spill_overlapping_complete_event, ERROR, ANALYSIS,                                     \
    "Slices moved to a side track for partly overlapping another of their thread")
TSP_JSON_STATS(TSP_DECLARE_STAT)
