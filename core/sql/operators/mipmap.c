/* mipmap.c: see mipmap.h.
 *
 * A node of a lane's tree sums up FANOUT rows, or FANOUT nodes of the level below. So any range is
 * fewer than 2 * FANOUT pieces from each level. */
#include "core/sql/operators/mipmap.h"

#include <stdlib.h>

#include "core/base/map.h"
#include "core/sql/operators/cursor.h"
#include "core/store/index.h"

enum { FANOUT = 16, SLOT_COUNT = 8192, SLOT_STRIDE = 17 };

static void read_or_zero(const tsp_column *column, tsp_row first, size_t count, tsp_cell *out) {
  if (column)
    tsp_column_read(column, first, count, out);
  else
    memset(out, 0, count * sizeof *out);
}

static bool is_left_out(const tsp_mipmap *self, tsp_row row) {
  return tsp_column_get(self->ts, row) == TSP_NULL ||
         (self->is_counter && tsp_column_get(self->values, row) == TSP_NULL);
}

/* Finds a lane by its partition and depth. These are mostly small numbers, so the latest lane for
 * each slot is tried before the map, whose probes the processor cannot predict. */
typedef struct directory {
  tsp_map numbers; /* From 1, as are the others. */
  uint32_t latest[SLOT_COUNT];
} directory;

static size_t number_lane(tsp_mipmap *self, tsp_map *numbers, int64_t partition, int64_t depth) {
  uint64_t number = tsp_map_get(numbers, (uint64_t)partition, (uint64_t)depth);
  if (number) return number;
  *TSP_PUSH(self->memory, &self->lanes) = (tsp_mipmap_lane){partition, depth, .count = 0};
  tsp_map_set(numbers, (uint64_t)partition, (uint64_t)depth, self->lanes.count);
  return self->lanes.count;
}

static inline tsp_mipmap_lane *lane_for(tsp_mipmap *self, directory *known, int64_t partition,
                                        int64_t depth) {
  uint32_t *slot =
      &known->latest[((uint64_t)partition * SLOT_STRIDE + (uint64_t)depth) % SLOT_COUNT];
  if (TSP_LIKELY(*slot)) {
    tsp_mipmap_lane *lane = &self->lanes.items[*slot - 1];
    if (TSP_LIKELY(lane->partition == partition && lane->depth == depth)) return lane;
  }
  *slot = (uint32_t)number_lane(self, &known->numbers, partition, depth);
  return &self->lanes.items[*slot - 1];
}

/* Counts each lane's rows, and stores them too if it has been given room. */
static tsp_status deal(tsp_mipmap *self, const tsp_mipmap_members *members, directory *known) {
  bool has_nulls = self->ts->has_nulls || (self->is_counter && self->values->has_nulls);
  tsp_cell rows[TSP_BLOCK_ROWS];
  tsp_cell partitions[TSP_BLOCK_ROWS];
  tsp_cell depths[TSP_BLOCK_ROWS];
  for (size_t first = 0; first < members->count; first += TSP_BLOCK_ROWS) {
    size_t count = TSP_MIN(members->count - first, (size_t)TSP_BLOCK_ROWS);
    TSP_TRY(tsp_operator_pulse(self->pulse, count));
    read_or_zero(members->rows, (tsp_row)first, count, rows);
    read_or_zero(members->partitions, (tsp_row)first, count, partitions);
    read_or_zero(members->depths, (tsp_row)first, count, depths);
    for (size_t i = 0; i < count; i++) {
      tsp_row row = members->rows ? (tsp_row)rows[i] : (tsp_row)(first + i);
      if (partitions[i] == TSP_NULL || (has_nulls && is_left_out(self, row))) continue;
      tsp_mipmap_lane *lane =
          lane_for(self, known, partitions[i], depths[i] == TSP_NULL ? 0 : depths[i]);
      if (lane->rows) lane->rows[lane->count] = row;
      lane->count++;
    }
  }
  return TSP_OK;
}

static int by_partition_and_depth(const void *left, const void *right) {
  const tsp_mipmap_lane *a = left;
  const tsp_mipmap_lane *b = right;
  if (a->partition != b->partition) return a->partition < b->partition ? -1 : 1;
  return (a->depth > b->depth) - (a->depth < b->depth);
}

tsp_status tsp_mipmap_build(tsp_mipmap *mipmap, const tsp_mipmap_members *members) {
  directory known = {.numbers.memory = mipmap->memory};
  TSP_TRY(deal(mipmap, members, &known));
  if (mipmap->lanes.count == 0) return TSP_OK;
  tsp_row *room = tsp_alloc(mipmap->memory, members->count * sizeof *room);
  for (size_t i = 0; i < mipmap->lanes.count; i++) {
    tsp_mipmap_lane *lane = &mipmap->lanes.items[i];
    lane->rows = room;
    room += lane->count;
    lane->count = 0;
  }
  TSP_TRY(deal(mipmap, members, &known));
  tsp_map_clear(&known.numbers);
  qsort(mipmap->lanes.items, mipmap->lanes.count, sizeof(tsp_mipmap_lane), by_partition_and_depth);
  return TSP_OK;
}

/* `more` is not negative. */
static int64_t add_or_most(int64_t value, int64_t more) {
  int64_t sum = 0;
  return __builtin_add_overflow(value, more, &sum) ? INT64_MAX : sum;
}

/* A lane's rows are scattered, and a loop that does nothing else lets their loads overlap. */
static void gather(const tsp_column *column, const tsp_row *rows, size_t count, tsp_cell *out) {
  for (size_t i = 0; i < count; i++) out[i] = column ? tsp_column_get(column, rows[i]) : 0;
}

static inline tsp_mipmap_summary summary_of_row(const tsp_mipmap *self, tsp_row row, int64_t ts,
                                                tsp_cell value) {
  if (self->is_counter) return (tsp_mipmap_summary){value, {value}, 0, row, row};
  if (value == TSP_NULL) value = 0;
  if (value < 0) return (tsp_mipmap_summary){INT64_MAX, {INT64_MAX}, 0, row, row};
  return (tsp_mipmap_summary){value, {add_or_most(ts, value)}, value, row, row};
}

/* Of equal rows, those of `earlier` are kept. */
static inline void merge(const tsp_mipmap *self, tsp_mipmap_summary *earlier,
                         const tsp_mipmap_summary *later) {
  earlier->highest_row =
      later->highest > earlier->highest ? later->highest_row : earlier->highest_row;
  earlier->highest = TSP_MAX(earlier->highest, later->highest);
  if (self->is_counter) {
    earlier->lowest = TSP_MIN(earlier->lowest, later->lowest);
    return;
  }
  earlier->total = add_or_most(earlier->total, later->total);
  if (later->reach > earlier->reach) {
    earlier->reach = later->reach;
    earlier->reaching_row = later->reaching_row;
  }
}

static tsp_mipmap_summary empty_summary(const tsp_mipmap *self) {
  return (tsp_mipmap_summary){
      INT64_MIN, {self->is_counter ? INT64_MAX : INT64_MIN}, 0, TSP_NO_ROW, TSP_NO_ROW};
}

static size_t nodes_over(size_t count) {
  return (count + FANOUT - 1) / FANOUT;
}

/* Fills the lowest level, unless it finds the rows out of order. */
static tsp_status sum_up_groups(const tsp_mipmap *self, tsp_mipmap_lane *lane,
                                tsp_mipmap_summary *groups, bool *is_sorted) {
  int64_t previous = INT64_MIN;
  tsp_cell times[TSP_BLOCK_ROWS];
  tsp_cell values[TSP_BLOCK_ROWS];
  *is_sorted = true;
  for (size_t first = 0; first < lane->count && *is_sorted; first += TSP_BLOCK_ROWS) {
    size_t count = TSP_MIN(lane->count - first, (size_t)TSP_BLOCK_ROWS);
    const tsp_row *rows = lane->rows + first;
    TSP_TRY(tsp_operator_pulse(self->pulse, count));
    gather(self->ts, rows, count, times);
    gather(self->values, rows, count, values);
    for (size_t i = 0; i < count && *is_sorted; previous = times[i++])
      *is_sorted = times[i] >= previous;
    for (size_t at = 0; at < count; at += FANOUT) {
      tsp_mipmap_summary group = empty_summary(self);
      for (size_t i = at; i < TSP_MIN(at + FANOUT, count); i++) {
        tsp_mipmap_summary one = summary_of_row(self, rows[i], times[i], values[i]);
        merge(self, &group, &one);
      }
      groups[(first + at) / FANOUT] = group;
      lane->group_starts[(first + at) / FANOUT] = times[at];
    }
  }
  return TSP_OK;
}

static tsp_status grow_tree(const tsp_mipmap *self, tsp_mipmap_lane *lane) {
  size_t size = 1;
  for (size_t width = nodes_over(lane->count); width > 1; width = nodes_over(width)) size += width;
  if (!lane->group_starts)
    lane->group_starts = tsp_alloc(self->memory, nodes_over(lane->count) * sizeof(int64_t));
  tsp_mipmap_summary *tree = tsp_alloc(self->memory, size * sizeof *tree);
  bool is_sorted = true;
  tsp_status status = sum_up_groups(self, lane, tree, &is_sorted);
  if (status == TSP_OK && !is_sorted) {
    tsp_row *spare = tsp_alloc(self->memory, lane->count * sizeof *spare);
    tsp_index_sort_rows(&(tsp_sort_key){.column = self->ts}, lane->rows, spare, lane->count);
    tsp_release(self->memory, spare);
    status = sum_up_groups(self, lane, tree, &is_sorted);
  }
  if (status != TSP_OK) {
    tsp_release(self->memory, tree);
    return status;
  }
  tsp_mipmap_summary *level = tree;
  for (size_t width = nodes_over(lane->count); width > 1; width = nodes_over(width)) {
    tsp_mipmap_summary *above = level + width;
    for (size_t i = 0; i < width; i++) {
      if (i % FANOUT == 0) above[i / FANOUT] = empty_summary(self);
      merge(self, &above[i / FANOUT], &level[i]);
    }
    level = above;
  }
  lane->tree = tree;
  return TSP_OK;
}

/* The first of a lane's rows, from `from` on, that begins at `ts` or later. */
static size_t seek(const tsp_mipmap *self, const tsp_mipmap_lane *lane, size_t from, int64_t ts) {
  size_t group_count = nodes_over(lane->count);
  size_t group = from / FANOUT;
  size_t stride = 1;
  for (; group + stride < group_count && lane->group_starts[group + stride] < ts; stride *= 2)
    group += stride;
  while (stride /= 2)
    if (group + stride < group_count && lane->group_starts[group + stride] < ts) group += stride;
  size_t low = TSP_MAX(from, group * FANOUT);
  size_t high = TSP_MIN((group + 1) * FANOUT, lane->count);
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (tsp_column_get(self->ts, lane->rows[middle]) < ts)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef struct range_sum {
  const tsp_mipmap *mipmap;
  const tsp_mipmap_lane *lane;
  bool needs_reach; /* Which takes a second column of each row. */
  tsp_mipmap_summary summary;
} range_sum;

/* Adds fewer than 2 * FANOUT nodes of a level or, without one, rows. */
static void add_pieces(range_sum *sum, const tsp_mipmap_summary *level, size_t first, size_t end) {
  const tsp_mipmap *self = sum->mipmap;
  if (level) {
    for (size_t i = first; i < end; i++) merge(self, &sum->summary, &level[i]);
    return;
  }
  const tsp_row *rows = sum->lane->rows + first;
  tsp_cell times[2 * FANOUT];
  tsp_cell values[2 * FANOUT];
  size_t count = end - first;
  gather(sum->needs_reach ? self->ts : NULL, rows, count, times);
  gather(self->values, rows, count, values);
  for (size_t i = 0; i < count; i++) {
    tsp_mipmap_summary one = summary_of_row(self, rows[i], times[i], values[i]);
    merge(self, &sum->summary, &one);
  }
}

static void add_range(range_sum *sum, const tsp_mipmap_summary *level, size_t width, size_t first,
                      size_t end) {
  size_t first_above = nodes_over(first);
  size_t end_above = end / FANOUT;
  if (first_above >= end_above) {
    add_pieces(sum, level, first, end);
    return;
  }
  add_pieces(sum, level, first, first_above * FANOUT);
  add_range(sum, level ? level + width : sum->lane->tree, nodes_over(width), first_above,
            end_above);
  add_pieces(sum, level, end_above * FANOUT, end);
}

static tsp_mipmap_summary sum_up(const tsp_mipmap *self, const tsp_mipmap_lane *lane, size_t first,
                                 size_t end, bool needs_reach) {
  range_sum sum = {self, lane, needs_reach, empty_summary(self)};
  add_range(&sum, NULL, lane->count, first, end);
  return sum.summary;
}

/* How many lanes lie before a partition or, with `is_included`, before the next. */
static size_t lanes_until(const tsp_mipmap *self, int64_t partition, bool is_included) {
  size_t low = 0;
  for (size_t high = self->lanes.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    int64_t found = self->lanes.items[middle].partition;
    if (found < partition || (is_included && found == partition))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

tsp_mipmap_walk tsp_mipmap_start(tsp_mipmap *mipmap, tsp_mipmap_window window,
                                 const int64_t *partition) {
  tsp_mipmap_walk walk = {mipmap, window, .lane_end = mipmap->lanes.count};
  if (partition) {
    walk.lane = lanes_until(mipmap, *partition, false);
    walk.lane_end = lanes_until(mipmap, *partition, true);
  }
  if (window.start >= window.end) walk.lane = walk.lane_end;
  return walk;
}

/* Takes the rows from `walk->next` to the end of the step that starts at `start`. */
static void take_step(tsp_mipmap_walk *walk, const tsp_mipmap_lane *lane, int64_t start) {
  int64_t limit = 0;
  size_t end = __builtin_add_overflow(start, walk->window.step, &limit)
                   ? lane->count
                   : seek(walk->mipmap, lane, walk->next, limit);
  walk->summary = sum_up(walk->mipmap, lane, walk->next, end, false);
  walk->count = end - walk->next;
  walk->last_row = lane->rows[end - 1];
  walk->next = end;
}

/* Finds the window's start in a lane, and takes what reaches it from before, if anything does. */
static bool enter_lane(tsp_mipmap_walk *walk, const tsp_mipmap_lane *lane) {
  const tsp_mipmap *self = walk->mipmap;
  int64_t start = walk->window.start;
  walk->is_in_lane = true;
  walk->next = seek(self, lane, 0, start);
  if (walk->next == 0) return false;
  if (self->is_counter) {
    if (walk->next < lane->count && tsp_column_get(self->ts, lane->rows[walk->next]) == start)
      return false;
    walk->next--;
    take_step(walk, lane, start);
    return true;
  }
  tsp_mipmap_summary before = sum_up(self, lane, 0, walk->next, true);
  if (before.reach <= start) return false;
  tsp_cell dur = 0;
  gather(self->values, &before.reaching_row, 1, &dur);
  walk->summary = summary_of_row(self, before.reaching_row, 0, dur);
  walk->count = 1;
  return true;
}

static bool advance_in_lane(tsp_mipmap_walk *walk, const tsp_mipmap_lane *lane) {
  if (walk->next == lane->count) return false;
  int64_t ts = tsp_column_get(walk->mipmap->ts, lane->rows[walk->next]);
  uint64_t offset = (uint64_t)ts - (uint64_t)walk->window.start;
  int64_t start = ts - (int64_t)(offset % (uint64_t)walk->window.step);
  if (start >= walk->window.end) return false;
  take_step(walk, lane, start);
  return true;
}

tsp_status tsp_mipmap_next(tsp_mipmap_walk *walk) {
  for (; walk->lane < walk->lane_end; walk->lane++, walk->is_in_lane = false) {
    TSP_TRY(tsp_operator_pulse(walk->mipmap->pulse, FANOUT));
    tsp_mipmap_lane *lane = &walk->mipmap->lanes.items[walk->lane];
    if (!lane->tree) TSP_TRY(grow_tree(walk->mipmap, lane));
    if ((!walk->is_in_lane && enter_lane(walk, lane)) || advance_in_lane(walk, lane)) break;
  }
  return TSP_OK;
}
