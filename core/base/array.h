/* array.h: a growing array of any type, in a memory scope. A zeroed array is empty.
 *
 *   TSP_ARRAY(open_slice) stack = {0};
 *   *TSP_PUSH(memory, &stack) = slice;
 *
 * Growing moves the items, and unwinds when memory runs out (see memory.h). The macros evaluate
 * `array` more than once. */
#pragma once

#include <stddef.h>

#include "core/base/memory.h"

#define TSP_ARRAY(type)     \
  struct {                  \
    type *items;            \
    size_t count, capacity; \
  }

/* Makes room for `wanted` items in all. */
#define TSP_RESERVE(memory, array, wanted)                                                       \
  ((void)(TSP_LIKELY((size_t)(wanted) <= (array)->capacity) ||                                   \
          ((array)->items = tsp_array_grow(memory, (array)->items, &(array)->capacity, (wanted), \
                                           sizeof(__typeof__(*(array)->items))))))

/* Adds an item, which the caller must fill, and yields its address. */
#define TSP_PUSH(memory, array) \
  (TSP_RESERVE(memory, array, (array)->count + 1), &(array)->items[(array)->count++])

/* Yields the address of item `index`, first growing an array that has never shrunk to reach it.
 * Items that are added are zero. */
#define TSP_REACH(memory, array, index)             \
  (TSP_RESERVE(memory, array, (size_t)(index) + 1), \
   (array)->count = TSP_MAX((array)->count, (size_t)(index) + 1), &(array)->items[index])

void *tsp_array_grow(tsp_memory *memory, void *items, size_t *capacity, size_t wanted,
                     size_t item_size);
