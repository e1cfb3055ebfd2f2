/* heap.h: the bytes of the store. They are named by references, never by pointers, so that a heap
 * means the same wherever its segments are mapped.
 *
 * Bytes never move. TSP_HEAP_SLACK bytes past any allocation may be read, so that loops can copy or
 * compare whole words.
 * Threads: one writer; any thread may read what it has been given a reference to. */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"

enum { TSP_HEAP_SLACK = 64, TSP_HEAP_SEGMENTS = 256, TSP_HEAP_OFFSET_BITS = 40 };

/* A segment's number above an offset in it. */
typedef uint64_t tsp_ref;

/* Start one as `{.memory = memory}`. */
typedef struct tsp_heap {
  tsp_memory *memory;
  size_t used, capacity; /* Of the last segment. */
  size_t total;
  unsigned segment_count;
  uint8_t *segments[TSP_HEAP_SEGMENTS];
  size_t filled[TSP_HEAP_SEGMENTS]; /* What is used of each but the last. */
} tsp_heap;

/* `alignment` is a power of two, at most 16. Unwinds when memory runs out. */
tsp_ref tsp_heap_alloc(tsp_heap *heap, size_t size, size_t alignment);

/* The same, for the blocks of columns, which are written once and mostly read in order. */
tsp_ref tsp_heap_alloc_block(tsp_heap *heap, size_t size);

/* Releases the segments ahead of their scope, which leaves the heap empty. */
void tsp_heap_clear(tsp_heap *heap);

static inline size_t tsp_heap_used(const tsp_heap *heap, unsigned segment) {
  return segment + 1 == heap->segment_count ? heap->used : heap->filled[segment];
}

/* Takes the segments of `other`, which is in the same scope and is left empty. Returns what to add
 * to its references. Unwinds if the two have too many segments. */
tsp_ref tsp_heap_adopt(tsp_heap *heap, tsp_heap *other);

static inline void *tsp_heap_at(const tsp_heap *heap, tsp_ref ref) {
  return heap->segments[ref >> TSP_HEAP_OFFSET_BITS] + (ref & ((1ULL << TSP_HEAP_OFFSET_BITS) - 1));
}
