/* intersect.c: see intersect.h.
 *
 * One sweep visits the intervals of all the sets in order of their starts, and keeps for each set a
 * list of those that are still open. An intersection begins where the last of its intervals does,
 * so each newcomer makes one with every choice of an open interval from each other set. Nothing is
 * made that is not output. An instant stays open for its own moment only. */
#include "core/sql/operators/intersect.h"

#include <inttypes.h>

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/sql/operators/bulk.h"

tsp_intervals *tsp_intervals_new(tsp_memory *memory, size_t key_count) {
  tsp_intervals *set = TSP_NEW(memory, tsp_intervals);
  set->rows.memory = set->keys.memory = memory;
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

static uint32_t find_group(tsp_intervals *set, tsp_row row, tsp_buffer *name) {
  tsp_value keys[TSP_INTERSECT_MAX_KEYS] = {0};
  name->size = 0;
  for (size_t i = 0; i < set->key_count; i++) {
    keys[i] = tsp_rowset_value(&set->rows, TSP_INTERSECT_KEY + i, row);
    spell_key(name, keys[i]);
  }
  uint32_t group = tsp_pool_intern(&set->group_names, tsp_buffer_str(name)) - 1;
  if (group == set->keys.count) {
    tsp_rowset_add(&set->keys, 1);
    for (size_t i = 0; i < set->key_count; i++)
      tsp_rowset_put(&set->keys, i, group, tsp_rowset_keep(&set->keys, keys[i]));
  }
  return group;
}

/* Gives rows the same number if they had the same number and have the same item in the column.
 * Numbers count from 0, in the order in which they first appear. */
static tsp_status split_by(const tsp_rowset *rows, size_t column, uint32_t *numbers,
                           tsp_pulse *pulse) {
  tsp_map seen = {.memory = rows->memory}; /* A number plus one. */
  tsp_item_block block;
  for (tsp_row row = 0; row < rows->count; row++) {
    size_t at = row % TSP_BLOCK_ROWS;
    if (at == 0) {
      tsp_rowset_read(rows, column, row, &block);
      TSP_TRY(tsp_operator_pulse(pulse, TSP_BLOCK_ROWS));
    }
    uint64_t cell = block.kinds[at] == TSP_ITEM_NULL ? 0 : (uint64_t)block.cells[at];
    uint64_t rest = (uint64_t)numbers[row] << 8 | block.kinds[at];
    uint64_t number = tsp_map_get(&seen, cell, rest);
    if (!number) tsp_map_set(&seen, cell, rest, number = seen.count + 1);
    numbers[row] = (uint32_t)(number - 1);
  }
  tsp_map_clear(&seen);
  return TSP_OK;
}

tsp_status tsp_intervals_finish(tsp_intervals *set, tsp_pulse *pulse) {
  tsp_rowset *rows = &set->rows;
  if (set->keys.count || !rows->count) return TSP_OK;
  tsp_rowset_finish(rows);
  tsp_buffer name = {.memory = rows->memory};
  if (!set->key_count) {
    find_group(set, 0, &name);
    return TSP_OK;
  }
  uint32_t *numbers = set->group_of_row = tsp_alloc(rows->memory, rows->count * sizeof *numbers);
  for (size_t i = 0; i < set->key_count; i++)
    TSP_TRY(split_by(rows, TSP_INTERSECT_KEY + i, numbers, pulse));
  /* Items that differ may still be the same text. */
  TSP_ARRAY(uint32_t) groups = {0};
  for (tsp_row row = 0; row < rows->count; row++) {
    if (numbers[row] >= groups.count)
      *TSP_PUSH(rows->memory, &groups) = find_group(set, row, &name);
    numbers[row] = groups.items[numbers[row]];
  }
  tsp_release(rows->memory, groups.items);
  return TSP_OK;
}

typedef struct window {
  int64_t from, to;
} window;

/* Narrows the window to the time that the set reaches over, outside which nothing can meet. */
static tsp_status survey(const tsp_rowset *rows, window *shared, tsp_error *err) {
  window own = {INT64_MAX, INT64_MIN};
  int64_t ts[TSP_BLOCK_ROWS];
  int64_t dur[TSP_BLOCK_ROWS];
  for (size_t first = 0; first < rows->count; first += TSP_BLOCK_ROWS) {
    tsp_spans_read_block(rows, TSP_SPAN_TS, (tsp_row)first, ts);
    tsp_spans_read_block(rows, TSP_SPAN_DUR, (tsp_row)first, dur);
    for (size_t i = 0, count = TSP_MIN(rows->count - first, TSP_BLOCK_ROWS); i < count; i++) {
      if (dur[i] < 0)
        return tsp_fail(err, TSP_BAD_INPUT,
                        "interval intersect: the interval at ts %" PRId64
                        " has the negative dur %" PRId64 ". Leave it out, or give it an end",
                        ts[i], dur[i]);
      own = (window){TSP_MIN(own.from, ts[i]), TSP_MAX(own.to, tsp_span_end(ts[i], dur[i]))};
    }
  }
  *shared = (window){TSP_MAX(shared->from, own.from), TSP_MIN(shared->to, own.to)};
  return TSP_OK;
}

/* One set's part in the sweep. */
typedef struct lane {
  const tsp_intervals *set;
  tsp_span_groups groups;
  tsp_span_list waiting;
  TSP_ARRAY(const tsp_span *) open; /* May still hold some that have ended. */
  const tsp_span *longest;          /* Of those that have started: the last to end. */
  const tsp_span *chosen;
  size_t choice;               /* Where that is in `open`. */
  tsp_row met[TSP_BLOCK_ROWS]; /* For each pending row of the result. */
} lane;

typedef struct sweeper {
  const bool *wanted;
  tsp_pulse *pulse;
  tsp_rowset *out;
  size_t pending;
  int64_t ts[TSP_BLOCK_ROWS], dur[TSP_BLOCK_ROWS]; /* Of the pending rows. */
  size_t count;
  lane lanes[];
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

static bool is_wanted(const sweeper *self, size_t column) {
  return !self->wanted || self->wanted[column];
}

static void fetch(sweeper *self, size_t column, const lane *from, size_t source) {
  if (is_wanted(self, column))
    tsp_rowset_gather(self->out, column, self->out->count - (tsp_row)self->pending,
                      &from->set->rows, source, from->met, self->pending);
}

static void flush(sweeper *self) {
  tsp_row first = tsp_rowset_add(self->out, self->pending);
  if (is_wanted(self, TSP_SPAN_TS))
    tsp_rowset_put_integers(self->out, TSP_SPAN_TS, first, self->ts, self->pending);
  if (is_wanted(self, TSP_SPAN_DUR))
    tsp_rowset_put_integers(self->out, TSP_SPAN_DUR, first, self->dur, self->pending);
  for (size_t i = 0; i < self->count; i++)
    fetch(self, TSP_INTERSECT_ID + i, &self->lanes[i], TSP_INTERSECT_ID);
  for (size_t i = 0; i < self->lanes[0].set->key_count; i++)
    fetch(self, TSP_INTERSECT_KEY + i, &self->lanes[0], TSP_INTERSECT_KEY + i);
  tsp_rowset_pack(self->out);
  self->pending = 0;
}

static void emit(sweeper *self, int64_t ts) {
  size_t at = self->pending++;
  int64_t end = INT64_MAX;
  for (lane *from = self->lanes; from < self->lanes + self->count; from++) {
    end = TSP_MIN(end, from->chosen->end);
    from->met[at] = from->chosen->row;
  }
  self->ts[at] = ts;
  self->dur[at] = tsp_span_duration(ts, end);
  if (self->pending == TSP_BLOCK_ROWS) flush(self);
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
  return true;
}

tsp_status tsp_intersect(tsp_intervals *const *sets, size_t count, const bool *wanted,
                         tsp_pulse *pulse, tsp_rowset *out, tsp_error *err) {
  sweeper *self = tsp_alloc(out->memory, sizeof *self + count * sizeof(lane));
  self->wanted = wanted;
  self->pulse = pulse;
  self->out = out;
  self->count = count;
  window shared = {INT64_MIN, INT64_MAX};
  for (size_t i = 0; i < count; i++) {
    TSP_TRY(tsp_intervals_finish(sets[i], pulse));
    TSP_TRY(survey(&sets[i]->rows, &shared, err));
  }
  for (size_t i = 0; i < count; i++) {
    tsp_intervals *set = sets[i];
    self->lanes[i].set = set;
    self->lanes[i].groups = tsp_spans_arrange(&set->rows, set->group_of_row, set->keys.count);
    self->lanes[i].groups.from = shared.from;
    self->lanes[i].groups.to = shared.to;
  }
  for (uint32_t group = 0; group < sets[0]->keys.count; group++)
    if (start_group(self, group)) TSP_TRY(sweep(self));
  flush(self);
  tsp_rowset_finish(out);
  for (size_t i = 0; i < count; i++) { /* A set outlives this call, and may be used again. */
    tsp_spans_release(&self->lanes[i].groups);
    tsp_release(sets[i]->rows.memory, (void *)self->lanes[i].open.items);
  }
  tsp_release(out->memory, self);
  return TSP_OK;
}
