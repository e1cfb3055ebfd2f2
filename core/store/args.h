/* args.h: the key-value arguments of slices, tracks and events.
 *
 * A shape is an ordered list of keys with their types, stored once. A packed set is
 *
 *   varint shape id | one value for each key
 *
 * where a real is its cell in 8 bytes, a null is nothing, and any other value is a zigzag varint.
 * Identical sets are stored once. The `args` table is a view of them.
 *
 * Threads: immutable once the trace is loaded. */
#pragma once

#include "core/base/varint.h"
#include "core/store/cell.h"

/* With the name that `args.value_type` shows. */
#define TSP_ARG_TYPES(X) \
  X(INT, "int")          \
  X(UINT, "uint")        \
  X(STRING, "string")    \
  X(REAL, "real")        \
  X(POINTER, "pointer")  \
  X(BOOL, "bool")        \
  X(JSON, "json")        \
  X(NULL, "null")

#define TSP_AS_ARG_TYPE(id, name) TSP_ARG_##id,
typedef enum tsp_arg_type { TSP_ARG_TYPES(TSP_AS_ARG_TYPE) } tsp_arg_type;
#undef TSP_AS_ARG_TYPE

const char *tsp_arg_type_name(tsp_arg_type type);

/* What SQL sees a value of that type as. */
static inline tsp_type tsp_arg_cell_type(tsp_arg_type type) {
  if (type == TSP_ARG_STRING || type == TSP_ARG_JSON) return TSP_STRING;
  return type == TSP_ARG_REAL ? TSP_REAL : TSP_INTEGER;
}

typedef struct tsp_arg_name {
  tsp_strid flat_key; /* args.sizes.width */
  tsp_strid key;      /* args.sizes[2].width */
} tsp_arg_name;

/* One element of a shape. */
typedef struct tsp_arg_key {
  tsp_arg_name name;
  tsp_arg_type type;
} tsp_arg_key;

typedef struct tsp_arg {
  tsp_arg_name name;
  tsp_arg_type type;
  /* A string id for STRING and JSON, a cell for REAL, otherwise the integer, with all 64 bits. */
  int64_t value;
} tsp_arg;

typedef struct tsp_args {
  tsp_pool shapes; /* Arrays of tsp_arg_key. */
  tsp_pool sets;   /* Set `arg_set_id` has the pool id `arg_set_id + 1`. */
} tsp_args;

static inline uint32_t tsp_args_set_count(const tsp_args *args) {
  return args->sets.count - 1;
}

typedef struct tsp_arg_reader {
  uint32_t shape; /* Sets of one shape have the same keys in the same order. */
  size_t remaining;
  const char *keys;
  const uint8_t *values;
} tsp_arg_reader;

/* Starts on a packed set, which need not be stored yet. */
static inline tsp_arg_reader tsp_args_unpack(const tsp_args *args, const void *packed) {
  const uint8_t *values = packed;
  uint32_t shape = (uint32_t)tsp_varint_take(&values);
  tsp_str keys = tsp_pool_text(&args->shapes, shape);
  return (tsp_arg_reader){shape, keys.size / sizeof(tsp_arg_key), keys.data, values};
}

/* `arg_set_id` must be below tsp_args_set_count(). */
static inline tsp_arg_reader tsp_args_read(const tsp_args *args, uint32_t arg_set_id) {
  return tsp_args_unpack(args, tsp_pool_text(&args->sets, arg_set_id + 1).data);
}

static inline bool tsp_args_next(tsp_arg_reader *reader, tsp_arg *out) {
  if (reader->remaining == 0) return false;
  tsp_arg_key key;
  memcpy(&key, reader->keys, sizeof key);
  reader->keys += sizeof key;
  reader->remaining--;
  *out = (tsp_arg){key.name, key.type, 0};
  if (key.type == TSP_ARG_REAL) {
    memcpy(&out->value, reader->values, sizeof out->value);
    reader->values += sizeof out->value;
  } else if (key.type != TSP_ARG_NULL) {
    out->value = tsp_unzigzag(tsp_varint_take(&reader->values));
  }
  return true;
}

/* Finds `key` in a stored set. False if it has none, or if there is no such set. */
bool tsp_args_find(const tsp_args *args, int64_t arg_set_id, tsp_strid key, tsp_arg *out);
