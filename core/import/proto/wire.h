/* wire.h: reads protobuf's wire format in place, without a schema and without allocating.
 *
 * There are three ways to read a message, for any bytes at all:
 *
 *   tsp_fields   visits every field in order;
 *   tsp_message  one pass, after which fields numbered below 64 are looked up by number;
 *   tsp_numbers  visits the values of one repeated number field, packed or not.
 *
 * A field of an unexpected wire type reads as zero or as empty. Groups count as damage. */
#pragma once

#include "core/base/str.h"
#include "core/base/varint.h"

typedef enum tsp_wire_type {
  TSP_WIRE_VARINT = 0,
  TSP_WIRE_FIXED64 = 1,
  TSP_WIRE_BYTES = 2,
  TSP_WIRE_FIXED32 = 5,
} tsp_wire_type;

typedef struct tsp_field {
  uint32_t number;
  tsp_wire_type type;
  uint64_t value;   /* The number's bits, or the size of the bytes. */
  const char *data; /* Only for TSP_WIRE_BYTES. */
} tsp_field;

static inline uint64_t tsp_field_uint(const tsp_field *field) {
  return field->type == TSP_WIRE_BYTES ? 0 : field->value;
}

static inline tsp_str tsp_field_bytes(const tsp_field *field) {
  return field->type == TSP_WIRE_BYTES ? (tsp_str){field->data, field->value} : TSP_STR("");
}

static inline double tsp_wire_double(uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* tsp_varint_read(), with no loop for the values that fit in eight bytes. */
static TSP_ALWAYS_INLINE const uint8_t *tsp_wire_varint(const uint8_t *at, const uint8_t *end,
                                                        uint64_t *out) {
  if (end - at < 8 || *at < 0x80) return tsp_varint_read(at, end, out);
  uint64_t word = 0;
  memcpy(&word, at, sizeof word);
  uint64_t stops = ~word & 0x8080808080808080U;
  if (TSP_UNLIKELY(stops == 0)) return tsp_varint_read(at, end, out);
  word &= stops ^ (stops - 1);
  word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
  word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
  *out = (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
  return at + __builtin_ctzll(stops) / 8 + 1;
}

/* Reads one number of wire type `type`. Returns its end, or NULL. */
static TSP_ALWAYS_INLINE const uint8_t *tsp_wire_number(const uint8_t *at, const uint8_t *end,
                                                        tsp_wire_type type, uint64_t *out) {
  if (TSP_LIKELY(type == TSP_WIRE_VARINT)) return tsp_wire_varint(at, end, out);
  if (type == TSP_WIRE_FIXED64 && end - at >= 8) {
    memcpy(out, at, 8);
    return at + 8;
  }
  if (type != TSP_WIRE_FIXED32 || end - at < 4) return NULL;
  uint32_t value = 0;
  memcpy(&value, at, 4);
  *out = value;
  return at + 4;
}

typedef struct tsp_fields {
  const uint8_t *at, *end;
} tsp_fields;

static inline tsp_fields tsp_fields_of(tsp_str message) {
  const uint8_t *start = (const uint8_t *)message.data;
  return (tsp_fields){start, message.size ? start + message.size : start};
}

/* False at the end of the message, or at a damaged field, where the reader then stays. */
static TSP_ALWAYS_INLINE bool tsp_next_field(tsp_fields *fields, tsp_field *out) {
  if (fields->at == fields->end) return false;
  uint64_t tag = 0;
  const uint8_t *at = tsp_varint_read(fields->at, fields->end, &tag);
  if (TSP_UNLIKELY(!at || tag < 8 || tag > UINT32_MAX)) return false;
  *out = (tsp_field){.number = (uint32_t)tag >> 3, .type = (tsp_wire_type)(tag & 7)};
  if (out->type == TSP_WIRE_BYTES) {
    at = tsp_wire_varint(at, fields->end, &out->value);
    if (TSP_UNLIKELY(!at || out->value > (uint64_t)(fields->end - at))) return false;
    out->data = (const char *)at;
    at += out->value;
  } else if (TSP_UNLIKELY(!(at = tsp_wire_number(at, fields->end, out->type, &out->value)))) {
    return false;
  }
  fields->at = at;
  return true;
}

/* Once tsp_next_field() has returned false: whether that was the end, and not damage. */
static inline bool tsp_fields_whole(const tsp_fields *fields) {
  return fields->at == fields->end;
}

/* Skips to the next field that has `number`. */
static inline bool tsp_find_field(tsp_fields *fields, uint32_t number, tsp_field *out) {
  while (tsp_next_field(fields, out))
    if (out->number == number) return true;
  return false;
}

/* The same, for a repeated string or message. */
static inline bool tsp_next_bytes(tsp_fields *fields, uint32_t number, tsp_str *out) {
  tsp_field field;
  if (!tsp_find_field(fields, number, &field)) return false;
  *out = tsp_field_bytes(&field);
  return true;
}

enum { TSP_MESSAGE_FIELDS = 64 };
#define TSP_FIELD_BIT(number) (1ULL << (number))

typedef struct tsp_message {
  tsp_str bytes;
  /* A bit for each number that occurs, and that occurs again. Bit 0 is for all from 64 up. */
  uint64_t present, repeated;
  tsp_field last[TSP_MESSAGE_FIELDS];
} tsp_message;

/* False if the message is damaged. The fields ahead of the damage can still be looked up. */
static TSP_ALWAYS_INLINE bool tsp_message_scan(tsp_message *message, tsp_str bytes) {
  uint64_t present = 0, repeated = 0;
  tsp_fields fields = tsp_fields_of(bytes);
  for (tsp_field field; tsp_next_field(&fields, &field);) {
    uint32_t slot = field.number < TSP_MESSAGE_FIELDS ? field.number : 0;
    repeated |= present & TSP_FIELD_BIT(slot);
    present |= TSP_FIELD_BIT(slot);
    message->last[slot] = field;
  }
  message->bytes = bytes;
  message->present = present;
  message->repeated = repeated;
  return tsp_fields_whole(&fields);
}

/* tsp_message_scan() as a call, for all but the hottest loops. */
bool tsp_message_read(tsp_message *message, tsp_str bytes);

static inline bool tsp_has(const tsp_message *message, uint32_t number) {
  return message->present & TSP_FIELD_BIT(number);
}

static inline uint64_t tsp_get_uint(const tsp_message *message, uint32_t number) {
  return tsp_has(message, number) ? tsp_field_uint(&message->last[number]) : 0;
}

static inline int64_t tsp_get_int(const tsp_message *message, uint32_t number) {
  return (int64_t)tsp_get_uint(message, number);
}

static inline int32_t tsp_get_int32(const tsp_message *message, uint32_t number) {
  return (int32_t)tsp_get_uint(message, number);
}

static inline double tsp_get_double(const tsp_message *message, uint32_t number) {
  return tsp_wire_double(tsp_get_uint(message, number));
}

static inline tsp_str tsp_get_bytes(const tsp_message *message, uint32_t number) {
  return tsp_has(message, number) ? tsp_field_bytes(&message->last[number]) : TSP_STR("");
}

/* Reads the message in field `number` of `parent`. An absent one has no fields. */
static inline bool tsp_get_message(const tsp_message *parent, uint32_t number, tsp_message *out) {
  return tsp_message_read(out, tsp_get_bytes(parent, number));
}

/* A reader on which to look for a repeated field: it is empty if the message has none. */
static inline tsp_fields tsp_get_all(const tsp_message *message, uint32_t number) {
  return tsp_fields_of(tsp_has(message, number) ? message->bytes : TSP_STR(""));
}

typedef struct tsp_numbers {
  tsp_fields fields, packed;
  uint32_t number;
  tsp_wire_type packed_type;
} tsp_numbers;

/* `packed_type` is the wire type that the schema gives the field's values. */
static inline tsp_numbers tsp_get_numbers(const tsp_message *message, uint32_t number,
                                          tsp_wire_type packed_type) {
  return (tsp_numbers){tsp_get_all(message, number), {0}, number, packed_type};
}

static inline bool tsp_next_number(tsp_numbers *numbers, uint64_t *out) {
  for (tsp_fields *packed = &numbers->packed;;) {
    if (packed->at != packed->end) {
      const uint8_t *next = tsp_wire_number(packed->at, packed->end, numbers->packed_type, out);
      packed->at = next ? next : packed->end;
      if (next) return true;
    }
    tsp_field field;
    if (!tsp_find_field(&numbers->fields, numbers->number, &field)) return false;
    if (field.type != TSP_WIRE_BYTES) {
      *out = field.value;
      return true;
    }
    *packed = tsp_fields_of(tsp_field_bytes(&field));
  }
}
