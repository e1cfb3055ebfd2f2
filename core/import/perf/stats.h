/* stats.h: what a perf recording may have lost, and what may be wrong with its file. */
#pragma once

#include "core/base/system.h"
#include "core/track/stats.h"

#define TSP_PERF_STATS(X)                                                                     \
  X(perf_cpu_lost_records, DATA_LOSS, TRACE, "Records that perf lost to a full buffer")       \
  X(perf_lost_samples, DATA_LOSS, TRACE, "Samples that the kernel dropped")                   \
  X(perf_throttled, NOTICE, TRACE, "Times that the kernel paused sampling to limit its rate") \
  X(perf_unknown_record_type, NOTICE, ANALYSIS, "Skipped records of unknown types")           \
  X(perf_record_skipped, ERROR, ANALYSIS, "Damaged records")                                  \
  X(perf_file_truncated, DATA_LOSS, TRACE, "Recordings that are cut off or unfinished")       \
  X(perf_file_in_folder, DATA_LOSS, TRACE,                                                    \
    "Recordings made with --threads, whose samples are in other files and are not read")      \
  X(perf_decompression_failed, DATA_LOSS, TRACE, "Compressed records that could not be read") \
  X(perf_feature_damaged, ERROR, TRACE, "Damaged sections that describe the recording")       \
  X(perf_aux_ignored, NOTICE, TRACE, "Bytes of hardware trace, which is not decoded")         \
  X(perf_dummy_mapping_used, INFO, ANALYSIS, "Places in code that lie in no known mapping")   \
  X(perf_tracepoint_unknown_format, ERROR, TRACE,                                             \
    "Tracepoint samples whose format is missing or does not fit")                             \
  X(perf_tracepoint_unsupported, ERROR, ANALYSIS,                                             \
    "Tracepoint samples not decoded, because this build lacks libtraceevent: " TSP_SEE_REMOTE)
TSP_PERF_STATS(TSP_DECLARE_STAT)
