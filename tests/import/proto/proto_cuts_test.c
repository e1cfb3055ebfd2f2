/* proto_cuts_test.c: a Perfetto trace, whole or damaged, loads alike wherever it is cut. */
#include "core/import/proto/fields.h"
#include "core/import/proto/track_event/fields.h"
#include "core/import/proto/wire.h"
#include "tests/support/check.h"
#include "tests/support/load.h"

static void put_number(tsp_buffer *out, uint32_t field, uint64_t value) {
  tsp_buffer_varint(out, field << 3 | TSP_WIRE_VARINT);
  tsp_buffer_varint(out, value);
}

/* Moves `inner` into a field of `out`. */
static void put_message(tsp_buffer *out, uint32_t field, tsp_buffer *inner) {
  tsp_buffer_varint(out, field << 3 | TSP_WIRE_BYTES);
  tsp_buffer_varint(out, inner->size);
  tsp_buffer_append(out, tsp_buffer_str(inner));
  inner->size = 0;
}

/* Three sequences, which now and then clear their state and intern another name. */
static tsp_buffer write_trace(tsp_memory *memory) {
  enum { PACKETS = 300, SEQUENCES = 3, CLEAR_EVERY = 50 };
  tsp_buffer trace = {.memory = memory}, packet = trace, part = trace, entry = trace, text = trace;
  for (unsigned i = 0; i < PACKETS; i++) {
    put_number(&packet, TSP_PACKET_TIMESTAMP, i * 7919 % 101);
    put_number(&packet, TSP_PACKET_SEQUENCE_ID, 1 + i % SEQUENCES);
    if (i % CLEAR_EVERY < SEQUENCES) {
      put_number(&packet, TSP_PACKET_STATE_CLEARED, 1);
      tsp_buffer_printf(&text, "name %u", i);
      put_number(&entry, 1, 1);
      put_message(&entry, 2, &text);
      put_message(&part, TSP_INTERNED_EVENT_NAME, &entry);
      put_message(&packet, TSP_PACKET_INTERNED_DATA, &part);
    }
    put_number(&part, TSP_EVENT_TYPE, 1 + i / 2 % 3);
    put_number(&part, TSP_EVENT_TRACK, i % 5);
    put_number(&part, TSP_EVENT_NAME_IID, 1);
    put_number(&part, TSP_EVENT_OLD_FLOW, i % 11);
    put_message(&packet, TSP_PACKET_TRACK_EVENT, &part);
    put_message(&trace, 1, &packet);
  }
  return trace;
}

static void cuts_do_not_matter(void **state) {
  (void)state;
  enum { MUTATIONS = 12, INTACT_BYTES = 64 };
  tsp_memory *memory = tsp_memory_new();
  tsp_buffer trace = write_trace(memory);
  for (size_t i = 1; i <= MUTATIONS; i++) {
    tsp_test_cuts_do_not_matter(tsp_buffer_str(&trace));
    trace.data[INTACT_BYTES + i * 2654435761U % (trace.size - INTACT_BYTES)] ^= (uint8_t)(i * 37);
    trace.size -= i;
  }
  tsp_memory_free(memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(cuts_do_not_matter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
