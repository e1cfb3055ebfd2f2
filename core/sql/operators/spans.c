/* spans.c: see spans.h. A counting sort makes the groups. It is stable, so input that came in order
 * of time, as the trace's tables do, needs nothing more. */
#include "core/sql/operators/spans.h"

#include <stdlib.h>

#include "core/sql/operators/bulk.h"

int64_t tsp_spans_time(const tsp_rowset *rows, size_t column, tsp_row row) {
  tsp_item item = tsp_rowset_get(rows, column, row);
  if (TSP_LIKELY(item.kind == TSP_ITEM_INTEGER)) return item.cell;
  tsp_value value = tsp_rowset_value(rows, column, row);
  if (value.type == TSP_VALUE_NULL) return 0;
  if (value.type != TSP_VALUE_REAL) return strtoll(value.bytes.data, NULL, 10);
  return value.real >= 0x1p63 ? INT64_MAX : (int64_t)fmax(value.real, -0x1p63);
}

void tsp_spans_read_block(const tsp_rowset *rows, size_t column, tsp_row first, int64_t *out) {
  size_t count = TSP_MIN(rows->count - first, TSP_BLOCK_ROWS);
  if (tsp_rowset_read_integers(rows, column, first, out)) return;
  for (tsp_row i = 0; i < count; i++) out[i] = tsp_spans_time(rows, column, first + i);
}

/* The rows ascend. */
static void read_times(const tsp_rowset *set, size_t column, const tsp_row *rows, size_t count,
                       int64_t *out) {
  if (count == TSP_BLOCK_ROWS && rows[0] % count == 0 && rows[count - 1] - rows[0] == count - 1) {
    tsp_spans_read_block(set, column, rows[0], out);
  } else if (tsp_rowset_pick(set, column, rows, count, out) == TSP_ITEM_INTEGER) {
    for (size_t i = 0; i < count; i++) out[i] = out[i] == TSP_NULL ? 0 : out[i];
  } else {
    for (size_t i = 0; i < count; i++) out[i] = tsp_spans_time(set, column, rows[i]);
  }
}

static void load_spans(tsp_span_groups *groups, const tsp_row *rows, size_t count) {
  int64_t ts[TSP_BLOCK_ROWS];
  int64_t dur[TSP_BLOCK_ROWS];
  read_times(groups->set, TSP_SPAN_TS, rows, count, ts);
  read_times(groups->set, TSP_SPAN_DUR, rows, count, dur);
  tsp_span *out = groups->spans + groups->loaded_count;
  int64_t from = groups->from;
  int64_t to = groups->to;
  for (size_t i = 0; i < count; i++) {
    int64_t end = tsp_span_end(ts[i], dur[i]);
    if (end >= from && ts[i] <= to) *out++ = (tsp_span){ts[i], end, rows[i], dur[i] < 0};
  }
  groups->loaded_count = (size_t)(out - groups->spans);
}

static int compare_spans(const void *first, const void *second) {
  const tsp_span *a = first;
  const tsp_span *b = second;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  if (a->end != b->end) return a->end < b->end ? -1 : 1;
  return a->row < b->row ? -1 : a->row > b->row;
}

/* If the starts are in order, only spans that start together are sorted. */
static void sort_spans(tsp_span *spans, size_t count) {
  for (size_t first = 0, last = 1; last < count; first = last++) {
    while (last < count && spans[last].ts == spans[first].ts) last++;
    if (last < count && spans[last].ts < spans[first].ts) {
      qsort(spans, count, sizeof *spans, compare_spans);
      return;
    }
    if (last - first > 1) qsort(spans + first, last - first, sizeof *spans, compare_spans);
  }
}

tsp_span_groups tsp_spans_arrange(const tsp_rowset *rows, const uint32_t *groups,
                                  size_t group_count) {
  tsp_span_groups out = {rows, .from = INT64_MIN, .to = INT64_MAX};
  out.starts = tsp_alloc(rows->memory, (group_count + 2) * sizeof(size_t));
  size_t largest = 0;
  if (groups) {
    for (tsp_row row = 0; row < rows->count; row++)
      if (groups[row] != TSP_NO_GROUP) out.starts[(size_t)groups[row] + 2]++;
    for (size_t group = 0; group < group_count; group++) {
      largest = TSP_MAX(largest, out.starts[group + 2]);
      out.starts[group + 2] += out.starts[group + 1];
    }
    out.rows = tsp_alloc(rows->memory, out.starts[group_count + 1] * sizeof(tsp_row));
    size_t *next = out.starts + 1; /* Once filled, each group's end is the next group's start. */
    for (tsp_row row = 0; row < rows->count; row++)
      if (groups[row] != TSP_NO_GROUP) out.rows[next[groups[row]]++] = row;
  } else {
    largest = out.starts[1] = rows->count;
  }
  out.spans = tsp_alloc(rows->memory, largest * sizeof(tsp_span));
  return out;
}

void tsp_spans_release(const tsp_span_groups *groups) {
  tsp_release(groups->set->memory, groups->rows);
  tsp_release(groups->set->memory, groups->starts);
  tsp_release(groups->set->memory, groups->spans);
}

static void load_group(tsp_span_groups *groups, size_t group) {
  size_t end = groups->starts[group + 1];
  groups->loaded_count = 0;
  tsp_row in_order[TSP_BLOCK_ROWS];
  for (size_t at = groups->starts[group]; at < end; at += TSP_BLOCK_ROWS) {
    size_t count = TSP_MIN(end - at, TSP_BLOCK_ROWS);
    for (size_t i = 0; !groups->rows && i < count; i++) in_order[i] = (tsp_row)(at + i);
    load_spans(groups, groups->rows ? groups->rows + at : in_order, count);
  }
  sort_spans(groups->spans, groups->loaded_count);
  groups->loaded = group + 1;
}

tsp_span_list tsp_spans_of(tsp_span_groups *groups, size_t group) {
  if (groups->loaded != group + 1) load_group(groups, group);
  return (tsp_span_list){groups->spans, groups->loaded_count};
}
