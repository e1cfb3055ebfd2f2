/* wire_test.c: holds the field reader against protobuf-c, on seeded messages and on damage. */
#include "core/import/proto/wire.h"

#include <protobuf-c/protobuf-c.h>
#include <stdlib.h>

#include "tests/support/check.h"

enum { ROUNDS = 20000, MAX_FIELDS = 12, MAX_BYTES = 200 };

/* With no fields of its own, this message keeps every field as an unknown one. */
static const ProtobufCMessageDescriptor any_message = {
    .magic = 0x28aaeef9,
    .name = "Any",
    .sizeof_message = sizeof(ProtobufCMessage),
};

static uint64_t next_random(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return *seed ^ *seed >> 29;
}

/* Of every width alike. */
static uint64_t random_number(uint64_t *seed) {
  uint64_t shift = next_random(seed) % 64;
  return next_random(seed) >> shift;
}

static size_t write_message(uint8_t *start, uint64_t *seed, uint64_t *values) {
  static const tsp_wire_type types[] = {TSP_WIRE_VARINT, TSP_WIRE_FIXED64, TSP_WIRE_BYTES,
                                        TSP_WIRE_FIXED32};
  uint8_t *at = start;
  for (size_t i = 0, count = next_random(seed) % MAX_FIELDS; i < count; i++) {
    tsp_wire_type type = types[next_random(seed) % 4];
    at = tsp_varint_put(at, (1 + random_number(seed) % 0xfffffff) << 3 | type);
    values[i] = random_number(seed);
    if (type == TSP_WIRE_BYTES) values[i] %= MAX_BYTES;
    if (type == TSP_WIRE_FIXED32) values[i] = (uint32_t)values[i];
    if (type == TSP_WIRE_FIXED32 || type == TSP_WIRE_FIXED64) {
      memcpy(at, &values[i], 8);
      at += type == TSP_WIRE_FIXED32 ? 4 : 8;
      continue;
    }
    at = tsp_varint_put(at, values[i]);
    for (size_t j = 0; type == TSP_WIRE_BYTES && j < values[i]; j++) *at++ = (uint8_t)j;
  }
  return (size_t)(at - start);
}

/* Reads an exact copy, so that ASan sees any step past the end. */
static void compare(const uint8_t *bytes, size_t size, const uint64_t *values) {
  char *copy = malloc(size + !size);
  memcpy(copy, bytes, size);
  ProtobufCMessage *stock = protobuf_c_message_unpack(&any_message, NULL, size, bytes);
  tsp_fields fields = tsp_fields_of((tsp_str){copy, size});
  size_t count = 0;
  for (tsp_field field; tsp_next_field(&fields, &field); count++) {
    assert_int_equal(field.value, values[count]);
    if (!stock) continue;
    assert_true(count < stock->n_unknown_fields);
    const ProtobufCMessageUnknownField *expected = &stock->unknown_fields[count];
    assert_int_equal(field.number, expected->tag);
    assert_int_equal(field.type, expected->wire_type);
    tsp_str data = tsp_field_bytes(&field);
    assert_memory_equal(data.data, expected->data + expected->len - data.size, data.size);
  }
  assert_int_equal(tsp_fields_whole(&fields), stock != NULL);
  if (stock) assert_int_equal(count, stock->n_unknown_fields);
  protobuf_c_message_free_unpacked(stock, NULL);
  free(copy);
}

static void whole_and_cut_messages_read_as_in_protobuf_c(void **state) {
  (void)state;
  uint64_t seed = 1, values[MAX_FIELDS];
  uint8_t bytes[MAX_FIELDS * (MAX_BYTES + 32)];
  for (int round = 0; round < ROUNDS; round++) {
    size_t size = write_message(bytes, &seed, values);
    compare(bytes, size, values);
    compare(bytes, next_random(&seed) % (size + 1), values);
  }
}

static void malformed_fields_are_damage(void **state) {
  (void)state;
  const tsp_str cases[] = {
      TSP_STR("\x00\x01"),                                         /* Field 0. */
      TSP_STR("\x0b\x0c"),                                         /* A group. */
      TSP_STR("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"), /* Eleven bytes. */
      TSP_STR("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01x"),    /* A size that wraps. */
  };
  tsp_message message;
  for (size_t i = 0; i < TSP_COUNT_OF(cases); i++)
    assert_false(tsp_message_read(&message, cases[i]));
}

static void lookups_give_the_last_value_or_a_default(void **state) {
  (void)state;
  tsp_message message;
  assert_true(tsp_message_read(&message, TSP_STR("\x08\x01\x12\x02hi\x08\x07\x80\x04\x09")));
  assert_int_equal(tsp_get_uint(&message, 1), 7);
  assert_true(tsp_str_is(tsp_get_bytes(&message, 2), "hi"));
  assert_int_equal(tsp_get_uint(&message, 2), 0);
  assert_int_equal(tsp_get_bytes(&message, 1).size, 0);
  assert_int_equal(tsp_get_uint(&message, 3), 0);
  assert_int_equal(message.repeated, TSP_FIELD_BIT(1));
}

static void repeated_numbers_may_be_packed_or_not(void **state) {
  (void)state;
  tsp_message message;
  assert_true(tsp_message_read(&message, TSP_STR("\x08\x01\x0a\x00\x0a\x03\x02\x83\x00\x08\x04")));
  tsp_numbers numbers = tsp_get_numbers(&message, 1, TSP_WIRE_VARINT);
  uint64_t count = 0;
  for (uint64_t value; tsp_next_number(&numbers, &value);) assert_int_equal(value, ++count);
  assert_int_equal(count, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(whole_and_cut_messages_read_as_in_protobuf_c),
      cmocka_unit_test(malformed_fields_are_damage),
      cmocka_unit_test(lookups_give_the_last_value_or_a_default),
      cmocka_unit_test(repeated_numbers_may_be_packed_or_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
