/* layout.c: the table functions that rearrange slices for drawing: flattened to the innermost at
 * each moment, or packed from several tracks into one. */
#include <stdlib.h>

#include "core/base/map.h"
#include "core/sql/operators/spans.h"
#include "core/sql/operators/table_function.h"

static int64_t slice_end(const tsp_table *slices, tsp_row row) {
  int64_t dur = tsp_table_cell(slices, TSP_COL_slice_dur, row);
  int64_t end = 0;
  bool overflows = __builtin_add_overflow(tsp_table_cell(slices, TSP_COL_slice_ts, row), dur, &end);
  return dur < 0 || overflows ? INT64_MAX : end;
}

/* The copied columns run from id to name. */
enum { FLAT_ARG_SET_ID = TSP_COL_slice_name + 1, FLAT_SOURCE_ID, FLAT_START_BOUND, FLAT_END_BOUND };

/* The piece of a track that has begun and not ended. */
typedef struct open_piece {
  bool exists;
  int64_t ts;
  tsp_row row;
  tsp_row slice; /* TSP_NO_ROW between slices. */
} open_piece;

static void end_piece(tsp_table_call *call, const open_piece *piece, int64_t ts) {
  tsp_rowset_put(&call->rows, TSP_COL_slice_dur, piece->row,
                 tsp_integer_item(tsp_span_duration(piece->ts, ts)));
}

static void start_piece(tsp_table_call *call, open_piece *piece, size_t track, int64_t ts,
                        tsp_row slice) {
  if (piece->exists) end_piece(call, piece, ts);
  tsp_rowset *rows = &call->rows;
  bool is_gap = slice == TSP_NO_ROW;
  tsp_row row = is_gap ? tsp_rowset_add(rows, 1) : tsp_table_call_copy(call, slice);
  const tsp_table *slices = tsp_table_call_table(call, TSP_TABLE_slice);
  const tsp_cell cells[][2] = {
      {TSP_COL_slice_id, row},
      {TSP_COL_slice_ts, ts},
      {TSP_COL_slice_track_id, (tsp_cell)track},
      {FLAT_ARG_SET_ID,
       is_gap ? TSP_NULL : tsp_table_cell(slices, TSP_COL_slice_arg_set_id, slice)},
      {FLAT_SOURCE_ID, tsp_row_cell(slice)},
      {FLAT_START_BOUND, sqlite3_value_int64(call->argv[0])},
      {FLAT_END_BOUND, sqlite3_value_int64(call->argv[1])},
  };
  for (size_t i = 0; i < TSP_COUNT_OF(cells); i++)
    if (tsp_column_is_used(call->used_columns, (size_t)cells[i][0]))
      tsp_rowset_put(rows, (size_t)cells[i][0], row, tsp_cell_item(cells[i][1], TSP_INTEGER));
  *piece = (open_piece){true, ts, row, slice};
}

/* Hands the track back to the parent of each slice that has ended by `ts`. */
static void leave_slices(tsp_table_call *call, open_piece *piece, size_t track, int64_t ts) {
  const tsp_table *slices = tsp_table_call_table(call, TSP_TABLE_slice);
  while (piece->slice != TSP_NO_ROW) {
    int64_t end = slice_end(slices, piece->slice);
    if (end > ts || end == INT64_MAX) return;
    start_piece(call, piece, track, end,
                tsp_table_follow(slices, TSP_COL_slice_parent_id, piece->slice, slices));
  }
}

static tsp_status flat_slice(tsp_table_call *call, tsp_error *err) {
  (void)err;
  const tsp_table *slices = tsp_table_call_table(call, TSP_TABLE_slice);
  int64_t start = sqlite3_value_int64(call->argv[0]);
  int64_t end = sqlite3_value_int64(call->argv[1]);
  TSP_ARRAY(open_piece) pieces = {0}; /* By track. */
  for (tsp_row row = 0; row < slices->row_count; row++) {
    TSP_TRY(tsp_operator_pulse(&call->catalog->pulse, 1));
    int64_t ts = tsp_table_cell(slices, TSP_COL_slice_ts, row);
    if (ts < start || ts >= end || tsp_table_cell(slices, TSP_COL_slice_dur, row) == 0) continue;
    size_t track = (size_t)tsp_table_cell(slices, TSP_COL_slice_track_id, row);
    open_piece *piece = TSP_REACH(call->rows.memory, &pieces, track);
    if (!piece->exists) {
      /* What lies in a slice that began before the bounds is left out with it. */
      if (tsp_table_cell(slices, TSP_COL_slice_depth, row) > 0) continue;
      start_piece(call, piece, track, start, TSP_NO_ROW);
    }
    leave_slices(call, piece, track, ts);
    start_piece(call, piece, track, ts, row);
  }
  for (size_t track = 0; track < pieces.count; track++) {
    if (!pieces.items[track].exists) continue;
    leave_slices(call, &pieces.items[track], track, end);
    end_piece(call, &pieces.items[track], end);
  }
  return TSP_OK;
}

/* A slice with no parent and all that it holds. They move down together. */
typedef struct box {
  int64_t ts, end;
  size_t height, top;
  size_t number; /* In order of time. */
} box;

/* One level of the drawing. Boxes are placed tallest first, and those of one height in order of
 * time, so the level holds a sorted run of taller ones and then a sorted run of this height. */
typedef struct level {
  TSP_ARRAY(const box *) boxes;
  size_t taller;
} level;

typedef struct packing {
  tsp_memory *memory;
  TSP_ARRAY(box) boxes;
  TSP_ARRAY(level) levels;
} packing;

static int by_time(const void *first, const void *second) {
  const box *a = *(const box *const *)first;
  const box *b = *(const box *const *)second;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  return a->end != b->end ? (a->end > b->end) - (a->end < b->end) : 0;
}

static int tallest_first(const void *first, const void *second) {
  const box *a = *(const box *const *)first;
  const box *b = *(const box *const *)second;
  if (a->height != b->height) return a->height > b->height ? -1 : 1;
  return a->number < b->number ? -1 : 1;
}

static bool has_room(const level *self, const box *wanted) {
  const box *const *boxes = self->boxes.items;
  if (self->boxes.count > self->taller && boxes[self->boxes.count - 1]->end > wanted->ts)
    return false;
  size_t low = 0; /* Becomes the first that ends after the wanted one starts. */
  for (size_t high = self->taller; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (boxes[middle]->end <= wanted->ts)
      low = middle + 1;
    else
      high = middle;
  }
  return low == self->taller || boxes[low]->ts >= wanted->end;
}

static void place(packing *self, box *wanted) {
  for (size_t at = 0; at < wanted->top + wanted->height; at++)
    if (!has_room(TSP_REACH(self->memory, &self->levels, at), wanted)) wanted->top = at + 1;
  for (size_t at = wanted->top; at < wanted->top + wanted->height; at++)
    *TSP_PUSH(self->memory, &self->levels.items[at].boxes) = wanted;
}

static void settle_levels(packing *self) {
  for (size_t i = 0; i < self->levels.count; i++) {
    level *at = &self->levels.items[i];
    if (at->taller < at->boxes.count)
      qsort((void *)at->boxes.items, at->boxes.count, sizeof(box *), by_time);
    at->taller = at->boxes.count;
  }
}

static tsp_status pack(packing *self, tsp_pulse *pulse) {
  box **order = tsp_alloc(self->memory, self->boxes.count * sizeof(box *));
  for (size_t i = 0; i < self->boxes.count; i++) order[i] = &self->boxes.items[i];
  qsort(order, self->boxes.count, sizeof(box *), tallest_first);
  for (size_t i = 0; i < self->boxes.count; i++) {
    if (i && order[i]->height != order[i - 1]->height) settle_levels(self);
    place(self, order[i]);
    TSP_TRY(tsp_operator_pulse(pulse, order[i]->top + order[i]->height));
  }
  return TSP_OK;
}

static tsp_status slice_layout(tsp_table_call *call, tsp_error *err) {
  (void)err;
  tsp_memory *memory = call->rows.memory;
  const tsp_table *slices = tsp_table_call_table(call, TSP_TABLE_slice);
  tsp_map latest_box = {.memory = memory}; /* By chosen track: a box's number plus one. */
  for (const char *at = (const char *)sqlite3_value_text(call->argv[0]); at && *at;) {
    char *end = NULL;
    uint64_t track = strtoull(at, &end, 10);
    if (end != at) tsp_map_set(&latest_box, track, 0, 1);
    at = end + (*end != '\0');
  }

  packing self = {.memory = memory};
  tsp_row_array *members = &call->lists[0];
  tsp_row_array *box_of_member = &call->lists[1];
  for (tsp_row row = 0; row < slices->row_count; row++) {
    TSP_TRY(tsp_operator_pulse(&call->catalog->pulse, 1));
    uint64_t track = (uint64_t)tsp_table_cell(slices, TSP_COL_slice_track_id, row);
    size_t number = tsp_map_get(&latest_box, track, 0);
    if (!number) continue;
    size_t depth = (size_t)tsp_table_cell(slices, TSP_COL_slice_depth, row);
    if (depth == 0 || !self.boxes.count) {
      int64_t ts = tsp_table_cell(slices, TSP_COL_slice_ts, row);
      number = self.boxes.count + 1;
      *TSP_PUSH(memory, &self.boxes) = (box){ts, ts, .number = number};
      tsp_map_set(&latest_box, track, 0, number);
    }
    box *around = &self.boxes.items[number - 1];
    around->end = TSP_MAX(around->end, slice_end(slices, row));
    around->height = TSP_MAX(around->height, depth + 1);
    *TSP_PUSH(memory, members) = row;
    *TSP_PUSH(memory, box_of_member) = (tsp_row)(number - 1);
  }
  if (!self.boxes.count) return TSP_OK;
  TSP_TRY(pack(&self, &call->catalog->pulse));
  for (size_t i = 0; i < members->count; i++) {
    tsp_cell depth = tsp_table_cell(slices, TSP_COL_slice_depth, members->items[i]) +
                     (tsp_cell)self.boxes.items[box_of_member->items[i]].top;
    tsp_rowset_put(&call->rows, 1, tsp_table_call_copy(call, members->items[i]),
                   tsp_integer_item(depth));
  }
  return TSP_OK;
}

const tsp_table_function tsp_layout_functions[] = {
    {"experimental_flat_slice", "ii", .source = TSP_TABLE_slice, .copied = FLAT_ARG_SET_ID,
     .own_columns = "arg_set_id INT, source_id INT, start_bound INT, end_bound INT",
     .is_large = true, .fill = flat_slice},
    {"experimental_slice_layout", "t", .source = TSP_TABLE_slice, .copied = 1,
     .own_columns = "layout_depth INT", .is_large = true, .fill = slice_layout},
    {0},
};
