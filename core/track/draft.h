/* draft.h: a trace while it is being written: its table builders, strings, args and stats.
 *
 * Calls unwind when memory runs out (see memory.h).
 * Threads: one at a time. Decoders that run in parallel each have a tsp_scribe of their own. */
#pragma once

#include "core/store/builder.h"
#include "core/store/trace.h"
#include "core/store/window.h"
#include "core/track/arg_sets.h"
#include "core/track/arg_writer.h"
#include "core/track/stats.h"

/* What one thread needs in order to turn text and args into ids, and to count problems. */
typedef struct tsp_scribe {
  tsp_interner strings;
  tsp_arg_writer args;
  tsp_stats stats;
} tsp_scribe;

typedef struct tsp_draft {
  tsp_memory *memory; /* Freed when the load ends. */
  tsp_trace *trace;
  tsp_builder tables[TSP_TABLE_COUNT];
  tsp_scribe scribe;
  uv_mutex_t *pool_lock;
  tsp_arg_sets arg_sets;
  tsp_buffer summary;
  tsp_buffer advice; /* Whole lines, which follow the stats in the load's summary. */

  /* The capture that new rows belong to, and for each capture its boot and how far trace time is
   * ahead of its own. The offsets are known once events are handled. See captures.h. */
  tsp_input_id input;
  bool has_several;
  const unsigned *boots;
  int64_t *offsets;
  const tsp_window *window; /* What will be kept. NULL for all, and unless events are handled. */
} tsp_draft;

void tsp_draft_init(tsp_draft *draft, tsp_trace *trace, tsp_memory *memory);
void tsp_scribe_init(tsp_scribe *scribe, const tsp_draft *draft);

/* Stores a packed set of args, and returns its arg_set_id: NULL for no args. */
static inline tsp_cell tsp_draft_store_args(tsp_draft *draft, tsp_str packed) {
  return tsp_arg_sets_store(&draft->arg_sets, packed);
}

/* The fast way to store args and put their id in a cell, which is set some calls later. */
static inline void tsp_draft_attach_args(tsp_draft *draft, tsp_builder *table, tsp_row row,
                                         size_t column, tsp_str packed) {
  tsp_arg_sets_attach(&draft->arg_sets, table, row, column, packed);
}

static inline tsp_row tsp_draft_add_counter(tsp_draft *draft, int64_t ts, tsp_row track,
                                            double value) {
  tsp_builder *counters = &draft->tables[TSP_TABLE_counter];
  tsp_row row = tsp_builder_add(counters);
  tsp_builder_set(counters, row, TSP_COL_counter_ts, ts);
  tsp_builder_set(counters, row, TSP_COL_counter_track_id, tsp_row_cell(track));
  tsp_builder_set(counters, row, TSP_COL_counter_value, tsp_real_cell(value));
  return row;
}

void tsp_draft_set_input(tsp_draft *draft, tsp_input_id input);

static inline tsp_cell tsp_draft_machine(const tsp_draft *draft) {
  return draft->boots[draft->input];
}

/* Columns called `ts` are given the capture's own times. Other columns of times need this. */
static inline tsp_cell tsp_draft_trace_time(const tsp_draft *draft, tsp_cell ts) {
  return ts == TSP_NULL ? ts : tsp_saturated_sum(ts, draft->offsets[draft->input]);
}

/* Whether a row at the capture's own time is sure to be cut, so that work on it can be saved. */
static inline bool tsp_draft_will_cut(const tsp_draft *draft, int64_t ts, int64_t dur) {
  return TSP_UNLIKELY(draft->window) &&
         !tsp_window_overlaps(*draft->window, tsp_draft_trace_time(draft, ts), dur);
}

/* Adds a line to the advice. Control characters are replaced, since names come from anywhere. */
void tsp_draft_warn(tsp_draft *draft, const char *format, ...) TSP_PRINTF(2, 3);

/* Moves the capture's stats to their table and the summary, there under its name unless NULL. */
void tsp_draft_write_stats(tsp_draft *draft, const char *name);

/* Moves the tables into the trace, adding `trace_bounds` and the summary of problems. */
void tsp_draft_finish(tsp_draft *draft);
