#include "core/track/sorter.h"

#include "tests/support/check.h"

typedef struct seen {
  int64_t ts, rank;
  uint64_t serial;
  size_t count;
} seen;

/* The payload is a serial number, the rank, and as many more bytes as the serial number says. */
static void check_order(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  seen *last = context;
  const uint8_t *end = payload + size;
  uint64_t serial = tsp_varint_take(&payload);
  int64_t rank = tsp_unzigzag(tsp_varint_take(&payload));
  assert_int_equal(end - payload, serial % 70);
  assert_true(payload == end || end[-1] == (uint8_t)serial);
  assert_true(ts != last->ts       ? ts > last->ts
              : rank != last->rank ? rank > last->rank
                                   : serial > last->serial);
  *last = (seen){ts, rank, serial, last->count + 1};
}

static tsp_status keep_going(void *context, double share, tsp_error *err) {
  (void)err;
  *(double *)context = share;
  return TSP_OK;
}

static void enter(void *context, size_t index) {
  (void)context;
  assert_int_equal(index, 0);
}

static void events_arrive_by_time_then_rank_then_input_order(void **state) {
  (void)state;
  for (uint64_t round = 0; round < 40; round++) {
    uint64_t seed = round;
    tsp_memory *memory = tsp_memory_new();
    tsp_sorter sorter = {.memory = memory};
    tsp_run_maker maker = {.packed.memory = memory};
    tsp_events events = {.bytes.memory = memory};
    tsp_stats stats;
    tsp_stats_init(&stats, memory);
    seen last = {.ts = -1};
    tsp_event_kind kind = tsp_sorter_add_handler(&sorter, check_order, &last);
    size_t spread = (size_t)1 << tsp_test_below(&seed, round % 2 ? 8 : 62);
    uint64_t serial = 0;
    size_t kept = 0;
    for (size_t run = 0; run < 20; run++) {
      for (size_t left = tsp_test_below(&seed, 4) * 200; left > 0; left--, serial++) {
        int64_t ts = (int64_t)(tsp_test_below(&seed, spread) + run * (round % 3)) - 1;
        /* Clusters within clusters, and gaps of every size up to the largest. */
        if (round % 5 == 4)
          ts = (int64_t)(tsp_test_below(&seed, 2) << 62 | tsp_test_below(&seed, 2) << (20 + round) |
                         tsp_test_below(&seed, 2) << 20 | tsp_test_below(&seed, 2));
        int64_t rank = round % 4 ? (int64_t)tsp_test_below(&seed, 3) - 1 : 0;
        tsp_buffer *payload = tsp_event_start(&events, kind, ts, rank);
        tsp_buffer_varint(payload, serial);
        tsp_buffer_varint(payload, tsp_zigzag(rank));
        for (size_t i = 0; i < serial % 70; i++) tsp_buffer_byte(payload, (uint8_t)serial);
        kept += ts >= 0;
      }
      tsp_sorter_add_run(&sorter, run, tsp_run_make(&maker, &events, &stats));
    }
    double share = 0;
    tsp_error err;
    tsp_drain drain = {&sorter, 1, enter, NULL, keep_going, &share};
    assert_int_equal(tsp_sorter_drain(&drain, &err), TSP_OK);
    assert_int_equal(last.count, kept);
    assert_true(share == (kept > 0));
    assert_int_equal(stats.entries.count, kept < serial);
    tsp_memory_free(memory);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(events_arrive_by_time_then_rank_then_input_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
