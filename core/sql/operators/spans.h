/* spans.h: puts the rows of a set in the order that a sweep needs: by group, then by time. */
#pragma once

#include "core/sql/operators/cursor.h"

/* The set's first two columns. */
enum { TSP_SPAN_TS, TSP_SPAN_DUR };

#define TSP_NO_GROUP UINT32_MAX

typedef struct tsp_span {
  int64_t ts;
  int64_t end; /* The same as `ts` for an instant, and for a span that is unfinished. */
  tsp_row row;
  bool unfinished; /* Its duration is negative. */
} tsp_span;

typedef struct tsp_span_list {
  const tsp_span *items;
  size_t count;
} tsp_span_list;

typedef struct tsp_span_groups {
  tsp_span *spans;
  size_t *starts; /* Group g has spans[starts[g]] up to spans[starts[g + 1]]. */
} tsp_span_groups;

/* `groups` has each row's group, or TSP_NO_GROUP to leave it out; NULL puts all in group 0. Times
 * are read as CAST would read them, and NULL as 0. The result is in the set's scope. May unwind. */
tsp_status tsp_spans_arrange(const tsp_rowset *rows, const uint32_t *groups, size_t group_count,
                             tsp_pulse *pulse, tsp_span_groups *out);

static inline void tsp_spans_release(const tsp_rowset *rows, const tsp_span_groups *groups) {
  tsp_release(rows->memory, groups->spans);
  tsp_release(rows->memory, groups->starts);
}

static inline tsp_span_list tsp_spans_of(const tsp_span_groups *groups, size_t group) {
  size_t start = groups->starts[group];
  return (tsp_span_list){groups->spans + start, groups->starts[group + 1] - start};
}

/* The time from `ts` to `end`, or the longest there is. */
static inline int64_t tsp_span_duration(int64_t ts, int64_t end) {
  int64_t dur = 0;
  return __builtin_sub_overflow(end, ts, &dur) ? INT64_MAX : dur;
}
