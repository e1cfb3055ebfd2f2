/* Rows are chosen first, a bit for each, and then every table is packed again into an empty heap.
 * The bounds of blocks rule most of them out unread. */
#include "core/load/crop.h"

#include "core/store/builder.h"

enum { WORD_BITS = 64, BLOCK_WORDS = TSP_BLOCK_ROWS / WORD_BITS };

/* These have a `ts`, but it tells since when something is known, not when something happened. */
static const tsp_table_id timeless[] = {TSP_TABLE_clock_snapshot, TSP_TABLE_filedescriptor};

/* The columns that hold ids of rows that may be cut. */
typedef struct reference {
  tsp_table_id table;
  size_t column;
  tsp_table_id target;
  bool is_needed; /* The row goes if its target does. Otherwise the cell becomes NULL. */
} reference;

#define REFERENCE(table, column, target, is_needed) \
  { TSP_TABLE_##table, TSP_COL_##table##_##column, TSP_TABLE_##target, is_needed }

static const reference references[] = {
    REFERENCE(slice, parent_id, slice, false),
    REFERENCE(flow, slice_out, slice, true),
    REFERENCE(flow, slice_in, slice, true),
    REFERENCE(expected_frame_timeline_slice, id, slice, true),
    REFERENCE(expected_frame_timeline_slice, parent_id, slice, false),
    REFERENCE(actual_frame_timeline_slice, id, slice, true),
    REFERENCE(actual_frame_timeline_slice, parent_id, slice, false),
    REFERENCE(file_operation, slice_id, slice, false),
    REFERENCE(thread_state, waker_id, thread_state, false),
    REFERENCE(perf_branch, perf_sample_id, perf_sample, true),
};

typedef struct choice {
  uint64_t *words; /* Bits past the last row mean nothing. */
  tsp_row *before; /* For each word, how many rows are kept before it. */
} choice;

typedef struct cropping {
  tsp_trace *trace;
  tsp_window window;
  tsp_memory *scratch;
  tsp_table whole[TSP_TABLE_COUNT];
  tsp_heap whole_heap;
  choice choices[TSP_TABLE_COUNT];
} cropping;

static bool is_kept(const choice *rows, size_t row) {
  return rows->words[row / WORD_BITS] >> (row % WORD_BITS) & 1;
}

static void flip(const choice *rows, size_t row) {
  rows->words[row / WORD_BITS] ^= 1ULL << (row % WORD_BITS);
}

static tsp_cell new_id(const choice *rows, tsp_cell id) {
  if (id == TSP_NULL || !is_kept(rows, (size_t)id)) return TSP_NULL;
  uint64_t earlier = rows->words[id / WORD_BITS] & ((1ULL << (id % WORD_BITS)) - 1);
  return rows->before[id / WORD_BITS] + __builtin_popcountll(earlier);
}

/* Returns how many rows the block has. */
static size_t read_block(const tsp_column *column, size_t block, tsp_cell *cells) {
  size_t count = TSP_MIN(column->row_count - block * TSP_BLOCK_ROWS, TSP_BLOCK_ROWS);
  tsp_column_read(column, (tsp_row)(block * TSP_BLOCK_ROWS), count, cells);
  return count;
}

static const tsp_column *column_named(const tsp_table *table, const char *name) {
  for (size_t i = 0; i < table->def->column_count; i++)
    if (strcmp(table->def->columns[i].name, name) == 0) return &table->columns[i];
  return NULL;
}

static bool may_overlap(tsp_window window, const tsp_block *ts, const tsp_block *dur) {
  if (ts->has_nulls) return true;
  int64_t longest = !dur ? 0 : dur->min <= -1 && dur->max >= -1 ? -1 : dur->max;
  return tsp_window_overlaps((tsp_window){INT64_MIN, window.to}, ts->min, 0) &&
         tsp_window_overlaps((tsp_window){window.from, INT64_MAX}, ts->max, longest);
}

static void choose_by_time(const choice *rows, tsp_window window, const tsp_column *ts,
                           const tsp_column *dur) {
  tsp_cell times[TSP_BLOCK_ROWS];
  tsp_cell durations[TSP_BLOCK_ROWS] = {0};
  for (size_t block = 0; block < tsp_block_count(ts->row_count); block++) {
    if (!may_overlap(window, &ts->blocks[block], dur ? &dur->blocks[block] : NULL)) continue;
    size_t count = read_block(ts, block, times);
    if (dur) read_block(dur, block, durations);
    for (size_t i = 0; i < count; i++)
      if (times[i] == TSP_NULL || tsp_window_overlaps(window, times[i], durations[i]))
        flip(rows, block * TSP_BLOCK_ROWS + i);
  }
}

static void choose_rows(cropping *self, tsp_table_id id) {
  const tsp_table *table = &self->whole[id];
  choice *rows = &self->choices[id];
  size_t word_count = tsp_block_count(table->row_count) * BLOCK_WORDS;
  rows->words = tsp_alloc(self->scratch, word_count * sizeof *rows->words);
  const tsp_column *ts = column_named(table, "ts");
  for (size_t i = 0; i < TSP_COUNT_OF(timeless); i++)
    if (timeless[i] == id) ts = NULL;
  if (ts)
    choose_by_time(rows, self->window, ts, column_named(table, "dur"));
  else
    memset(rows->words, 0xff, word_count * sizeof *rows->words);
}

/* Adds each track's last sample at or before the window's start. */
static void choose_counters_in_force(cropping *self) {
  const tsp_column *columns = self->whole[TSP_TABLE_counter].columns;
  const tsp_column *ts = &columns[TSP_COL_counter_ts];
  struct sample {
    tsp_cell ts;
    size_t row_after;
  };
  TSP_ARRAY(struct sample) latest = {0};
  tsp_cell times[TSP_BLOCK_ROWS];
  tsp_cell tracks[TSP_BLOCK_ROWS];
  for (size_t block = 0; block < tsp_block_count(ts->row_count); block++) {
    if (ts->blocks[block].min > self->window.from) continue;
    read_block(&columns[TSP_COL_counter_track_id], block, tracks);
    for (size_t i = 0, count = read_block(ts, block, times); i < count; i++) {
      if (times[i] > self->window.from || tracks[i] == TSP_NULL) continue;
      struct sample *last = TSP_REACH(self->scratch, &latest, tracks[i]);
      if (!last->row_after || times[i] >= last->ts)
        *last = (struct sample){times[i], block * TSP_BLOCK_ROWS + i + 1};
    }
  }
  const choice *rows = &self->choices[TSP_TABLE_counter];
  for (size_t i = 0; i < latest.count; i++) {
    size_t after = latest.items[i].row_after;
    if (after && !is_kept(rows, after - 1)) flip(rows, after - 1);
  }
}

static void drop_orphans(const cropping *self, const reference *link) {
  const tsp_table *table = &self->whole[link->table];
  const choice *rows = &self->choices[link->table];
  for (tsp_row row = 0; row < table->row_count; row++) {
    tsp_cell id = tsp_column_get(&table->columns[link->column], row);
    if (id != TSP_NULL && is_kept(rows, row) && !is_kept(&self->choices[link->target], (size_t)id))
      flip(rows, row);
  }
}

static void count_rows(cropping *self, tsp_table_id id) {
  choice *rows = &self->choices[id];
  size_t word_count = tsp_block_count(self->whole[id].row_count) * BLOCK_WORDS;
  rows->before = tsp_alloc(self->scratch, word_count * sizeof *rows->before);
  for (size_t i = 1; i < word_count; i++)
    rows->before[i] = rows->before[i - 1] + (tsp_row)__builtin_popcountll(rows->words[i - 1]);
}

/* NULL unless the column is one of the references. */
static const choice *target_of(const cropping *self, tsp_table_id table, size_t column) {
  for (size_t i = 0; i < TSP_COUNT_OF(references); i++)
    if (references[i].table == table && references[i].column == column)
      return &self->choices[references[i].target];
  return NULL;
}

static void copy_block(const cropping *self, tsp_table_id id, size_t block, tsp_builder *to) {
  const tsp_table *table = &self->whole[id];
  const choice *rows = &self->choices[id];
  uint64_t any = 0;
  for (size_t i = 0; i < BLOCK_WORDS; i++) any |= rows->words[block * BLOCK_WORDS + i];
  if (!any) return;

  const tsp_column *inputs = &table->columns[table->def->column_count - 1];
  tsp_cell cells[TSP_BLOCK_ROWS];
  uint16_t kept[TSP_BLOCK_ROWS];
  size_t kept_count = 0;
  tsp_row first = to->row_count;
  for (size_t i = 0, count = read_block(inputs, block, cells); i < count; i++) {
    if (!is_kept(rows, block * TSP_BLOCK_ROWS + i)) continue;
    kept[kept_count++] = (uint16_t)i;
    tsp_builder_add(to);
    if (inputs->max > 0) tsp_builder_assign(to, (tsp_input_id)cells[i]);
  }
  for (size_t column = 0; column < table->def->column_count; column++) {
    if (table->def->columns[column].source != TSP_SOURCE_STORED) continue;
    const choice *target = target_of(self, id, column);
    read_block(&table->columns[column], block, cells);
    for (tsp_row i = 0; i < kept_count; i++)
      tsp_builder_set(to, first + i, column,
                      target ? new_id(target, cells[kept[i]]) : cells[kept[i]]);
  }
}

static void write_bounds(tsp_builder *to, tsp_window whole, tsp_window window) {
  tsp_window both = {TSP_MAX(whole.from, window.from), TSP_MIN(whole.to, window.to)};
  if (both.from > both.to) both = (tsp_window){0};
  tsp_row row = tsp_builder_add(to);
  tsp_builder_set(to, row, TSP_COL_trace_bounds_start_ts, both.from);
  tsp_builder_set(to, row, TSP_COL_trace_bounds_end_ts, both.to);
}

/* Leaves the trace with an empty heap, and the whole tables readable from here. */
static void set_aside(cropping *self) {
  tsp_trace *trace = self->trace;
  self->whole_heap = trace->heap;
  trace->heap = (tsp_heap){.memory = trace->memory};
  for (size_t id = 0; id < TSP_TABLE_COUNT; id++) {
    self->whole[id] = trace->tables[id];
    tsp_column *columns = (tsp_column *)trace->tables[id].columns;
    for (size_t i = 0; i < tsp_schema[id].column_count; i++) columns[i].heap = &self->whole_heap;
  }
}

tsp_window tsp_crop(tsp_trace *trace, tsp_window window, tsp_memory *scratch) {
  cropping *self = TSP_NEW(scratch, cropping);
  *self = (cropping){trace, window, .scratch = scratch};
  set_aside(self);
  const tsp_column *bounds = self->whole[TSP_TABLE_trace_bounds].columns;
  tsp_window whole = {tsp_column_get(&bounds[TSP_COL_trace_bounds_start_ts], 0),
                      tsp_column_get(&bounds[TSP_COL_trace_bounds_end_ts], 0)};

  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++) choose_rows(self, id);
  choose_counters_in_force(self);
  for (size_t i = 0; i < TSP_COUNT_OF(references); i++)
    if (references[i].is_needed) drop_orphans(self, &references[i]);
  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++) count_rows(self, id);

  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++) {
    tsp_builder to;
    tsp_builder_init(&to, &tsp_schema[id], &trace->heap, scratch);
    if (id == TSP_TABLE_trace_bounds)
      write_bounds(&to, whole, window);
    else
      for (size_t block = 0; block < tsp_block_count(self->whole[id].row_count); block++)
        copy_block(self, id, block, &to);
    tsp_builder_finish(&to, &trace->strings, &trace->tables[id]);
  }
  tsp_heap_clear(&self->whole_heap);
  return whole;
}
