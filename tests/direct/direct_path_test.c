/* What stops a query, and sessions that share indexes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <uv.h>

#include <cmocka.h>

#include "core/sql/session.h"
#include "tests/sql/random_trace.h"

typedef struct outcome {
  tsp_sink sink;
  tsp_status status;
  tsp_error err;
  int64_t first_value;
} outcome;

static tsp_status begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  (void)sink, (void)header, (void)err;
  return TSP_OK;
}

static tsp_status rows(tsp_sink *sink, const tsp_vector *columns, size_t count, tsp_error *err) {
  (void)count, (void)err;
  ((outcome *)sink)->first_value = tsp_vector_get(columns, 0).integer;
  return TSP_OK;
}

static tsp_status cancel(tsp_sink *sink, tsp_error *err) {
  (void)sink;
  return tsp_fail(err, TSP_CANCELLED, "stopped");
}

/* Runs a script in a session of its own. */
static outcome run(tsp_trace *trace, const char *sql, bool cancels) {
  outcome result = {.sink = {begin, rows, cancels ? cancel : NULL}};
  tsp_session *session = NULL;
  result.status = tsp_session_new(trace, &(tsp_session_options){0}, &session, &result.err);
  for (size_t at = 0; result.status == TSP_OK && tsp_script_has_statement(tsp_str_of(sql), at);)
    result.status = tsp_session_run(session, tsp_str_of(sql), &at, &result.sink, &result.err);
  tsp_session_free(session);
  return result;
}

static void a_tick_stops_work_that_yields_no_rows(void **state) {
  static const char *const endless[] = {
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
      "SELECT 1 FROM slice a CROSS JOIN slice b CROSS JOIN slice c WHERE c.dur > b.id + 48 AND "
      "c.name GLOB 'none*'",
  };
  for (size_t i = 0; i < TSP_COUNT_OF(endless); i++) {
    outcome result = run(*state, endless[i], true);
    assert_int_equal(result.status, TSP_CANCELLED);
    assert_string_equal(result.err.message, "stopped");
  }
}

typedef struct racer {
  uv_thread_t thread;
  tsp_trace *trace;
  outcome result;
} racer;

static void race(void *context) {
  racer *self = context;
  self->result =
      run(self->trace, "SELECT count(*) FROM thread t CROSS JOIN counter c ON c.track_id = t.id",
          false);
}

static void sessions_race_to_build_one_index(void **state) {
  racer racers[4];
  for (size_t i = 0; i < TSP_COUNT_OF(racers); i++) {
    racers[i].trace = *state;
    assert_int_equal(uv_thread_create(&racers[i].thread, race, &racers[i]), 0);
  }
  for (size_t i = 0; i < TSP_COUNT_OF(racers); i++) uv_thread_join(&racers[i].thread);
  outcome scan =
      run(*state, "SELECT count(*) FROM counter WHERE +track_id IN (SELECT id FROM thread)", false);
  assert_true(scan.first_value > 0);
  for (size_t i = 0; i < TSP_COUNT_OF(racers); i++) {
    assert_int_equal(racers[i].result.status, TSP_OK);
    assert_int_equal(racers[i].result.first_value, scan.first_value);
  }
}

static int set_up(void **state) {
  *state = random_trace();
  return *state == NULL;
}

static int tear_down(void **state) {
  tsp_trace_release(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tick_stops_work_that_yields_no_rows),
      cmocka_unit_test(sessions_race_to_build_one_index),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
