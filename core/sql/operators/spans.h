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
  const tsp_rowset *set;
  tsp_row *rows;   /* By group. NULL if all are in one. */
  size_t *starts;  /* Group g has rows[starts[g]] up to rows[starts[g + 1]]. */
  tsp_span *spans; /* Of one group at a time, with room for the largest. */
  size_t loaded;   /* That group, plus one. */
  size_t loaded_count;
  int64_t from, to; /* Spans that end before the one or start after the other are left out. */
} tsp_span_groups;

/* `groups` has each row's group, or TSP_NO_GROUP to leave it out; NULL puts all in group 0. The
 * result is in the set's scope. May unwind. */
tsp_span_groups tsp_spans_arrange(const tsp_rowset *rows, const uint32_t *groups,
                                  size_t group_count);
void tsp_spans_release(const tsp_span_groups *groups);

/* A group's spans by start and then end, which last until another group is asked for. */
tsp_span_list tsp_spans_of(tsp_span_groups *groups, size_t group);

/* Writes the ts or dur of the block that starts at row `first`, as tsp_spans_time() reads it. */
void tsp_spans_read_block(const tsp_rowset *rows, size_t column, tsp_row first, int64_t *out);

/* A ts or dur as CAST would read it, and NULL as 0. */
int64_t tsp_spans_time(const tsp_rowset *rows, size_t column, tsp_row row);

/* The time from `ts` to `end`, or the longest there is. */
static inline int64_t tsp_span_duration(int64_t ts, int64_t end) {
  int64_t dur = 0;
  return __builtin_sub_overflow(end, ts, &dur) ? INT64_MAX : dur;
}

static inline int64_t tsp_span_end(int64_t ts, int64_t dur) {
  int64_t end = ts;
  return dur > 0 && __builtin_add_overflow(ts, dur, &end) ? INT64_MAX : end;
}
