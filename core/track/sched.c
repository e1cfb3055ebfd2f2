#include "core/track/sched.h"

struct tsp_sched {
  tsp_tracks *tracks;
  tsp_builder *runs, *states;
};

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_builder *tables = trackers->draft.tables;
  *(tsp_sched *)tracker =
      (tsp_sched){&trackers->tracks, &tables[TSP_TABLE_sched], &tables[TSP_TABLE_thread_state]};
}

tsp_sched *tsp_sched_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {.size = sizeof(tsp_sched), .init = init};
  return tsp_tracker_of(trackers, &type);
}

tsp_row tsp_sched_add_state(tsp_sched *sched, const tsp_thread_state *state) {
  tsp_builder *table = sched->states;
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_thread_state_ts, state->ts);
  tsp_builder_set(table, row, TSP_COL_thread_state_dur, state->dur);
  tsp_builder_set(table, row, TSP_COL_thread_state_utid, state->utid);
  tsp_builder_set_string(table, row, TSP_COL_thread_state_state, state->state);
  tsp_builder_set(table, row, TSP_COL_thread_state_io_wait, state->io_wait);
  tsp_builder_set_string(table, row, TSP_COL_thread_state_blocked_function,
                         state->blocked_function);
  return row;
}

tsp_row tsp_sched_add_run(tsp_sched *sched, int64_t ts, int64_t dur, uint64_t cpu, tsp_row utid) {
  if (!tsp_cpu_of(sched->tracks, cpu)) return TSP_NO_ROW;
  tsp_builder *table = sched->runs;
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_sched_ts, ts);
  tsp_builder_set(table, row, TSP_COL_sched_dur, dur);
  tsp_builder_set(table, row, TSP_COL_sched_cpu, (tsp_cell)cpu);
  tsp_builder_set(table, row, TSP_COL_sched_utid, utid);
  tsp_builder_set(table, row, TSP_COL_sched_priority, 0);
  return row;
}
