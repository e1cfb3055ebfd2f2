#include "core/track/bounds.h"

#include "core/store/schema.h"

enum { NO_DURATION = -1 };

/* The tables whose rows count as activity. Their timestamps are never changed once written, so the
 * bounds of their blocks are exact. */
static const struct {
  tsp_table_id table;
  int ts, dur;
} timed[] = {
    {TSP_TABLE_slice, TSP_COL_slice_ts, TSP_COL_slice_dur},
    {TSP_TABLE_sched, TSP_COL_sched_ts, TSP_COL_sched_dur},
    {TSP_TABLE_thread_state, TSP_COL_thread_state_ts, TSP_COL_thread_state_dur},
    {TSP_TABLE_counter, TSP_COL_counter_ts, NO_DURATION},
    {TSP_TABLE_ftrace_event, TSP_COL_ftrace_event_ts, NO_DURATION},
    {TSP_TABLE_android_logs, TSP_COL_android_logs_ts, NO_DURATION},
    {TSP_TABLE_log, TSP_COL_log_ts, NO_DURATION},
    {TSP_TABLE_perf_sample, TSP_COL_perf_sample_ts, NO_DURATION},
    {TSP_TABLE_cpu_profile_stack_sample, TSP_COL_cpu_profile_stack_sample_ts, NO_DURATION},
    {TSP_TABLE_heap_profile_allocation, TSP_COL_heap_profile_allocation_ts, NO_DURATION},
};

static int64_t end_of(int64_t ts, int64_t dur) {
  int64_t end = 0;
  return __builtin_add_overflow(ts, TSP_MAX(dur, 0), &end) ? INT64_MAX : end;
}

/* Reads only the blocks whose bounds allow a later end than the one known. */
static int64_t latest_end(const tsp_column *ts, const tsp_column *dur, int64_t end) {
  for (size_t i = tsp_block_count(ts->row_count); i-- > 0;) {
    if (end_of(ts->blocks[i].max, dur->blocks[i].max) <= end) continue;
    tsp_row first = (tsp_row)(i * TSP_BLOCK_ROWS);
    for (tsp_row row = first; row < TSP_MIN(first + TSP_BLOCK_ROWS, ts->row_count); row++) {
      int64_t row_end = end_of(tsp_column_get(ts, row), tsp_column_get(dur, row));
      end = TSP_MAX(end, row_end);
    }
  }
  return end;
}

void tsp_bounds_write(const tsp_table *tables, tsp_builder *bounds) {
  int64_t start = INT64_MAX;
  int64_t end = 0; /* As in Perfetto, even if every time is negative. */
  for (size_t i = 0; i < TSP_COUNT_OF(timed); i++) {
    const tsp_column *columns = tables[timed[i].table].columns;
    const tsp_column *ts = &columns[timed[i].ts];
    if (ts->max == TSP_NULL) continue;
    start = TSP_MIN(start, ts->min);
    end = TSP_MAX(end, ts->max);
    if (timed[i].dur != NO_DURATION) end = latest_end(ts, &columns[timed[i].dur], end);
  }
  if (start > end)
    start = 0;
  else if (start == end)
    end = end_of(start, 1); /* A trace with any event in it has a length. */
  tsp_row row = tsp_builder_add(bounds);
  tsp_builder_set(bounds, row, TSP_COL_trace_bounds_start_ts, start);
  tsp_builder_set(bounds, row, TSP_COL_trace_bounds_end_ts, end);
}
