#include "core/track/trackers.h"

#include "core/track/captures.h"
#include "tests/support/check.h"

static int start_trackers(void **state) {
  tsp_trace *trace = NULL;
  tsp_error err;
  if (tsp_trace_new(&trace, &err) != TSP_OK) return -1;
  *state = TSP_NEW(trace->memory, tsp_trackers);
  tsp_trackers_init(*state, trace, trace->memory);
  static const unsigned boot = 0;
  tsp_captures_new(*state, &boot, 1);
  return 0;
}

static int free_trackers(void **state) {
  tsp_trace_release(((tsp_trackers *)*state)->draft.trace);
  return 0;
}

static void a_span_takes_the_first_lane_that_is_free(void **state) {
  static const tsp_track_kind kind = {.type = "test"};
  tsp_trackers *trackers = *state;
  tsp_row group = tsp_lane_group_of(&trackers->lanes, &kind, NULL);
  int64_t free_at[300] = {0};
  uint64_t seed = 1;
  for (int64_t ts = 0; ts < 3000; ts++) {
    int64_t dur = (int64_t)tsp_test_below(&seed, TSP_COUNT_OF(free_at));
    size_t lane = 0;
    while (free_at[lane] > ts) lane++;
    free_at[lane] = ts + dur;
    tsp_row track = tsp_lane_for_span(&trackers->lanes, group, ts, dur, NULL);
    assert_int_equal(tsp_track_at(&trackers->tracks, track)->lane, lane);
  }
}

static void a_cookie_holds_its_lane_until_its_last_end(void **state) {
  static const tsp_track_kind kind = {.type = "test"};
  static const struct {
    int64_t cookie;
    tsp_lane_step step;
    tsp_row track;
  } steps[] = {{7, TSP_LANE_BEGIN, 0}, {7, TSP_LANE_BEGIN, 0},   {8, TSP_LANE_BEGIN, 1},
               {7, TSP_LANE_END, 0},   {9, TSP_LANE_INSTANT, 2}, {7, TSP_LANE_END, 0},
               {6, TSP_LANE_BEGIN, 0}, {7, TSP_LANE_BEGIN, 2}};
  tsp_lanes *lanes = &((tsp_trackers *)*state)->lanes;
  tsp_row group = tsp_lane_group_of(lanes, &kind, NULL);
  for (size_t i = 0; i < TSP_COUNT_OF(steps); i++)
    assert_int_equal(tsp_lane_for_cookie(lanes, group, steps[i].cookie, steps[i].step, NULL),
                     steps[i].track);
}

static void reused_ids_are_new_threads_and_processes(void **state) {
  tsp_processes *processes = &((tsp_trackers *)*state)->processes;
  tsp_row worker = tsp_thread_of(processes, 11);
  assert_int_equal(tsp_thread_in(processes, 10, 11), worker);
  tsp_row first = tsp_process_find(processes, 10);
  tsp_row namesake = tsp_thread_in(processes, 20, 11);
  assert_int_not_equal(namesake, worker);
  assert_int_equal(tsp_thread_in(processes, 10, 11), worker);

  tsp_thread_end(processes, 500, 10);
  assert_int_equal(tsp_process_at(processes, first)->end_ts, 500);
  assert_int_equal(tsp_thread_find(processes, 11), namesake);
  assert_int_not_equal(tsp_process_start(processes, 600, 10), first);
  assert_int_not_equal(tsp_thread_in(processes, 10, 11), worker);
}

static void an_end_adds_its_args_to_those_of_the_begin(void **state) {
  tsp_trackers *trackers = *state;
  tsp_arg_writer *args = &trackers->draft.scribe.args;
  tsp_arg_name kept = tsp_arg_named(args, "kept");
  tsp_arg_name changed = tsp_arg_named(args, "changed");
  tsp_arg_name element = tsp_arg_element(args, tsp_arg_member(args, kept, TSP_STR("list")), 0);
  tsp_slice_event event = {.ts = 10, .track = tsp_track_of_thread(&trackers->tracks, 0)};
  tsp_arg_add(args, changed, TSP_ARG_INT, 1);
  tsp_arg_add(args, kept, TSP_ARG_INT, INT64_MIN);
  tsp_arg_add(args, element, TSP_ARG_INT, 7);
  event.args = tsp_arg_take(args);
  tsp_row row = tsp_slice_begin(&trackers->slices, &event);
  tsp_arg_add_real(args, changed, 2.5);
  tsp_arg_add(args, element, TSP_ARG_INT, 8);
  event.args = tsp_arg_take(args);
  event.ts = 25;
  assert_int_equal(tsp_slice_end(&trackers->slices, &event), row);
  assert_int_equal(tsp_slice_end(&trackers->slices, &event), TSP_NO_ROW);
  tsp_draft_write_stats(&trackers->draft, NULL);
  tsp_trackers_finish(trackers);

  const tsp_trace *trace = trackers->draft.trace;
  const tsp_column *slice = trace->tables[TSP_TABLE_slice].columns;
  assert_int_equal(tsp_column_get(&slice[TSP_COL_slice_dur], row), 15);
  tsp_arg_reader reader =
      tsp_args_read(&trace->args, (uint32_t)tsp_column_get(&slice[TSP_COL_slice_arg_set_id], row));
  tsp_arg arg = {0};
  assert_true(tsp_args_next(&reader, &arg) && tsp_cell_real(arg.value) == 2.5);
  assert_true(tsp_args_next(&reader, &arg) && arg.value == INT64_MIN);
  assert_true(tsp_args_next(&reader, &arg) && arg.value == 7);
  assert_true(tsp_args_next(&reader, &arg) && arg.value == 8);
  assert_string_equal(tsp_pool_text(&trace->strings, arg.name.key).data, "kept.list[1]");
  assert_string_equal(tsp_pool_text(&trace->strings, arg.name.flat_key).data, "kept.list");
  assert_false(tsp_args_next(&reader, &arg));
  assert_string_equal(
      trace->problems,
      "Slice ends that match no open slice: 1, first at ts 25 (slice_end_without_begin)\n");
}

#define WITH_TRACKERS(test) cmocka_unit_test_setup_teardown(test, start_trackers, free_trackers)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_TRACKERS(a_span_takes_the_first_lane_that_is_free),
      WITH_TRACKERS(a_cookie_holds_its_lane_until_its_last_end),
      WITH_TRACKERS(reused_ids_are_new_threads_and_processes),
      WITH_TRACKERS(an_end_adds_its_args_to_those_of_the_begin),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
