/* stats.h: counts of what went wrong in a load, and of what the recorder says that it lost.
 *
 * A module lists its counters once, by the names that the `stats` table shows:
 *
 *   #define JSON_STATS(X) X(json_parser_failure, ERROR, TRACE, "Events that could not be read")
 *   JSON_STATS(TSP_DECLARE_STAT)                  // in a header: tsp_stat_json_parser_failure
 *   TSP_DEFINE_STATS(tsp_json_stats, JSON_STATS)  // in one source file: those, and a list of them
 *
 * A description is a short plural phrase that reads well before a count, as the load's summary
 * prints it. Calls unwind when memory runs out (see memory.h). Threads: each has its own tsp_stats.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/store/builder.h"
#include "core/store/interner.h"

typedef enum tsp_severity {
  TSP_SEVERITY_INFO, /* Left out of the load's summary. */
  TSP_SEVERITY_NOTICE,
  TSP_SEVERITY_DATA_LOSS,
  TSP_SEVERITY_ERROR,
} tsp_severity;

typedef enum tsp_stat_source { TSP_STAT_FROM_TRACE, TSP_STAT_FROM_ANALYSIS } tsp_stat_source;

typedef struct tsp_stat {
  const char *name;
  tsp_severity severity;
  tsp_stat_source source;
  const char *description;
} tsp_stat;

#define TSP_DECLARE_STAT(name, severity, source, description) extern const tsp_stat tsp_stat_##name;
#define TSP_DEFINE_STAT(name, severity, source, description)                                \
  const tsp_stat tsp_stat_##name = {#name, TSP_SEVERITY_##severity, TSP_STAT_FROM_##source, \
                                    description};
#define TSP_LIST_STAT(name, severity, source, description) &tsp_stat_##name,
#define TSP_DEFINE_STATS(list, STATS) \
  STATS(TSP_DEFINE_STAT)              \
  const tsp_stat *const list[] = {STATS(TSP_LIST_STAT) NULL};

/* What the trackers and the loader count, whatever the format. */
#define TSP_COMMON_STATS(X)                                                                \
  X(input_truncated, DATA_LOSS, TRACE, "Compressed inputs that are cut off or damaged")    \
  X(input_skipped, INFO, TRACE, "Inputs that were skipped")                                \
  X(input_not_aligned, INFO, ANALYSIS, "Inputs whose clock is not tied to the others'")    \
  X(trace_sorter_negative_timestamp_dropped, ERROR, TRACE,                                 \
    "Events dropped for a negative timestamp")                                             \
  X(slice_negative_duration, ERROR, ANALYSIS, "Slices dropped for a negative duration")    \
  X(slice_max_depth_exceeded, ERROR, ANALYSIS, "Slices dropped for nesting over 512 deep") \
  X(slice_drop_overlapping_complete_event, ERROR, ANALYSIS,                                \
    "Slices dropped for partly overlapping another on their track")                        \
  X(slice_end_without_begin, NOTICE, ANALYSIS, "Slice ends that match no open slice")      \
  X(misplaced_end_event, DATA_LOSS, ANALYSIS,                                              \
    "Open slices cut short by the end of the slice around them")                           \
  X(flow_duplicate_id, ERROR, TRACE, "Flow starts that reuse the id of an open flow")      \
  X(flow_no_enclosing_slice, ERROR, TRACE, "Flow events that lie in no slice")             \
  X(flow_step_without_start, INFO, TRACE, "Flow steps that have no start")                 \
  X(flow_end_without_start, INFO, TRACE, "Flow ends that have no start")                   \
  X(flow_invalid_id, ERROR, TRACE, "Flow events that have no usable id")                   \
  X(flow_without_direction, ERROR, TRACE, "Flow events that are neither in nor out")
TSP_COMMON_STATS(TSP_DECLARE_STAT)
extern const tsp_stat *const tsp_common_stats[];

typedef struct tsp_stats {
  tsp_map positions; /* From a stat and an index to its entry, plus one. */
  TSP_ARRAY(struct tsp_stat_entry) entries;
} tsp_stats;

/* The index of a stat that is not kept for each CPU or buffer. */
#define TSP_NO_INDEX TSP_NULL

void tsp_stats_init(tsp_stats *stats, tsp_memory *memory);
void tsp_stats_clear(tsp_stats *stats);

/* Counts one problem, at a byte of the (decompressed) input or at a timestamp. */
void tsp_stats_at_byte(tsp_stats *stats, const tsp_stat *stat, uint64_t offset);
void tsp_stats_at_time(tsp_stats *stats, const tsp_stat *stat, int64_t ts);

void tsp_stats_add(tsp_stats *stats, const tsp_stat *stat, int64_t index, int64_t amount);
/* Only for the draft's own stats, since merging adds. */
void tsp_stats_set(tsp_stats *stats, const tsp_stat *stat, int64_t index, int64_t value);

/* Gives a row, 0 if nothing is counted, to each stat of a list that ends with NULL. */
void tsp_stats_declare(tsp_stats *stats, const tsp_stat *const *list);

/* Moves the counts of `from` into `stats`. */
void tsp_stats_merge(tsp_stats *stats, tsp_stats *from);

/* Fills the `stats` table, and appends one line for each kind of problem to `summary`. */
void tsp_stats_finish(tsp_stats *stats, tsp_builder *table, tsp_interner *strings,
                      const char *prefix, tsp_buffer *summary);
