/* stats.h: what the modules for profiles count. Those of heapprofd are kept for each pid. */
#pragma once

#include "core/track/stats.h"

#define TSP_CALLSTACK_STATS(X)                                                                 \
  X(stackprofile_empty_callstack, ERROR, TRACE, "Call stacks that have no frames")             \
  X(stackprofile_invalid_string_id, ERROR, TRACE, "Frames or mappings whose text is missing")  \
  X(stackprofile_invalid_mapping_id, ERROR, TRACE, "Frames whose mapping is missing")          \
  X(stackprofile_invalid_frame_id, ERROR, TRACE, "Call stacks that have a missing frame")      \
  X(stackprofile_invalid_callstack_id, ERROR, TRACE, "Samples whose call stack is missing")    \
  X(stackprofile_parser_error, ERROR, TRACE, "Profile packets or samples that cannot be used") \
  X(streaming_profile_invalid_timestamp, ERROR, ANALYSIS, "Chrome samples with a negative time")

#define TSP_PERF_SAMPLE_STATS(X)                                                                \
  X(perf_samples_skipped, ERROR, ANALYSIS, "Samples whose stack the profiler could not read")   \
  X(perf_samples_skipped_dataloss, DATA_LOSS, TRACE, "Stacks lost to the profiler's own queue") \
  X(perf_guardrail_stop_ts, DATA_LOSS, TRACE, "Time when the profiler stopped at its limits")   \
  X(perf_process_shard_count, INFO, TRACE, "Groups that the processes were divided into")       \
  X(perf_chosen_process_shard, INFO, TRACE, "The group that was sampled")

#define TSP_HEAP_PROFILE_STATS(X)                                                                \
  X(heapprofd_buffer_corrupted, ERROR, TRACE, "Heap dumps from a corrupted buffer")              \
  X(heapprofd_hit_guardrail, ERROR, TRACE, "Heap dumps that the profiler's limits cut short")    \
  X(heapprofd_buffer_overran, DATA_LOSS, TRACE, "Heap dumps that a full buffer cut short")       \
  X(heapprofd_client_error, ERROR, TRACE, "Code of the error that ended a heap profile")         \
  X(heapprofd_client_disconnected, INFO, TRACE, "Heap dumps of a process that had gone")         \
  X(heapprofd_malformed_packet, ERROR, TRACE, "Heap samples whose totals went down")             \
  X(heapprofd_missing_packet, ERROR, TRACE, "Gaps among the packets of heap dumps")              \
  X(heapprofd_rejected_concurrent, ERROR, TRACE, "Heap dumps refused for a rival profile")       \
  X(heapprofd_non_finalized_profile, ERROR, TRACE, "Heap dumps dropped for lack of their end")   \
  X(heapprofd_sampling_interval_adjusted, INFO, TRACE, "Bytes added to the sampling interval")   \
  X(heapprofd_unwind_time_us, INFO, TRACE, "Microseconds spent on unwinding")                    \
  X(heapprofd_unwind_samples, INFO, TRACE, "Stacks unwound")                                     \
  X(heapprofd_client_spinlock_blocked, INFO, TRACE, "Microseconds that the process was held up") \
  X(heapprofd_last_profile_timestamp, INFO, TRACE, "Time of the last heap dump")

TSP_CALLSTACK_STATS(TSP_DECLARE_STAT)
TSP_PERF_SAMPLE_STATS(TSP_DECLARE_STAT)
TSP_HEAP_PROFILE_STATS(TSP_DECLARE_STAT)
