/* spans.c: see spans.h. A counting sort makes the groups. It is stable, so input that came in order
 * of time, as the trace's tables do, needs nothing more. */
#include "core/sql/operators/spans.h"

#include <stdlib.h>

static int64_t read_time(const tsp_rowset *rows, size_t column, tsp_row row) {
  tsp_item item = tsp_rowset_get(rows, column, row);
  if (TSP_LIKELY(item.kind == TSP_ITEM_INTEGER)) return item.cell;
  tsp_value value = tsp_rowset_value(rows, column, row);
  if (value.type == TSP_VALUE_NULL) return 0;
  if (value.type != TSP_VALUE_REAL) return strtoll(value.bytes.data, NULL, 10);
  return value.real >= 0x1p63 ? INT64_MAX : (int64_t)fmax(value.real, -0x1p63);
}

static tsp_span read_span(const tsp_rowset *rows, tsp_row row) {
  int64_t ts = read_time(rows, TSP_SPAN_TS, row);
  int64_t dur = read_time(rows, TSP_SPAN_DUR, row);
  int64_t end = ts;
  if (dur > 0 && __builtin_add_overflow(ts, dur, &end)) end = INT64_MAX;
  return (tsp_span){ts, end, row, dur < 0};
}

static int compare_spans(const void *first, const void *second) {
  const tsp_span *a = first;
  const tsp_span *b = second;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  if (a->end != b->end) return a->end < b->end ? -1 : 1;
  return a->row < b->row ? -1 : a->row > b->row;
}

static void sort_spans(tsp_span *spans, size_t count) {
  size_t ordered = 1;
  while (ordered < count && compare_spans(&spans[ordered - 1], &spans[ordered]) < 0) ordered++;
  if (ordered < count) qsort(spans, count, sizeof *spans, compare_spans);
}

tsp_status tsp_spans_arrange(const tsp_rowset *rows, const uint32_t *groups, size_t group_count,
                             tsp_pulse *pulse, tsp_span_groups *out) {
  size_t *starts = tsp_alloc(rows->memory, (group_count + 2) * sizeof *starts);
  for (tsp_row row = 0; row < rows->count; row++) {
    size_t group = groups ? groups[row] : 0;
    if (group != TSP_NO_GROUP) starts[group + 2]++;
  }
  for (size_t group = 0; group < group_count; group++) starts[group + 2] += starts[group + 1];

  tsp_span *spans = tsp_alloc(rows->memory, starts[group_count + 1] * sizeof *spans);
  size_t *next = starts + 1; /* Once filled, each group's end is the next group's start. */
  for (tsp_row row = 0; row < rows->count; row++) {
    size_t group = groups ? groups[row] : 0;
    if (group != TSP_NO_GROUP) spans[next[group]++] = read_span(rows, row);
    TSP_TRY(tsp_operator_pulse(pulse, 1));
  }
  for (size_t group = 0; group < group_count; group++) {
    size_t count = starts[group + 1] - starts[group];
    sort_spans(spans + starts[group], count);
    TSP_TRY(tsp_operator_pulse(pulse, count));
  }
  *out = (tsp_span_groups){spans, starts};
  return TSP_OK;
}
