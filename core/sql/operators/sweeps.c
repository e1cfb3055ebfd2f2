/* sweeps.c: see sweeps.h. An interval with a negative duration never ends. */
#include "core/sql/operators/sweeps.h"

#include <stdlib.h>

#include "core/sql/operators/bulk.h"

typedef struct sweeper {
  const tsp_intervals *set;
  int64_t argument;
  tsp_pulse *pulse;
  tsp_rowset *out;
  tsp_item keys[TSP_INTERSECT_MAX_KEYS];
  TSP_ARRAY(tsp_span) work; /* Empty when a pass starts. */
} sweeper;

/* Adds a row, whose values are for the caller to put. */
static void emit(sweeper *self, int64_t ts, int64_t end) {
  tsp_rowset_pack(self->out);
  tsp_row row = tsp_rowset_add(self->out, 1);
  tsp_rowset_put(self->out, TSP_SPAN_TS, row, tsp_integer_item(ts));
  tsp_rowset_put(self->out, TSP_SPAN_DUR, row, tsp_integer_item(tsp_span_duration(ts, end)));
  for (size_t i = 0; i < self->set->key_count; i++)
    tsp_rowset_put(self->out, TSP_INTERSECT_KEY + i, row, self->keys[i]);
}

static void put(sweeper *self, size_t position, tsp_item item) {
  tsp_rowset_put(self->out, TSP_INTERSECT_ID + position, self->out->count - 1, item);
}

static void put_id(sweeper *self, size_t position, const tsp_span *span) {
  tsp_value id = tsp_rowset_value(&self->set->rows, TSP_INTERSECT_ID, span->row);
  put(self, position, tsp_rowset_keep(self->out, id));
}

static void push(sweeper *self, const tsp_span *span) {
  *TSP_PUSH(self->out->memory, &self->work) = *span;
}

static int64_t end_of(const tsp_span *span) {
  return span->unfinished ? INT64_MAX : span->end;
}

static tsp_status merge(sweeper *self, tsp_span_list spans) {
  for (size_t at = 0; at < spans.count;) {
    int64_t ts = spans.items[at].ts;
    int64_t end = spans.items[at++].end;
    for (; at < spans.count && spans.items[at].ts <= (__int128)end + self->argument; at++)
      end = TSP_MAX(end, spans.items[at].end);
    emit(self, ts, end);
  }
  return TSP_OK;
}

static int by_end(const void *first, const void *second) {
  const tsp_span *a = first;
  const tsp_span *b = second;
  return (a->end > b->end) - (a->end < b->end);
}

/* Steps through the distinct times at which intervals start or end. */
typedef struct moments {
  tsp_span_list starts, ends;
  size_t started, ended; /* How many of each list the steps have passed. */
} moments;

static moments moments_of(sweeper *self, tsp_span_list spans) {
  for (size_t i = 0; i < spans.count; i++)
    if (!spans.items[i].unfinished) push(self, &spans.items[i]);
  if (self->work.count) qsort(self->work.items, self->work.count, sizeof(tsp_span), by_end);
  return (moments){spans, {self->work.items, self->work.count}, 0, 0};
}

static bool has_moment(const moments *self) {
  return self->started < self->starts.count || self->ended < self->ends.count;
}

static int64_t next_moment(const moments *self) {
  int64_t ts =
      self->started < self->starts.count ? self->starts.items[self->started].ts : INT64_MAX;
  return self->ended < self->ends.count ? TSP_MIN(ts, self->ends.items[self->ended].end) : ts;
}

static int64_t pass_moment(moments *self) {
  int64_t ts = next_moment(self);
  while (self->started < self->starts.count && self->starts.items[self->started].ts == ts)
    self->started++;
  while (self->ended < self->ends.count && self->ends.items[self->ended].end == ts) self->ended++;
  return ts;
}

static tsp_status count(sweeper *self, tsp_span_list spans) {
  for (moments walk = moments_of(self, spans); has_moment(&walk);) {
    int64_t ts = pass_moment(&walk);
    emit(self, ts, ts);
    put(self, 0, tsp_integer_item((int64_t)(walk.started - walk.ended)));
  }
  return TSP_OK;
}

static tsp_status cut(sweeper *self, tsp_span_list spans) {
  TSP_ARRAY(const tsp_span *) open = {0};
  moments walk = moments_of(self, spans);
  for (int64_t number = 1; has_moment(&walk); number++) {
    size_t newcomer = walk.started;
    int64_t ts = pass_moment(&walk);
    while (newcomer < walk.started) *TSP_PUSH(self->out->memory, &open) = &spans.items[newcomer++];
    TSP_TRY(tsp_operator_pulse(self->pulse, open.count));
    size_t kept = 0;
    for (size_t i = 0; i < open.count; i++) {
      bool ends = end_of(open.items[i]) == ts;
      emit(self, ts, has_moment(&walk) ? next_moment(&walk) : ts);
      put_id(self, 0, open.items[i]);
      put(self, 1, tsp_integer_item(number));
      put(self, 2, tsp_integer_item(ends));
      if (!ends) open.items[kept++] = open.items[i];
    }
    open.count = kept;
  }
  tsp_release(self->out->memory, (void *)open.items);
  return TSP_OK;
}

/* Gives the time from `*now` to `ts` to the innermost of the open intervals, closing those that
 * end on the way. */
static void flatten_until(sweeper *self, int64_t *now, int64_t ts) {
  for (; self->work.count; self->work.count--) {
    const tsp_span *innermost = &self->work.items[self->work.count - 1];
    int64_t end = TSP_MIN(innermost->end, ts);
    if (end > *now) {
      emit(self, *now, end);
      put_id(self, 0, innermost);
      put_id(self, 1, self->work.items);
      *now = end;
    }
    if (innermost->end > ts) break;
  }
  *now = ts;
}

static tsp_status flatten(sweeper *self, tsp_span_list spans) {
  int64_t now = INT64_MIN;
  for (size_t first = 0, last = 0; first < spans.count; first = last) {
    while (last < spans.count && spans.items[last].ts == spans.items[first].ts) last++;
    flatten_until(self, &now, spans.items[first].ts);
    /* Of those that start together the longest is outermost, and of equals the first given. */
    for (size_t high = last, low = last; high > first; high = low) {
      while (low > first && spans.items[low - 1].end == spans.items[high - 1].end) low--;
      for (size_t i = low; i < high; i++) push(self, &spans.items[i]);
    }
  }
  flatten_until(self, &now, INT64_MAX);
  return TSP_OK;
}

static double value_of(const sweeper *self, const tsp_span *sample) {
  return tsp_rowset_value(&self->set->rows, TSP_SAMPLE_VALUE, sample->row).real;
}

static void put_real(sweeper *self, size_t position, double real) {
  put(self, position, tsp_rowset_keep(self->out, (tsp_value){TSP_VALUE_REAL, .real = real}));
}

static tsp_status hold(sweeper *self, tsp_span_list samples) {
  for (size_t i = 0; i < samples.count; i++) {
    const tsp_span *sample = &samples.items[i];
    double value = value_of(self, sample);
    bool repeats =
        i >= 2 && value == value_of(self, sample - 1) && value == value_of(self, sample - 2);
    bool precedes_change = i + 1 < samples.count && value != value_of(self, sample + 1);
    if (!repeats || precedes_change) push(self, sample);
  }
  for (size_t i = 0; i < self->work.count; i++) {
    const tsp_span *sample = &self->work.items[i];
    bool is_last = i + 1 == self->work.count;
    emit(self, sample->ts, is_last ? self->argument : sample[1].ts);
    put_id(self, 0, sample);
    put_real(self, 1, value_of(self, sample));
    if (!is_last) put_real(self, 2, value_of(self, sample + 1));
    if (i) put_real(self, 3, value_of(self, sample) - value_of(self, sample - 1));
  }
  return TSP_OK;
}

typedef tsp_status pass(sweeper *self, tsp_span_list spans);

static pass *find_pass(tsp_str name) {
  static const struct {
    const char *name;
    pass *run;
  } passes[] = {
      {"merge", merge}, {"count", count}, {"flatten", flatten}, {"cut", cut}, {"hold", hold},
  };
  for (size_t i = 0; i < TSP_COUNT_OF(passes); i++)
    if (tsp_str_is(name, passes[i].name)) return passes[i].run;
  return NULL;
}

tsp_status tsp_sweep(tsp_str name, const tsp_intervals *set, int64_t argument, tsp_pulse *pulse,
                     tsp_rowset *out, tsp_error *err) {
  pass *run = find_pass(name);
  if (!run) return tsp_fail(err, TSP_BAD_INPUT, "unknown sweep '%.*s'", TSP_STR_ARGS(name));
  tsp_span_groups groups = tsp_spans_arrange(&set->rows, set->group_of_row, set->keys.count);
  sweeper self = {set, argument, pulse, .out = out};
  for (tsp_row group = 0; group < set->keys.count; group++) {
    for (size_t i = 0; i < set->key_count; i++)
      self.keys[i] = tsp_rowset_keep(out, tsp_rowset_value(&set->keys, i, group));
    tsp_span_list spans = tsp_spans_of(&groups, group);
    self.work.count = 0;
    TSP_TRY(run(&self, spans));
    TSP_TRY(tsp_operator_pulse(pulse, spans.count));
  }
  tsp_release(out->memory, self.work.items);
  tsp_spans_release(&groups);
  return TSP_OK;
}
