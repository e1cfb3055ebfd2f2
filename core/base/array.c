#include "core/base/array.h"

void *tsp_array_grow(tsp_memory *memory, void *items, size_t *capacity, size_t wanted,
                     size_t item_size) {
  size_t grown = TSP_MAX(wanted, TSP_MAX(*capacity * 2, 4));
  size_t bytes = 0;
  if (__builtin_mul_overflow(grown, item_size, &bytes)) tsp_out_of_memory();
  items = tsp_resize(memory, items, bytes);
  *capacity = grown;
  return items;
}
