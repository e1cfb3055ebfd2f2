/* Sets of one shape have the key in one place, so that is found once for each shape, as a list of
 * the values to pass over. */
#include "core/direct/vector/extraction.h"

#include "core/store/column.h"

enum { KNOWN_SHAPES = 64, MOST_PASSED = 64 };

typedef struct place {
  uint32_t shape;
  enum { ABSENT, NEAR, FAR } distance;
  unsigned passed;   /* If it is near: how many values come before it, */
  uint64_t are_real; /* and a bit for each that is 8 bytes and not a varint. */
} place;

static place find_place(const tsp_args *args, uint32_t shape, tsp_strid key, tsp_type type) {
  place found = {shape, ABSENT, 0, 0};
  tsp_str keys = tsp_pool_text(&args->shapes, shape);
  for (size_t at = 0; at < keys.size; at += sizeof(tsp_arg_key)) {
    tsp_arg_key next;
    memcpy(&next, keys.data + at, sizeof next);
    if (next.name.key == key) {
      if (next.type != TSP_ARG_NULL && tsp_arg_cell_type(next.type) == type)
        found.distance = found.passed <= MOST_PASSED ? NEAR : FAR;
      break;
    }
    found.are_real |= (uint64_t)(next.type == TSP_ARG_REAL) << found.passed % MOST_PASSED;
    found.passed += next.type != TSP_ARG_NULL;
  }
  return found;
}

static inline int64_t read_near(const uint8_t *at, const place *where, tsp_type type) {
  for (unsigned i = 0; i < where->passed; i++) {
    if (where->are_real >> i & 1)
      at += sizeof(tsp_cell);
    else
      (void)tsp_varint_take(&at);
  }
  if (type != TSP_REAL) return tsp_unzigzag(tsp_varint_take(&at));
  tsp_cell cell = 0;
  memcpy(&cell, at, sizeof cell);
  return cell;
}

bool tsp_extract_args(const tsp_args *args, tsp_strid key, tsp_type type, const tsp_cell *sets,
                      size_t count, tsp_cell *out) {
  /* The sets lie all over their pool, so they are all sent for before any is read. */
  const uint8_t *packed[TSP_BLOCK_ROWS];
  uint64_t set_count = tsp_args_set_count(args);
  for (size_t i = 0; i < count; i++) {
    bool exists = (uint64_t)sets[i] < set_count;
    packed[i] = exists ? (const uint8_t *)tsp_pool_bytes(&args->sets, (uint32_t)sets[i] + 1) : NULL;
    __builtin_prefetch(packed[i]);
  }
  place known[KNOWN_SHAPES] = {{0}};
  bool fits = true;
  for (size_t i = 0; i < count; i++) {
    const uint8_t *at = packed[i];
    uint32_t shape = at ? (uint32_t)tsp_varint_take(&at) : 0;
    place *where = &known[shape % KNOWN_SHAPES];
    if (TSP_UNLIKELY(where->shape != shape)) *where = find_place(args, shape, key, type);
    tsp_arg arg = {.value = TSP_NULL};
    if (at && where->distance == NEAR) arg.value = read_near(at, where, type);
    if (TSP_UNLIKELY(where->distance == FAR)) tsp_args_find(args, sets[i], key, &arg);
    fits &= where->distance == ABSENT || type != TSP_INTEGER || arg.value != TSP_NULL;
    out[i] = type == TSP_STRING && arg.value == 0 ? TSP_NULL : arg.value;
  }
  return fits;
}
