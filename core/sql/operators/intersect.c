/* intersect.c: see intersect.h.
 *
 * One sweep visits the intervals of all the sets in order of their starts, and keeps for each set a
 * list of those that are still open. An intersection begins where the last of its intervals does,
 * so each newcomer makes one with every choice of an open interval from each other set. Nothing is
 * made that is not output. An instant stays open for its own moment only. */
#include "core/sql/operators/intersect.h"

tsp_intervals *tsp_intervals_new(tsp_memory *memory, size_t key_count) {
  tsp_intervals *set = TSP_NEW(memory, tsp_intervals);
  set->rows.memory = set->keys.memory = set->name.memory = memory;
  set->key_count = key_count;
  tsp_pool_init(&set->group_names, memory);
  return set;
}

static void spell_key(tsp_buffer *name, tsp_value key) {
  tsp_buffer_byte(name, (uint8_t)key.type);
  if (key.type == TSP_VALUE_INTEGER) {
    tsp_buffer_varint(name, (uint64_t)key.integer);
  } else if (key.type == TSP_VALUE_REAL) {
    tsp_buffer_varint(name, (uint64_t)tsp_real_cell(key.real));
  } else if (key.type != TSP_VALUE_NULL) {
    tsp_buffer_varint(name, key.bytes.size);
    tsp_buffer_append(name, key.bytes);
  }
}

static uint32_t find_group(tsp_intervals *set, const tsp_value *keys) {
  set->name.size = 0;
  for (size_t i = 0; i < set->key_count; i++) spell_key(&set->name, keys[i]);
  uint32_t group = tsp_pool_intern(&set->group_names, tsp_buffer_str(&set->name)) - 1;
  if (group == set->keys.count) {
    tsp_rowset_add(&set->keys, 1);
    for (size_t i = 0; i < set->key_count; i++)
      tsp_rowset_put(&set->keys, i, group, tsp_rowset_keep(&set->keys, keys[i]));
  }
  return group;
}

void tsp_intervals_add(tsp_intervals *set, tsp_value id, int64_t ts, int64_t dur,
                       const tsp_value *keys) {
  tsp_rowset *rows = &set->rows;
  uint32_t group = find_group(set, keys);
  *TSP_PUSH(rows->memory, &set->group_of_row) = group;
  tsp_row row = tsp_rowset_add(rows, 1);
  tsp_rowset_put(rows, TSP_SPAN_TS, row, tsp_integer_item(ts));
  tsp_rowset_put(rows, TSP_SPAN_DUR, row, tsp_integer_item(dur));
  tsp_rowset_put(rows, TSP_INTERSECT_ID, row, tsp_rowset_keep(rows, id));
}

/* One set's part in the sweep. */
typedef struct lane {
  const tsp_intervals *set;
  tsp_span_groups groups;
  tsp_span_list waiting;
  TSP_ARRAY(const tsp_span *) open; /* May still hold some that have ended. */
  const tsp_span *longest;          /* Of those that have started: the last to end. */
  const tsp_span *chosen;
  size_t choice; /* Where that is in `open`. */
} lane;

typedef struct sweeper {
  lane lanes[TSP_INTERSECT_MAX_SETS];
  size_t count;
  tsp_item keys[TSP_INTERSECT_MAX_KEYS];
  size_t key_count;
  tsp_pulse *pulse;
  tsp_rowset *out;
} sweeper;

static bool is_open(const tsp_span *span, int64_t ts) {
  return ts < span->end || ts == span->ts;
}

static void drop_ended(lane *self, int64_t ts) {
  size_t kept = 0;
  for (size_t i = 0; i < self->open.count; i++)
    if (is_open(self->open.items[i], ts)) self->open.items[kept++] = self->open.items[i];
  self->open.count = kept;
}

static void emit(sweeper *self, int64_t ts) {
  tsp_rowset *out = self->out;
  tsp_row row = tsp_rowset_add(out, 1);
  int64_t end = INT64_MAX;
  for (size_t i = 0; i < self->count; i++) {
    const lane *from = &self->lanes[i];
    end = TSP_MIN(end, from->chosen->end);
    tsp_value id = tsp_rowset_value(&from->set->rows, TSP_INTERSECT_ID, from->chosen->row);
    tsp_rowset_put(out, TSP_INTERSECT_ID + i, row, tsp_rowset_keep(out, id));
  }
  tsp_rowset_put(out, TSP_SPAN_TS, row, tsp_integer_item(ts));
  tsp_rowset_put(out, TSP_SPAN_DUR, row, tsp_integer_item(tsp_span_duration(ts, end)));
  for (size_t i = 0; i < self->key_count; i++)
    tsp_rowset_put(out, TSP_INTERSECT_KEY + i, row, self->keys[i]);
}

/* Emits the newcomer with each choice from the other lanes, counting through them as an odometer
 * does. */
static tsp_status emit_choices(sweeper *self, const lane *newcomer) {
  int64_t ts = newcomer->chosen->ts;
  for (size_t i = 0; i < self->count; i++) {
    self->lanes[i].choice = 0;
    if (&self->lanes[i] != newcomer) drop_ended(&self->lanes[i], ts);
  }
  for (size_t turning = 0; turning < self->count;) {
    for (size_t i = 0; i < self->count; i++)
      if (&self->lanes[i] != newcomer)
        self->lanes[i].chosen = self->lanes[i].open.items[self->lanes[i].choice];
    emit(self, ts);
    TSP_TRY(tsp_operator_pulse(self->pulse, self->count));
    for (turning = 0; turning < self->count; self->lanes[turning++].choice = 0)
      if (&self->lanes[turning] != newcomer &&
          ++self->lanes[turning].choice < self->lanes[turning].open.count)
        break;
  }
  return TSP_OK;
}

/* The lane whose next interval starts first, or NULL at the end. */
static lane *next_lane(sweeper *self) {
  lane *first = NULL;
  for (lane *at = self->lanes; at < self->lanes + self->count; at++)
    if (at->waiting.count && (!first || at->waiting.items->ts < first->waiting.items->ts))
      first = at;
  return first;
}

static bool all_are_open(const sweeper *self, int64_t ts) {
  for (size_t i = 0; i < self->count; i++)
    if (!self->lanes[i].longest || !is_open(self->lanes[i].longest, ts)) return false;
  return true;
}

static tsp_status sweep(sweeper *self) {
  for (lane *at = next_lane(self); at; at = next_lane(self)) {
    const tsp_span *span = at->chosen = at->waiting.items++;
    at->waiting.count--;
    *TSP_PUSH(at->set->rows.memory, &at->open) = span;
    if (!at->longest || span->end >= at->longest->end) at->longest = span;
    if (all_are_open(self, span->ts)) TSP_TRY(emit_choices(self, at));
    TSP_TRY(tsp_operator_pulse(self->pulse, self->count));
  }
  return TSP_OK;
}

/* Readies the lanes for a group of the first set. False if another set lacks it. */
static bool start_group(sweeper *self, uint32_t group) {
  const tsp_intervals *first = self->lanes[0].set;
  tsp_str name = tsp_pool_text(&first->group_names, group + 1);
  for (lane *at = self->lanes; at < self->lanes + self->count; at++) {
    uint32_t found = tsp_pool_find(&at->set->group_names, name);
    if (!found) return false;
    at->waiting = tsp_spans_of(&at->groups, found - 1);
    at->open.count = 0;
    at->longest = NULL;
  }
  for (size_t i = 0; i < self->key_count; i++)
    self->keys[i] = tsp_rowset_keep(self->out, tsp_rowset_value(&first->keys, i, group));
  return true;
}

tsp_status tsp_intersect(tsp_intervals *const *sets, size_t count, tsp_pulse *pulse,
                         tsp_rowset *out) {
  sweeper self = {.count = count, .key_count = sets[0]->key_count, .pulse = pulse, .out = out};
  for (size_t i = 0; i < count; i++) {
    self.lanes[i].set = sets[i];
    TSP_TRY(tsp_spans_arrange(&sets[i]->rows, sets[i]->group_of_row.items, sets[i]->keys.count,
                              pulse, &self.lanes[i].groups));
  }
  for (uint32_t group = 0; group < sets[0]->keys.count; group++)
    if (start_group(&self, group)) TSP_TRY(sweep(&self));
  for (size_t i = 0; i < count; i++) { /* A set outlives this call, and may be used again. */
    tsp_spans_release(&sets[i]->rows, &self.lanes[i].groups);
    tsp_release(sets[i]->rows.memory, (void *)self.lanes[i].open.items);
  }
  return TSP_OK;
}
