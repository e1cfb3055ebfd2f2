#include "core/track/skim.h"

enum { NO_DURATION = -1 };

typedef struct skimmed {
  tsp_table_id table;
  int ts, dur;
  tsp_window window;
} skimmed;

static void fill(tsp_cell *cells, tsp_cell cell) {
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) cells[i] = cell;
}

static void blank_if_outside(void *context, tsp_builder *table) {
  const skimmed *self = context;
  size_t first = table->first_staged % TSP_STAGED_ROWS;
  tsp_cell *ts = table->staged[self->ts] + first;
  tsp_cell *dur = self->dur == NO_DURATION ? NULL : table->staged[self->dur] + first;
  tsp_window span = {INT64_MAX, 0};
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) {
    tsp_cell length = dur ? dur[i] : 0;
    if (ts[i] < 0 || tsp_window_overlaps(self->window, ts[i], length)) return;
    tsp_cell end = tsp_saturated_sum(ts[i], TSP_MAX(length, 0));
    span = (tsp_window){TSP_MIN(span.from, ts[i]), TSP_MAX(span.to, end)};
  }
  if (tsp_window_overlaps(self->window, span.from, span.to - span.from)) return;
  for (size_t column = 0; column < table->def->column_count; column++)
    if (table->staged[column]) fill(table->staged[column] + first, TSP_NULL);
  fill(ts, span.from);
  if (dur) fill(dur, span.to - span.from);
}

void tsp_skim_start(tsp_draft *draft, tsp_window window) {
  const skimmed tables[] = {
      {TSP_TABLE_slice, TSP_COL_slice_ts, TSP_COL_slice_dur, window},
      {TSP_TABLE_sched, TSP_COL_sched_ts, TSP_COL_sched_dur, window},
      {TSP_TABLE_thread_state, TSP_COL_thread_state_ts, TSP_COL_thread_state_dur, window},
      /* Any earlier sample may be the one in force at the window's start. */
      {TSP_TABLE_counter, TSP_COL_counter_ts, NO_DURATION, {INT64_MIN, window.to}},
  };
  skimmed *kept = memcpy(tsp_alloc(draft->memory, sizeof tables), tables, sizeof tables);
  for (size_t i = 0; i < TSP_COUNT_OF(tables); i++) {
    draft->tables[kept[i].table].before_packing = blank_if_outside;
    draft->tables[kept[i].table].packing_context = &kept[i];
  }
}
