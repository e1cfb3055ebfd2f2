#include "core/store/heap.h"

enum { FIRST_SEGMENT = 4 << 10, DOUBLING_ENDS = 32 << 20 };

/* Segments double, and then grow by an eighth, which reaches any memory size in time. */
static void add_segment(tsp_heap *heap, size_t at_least) {
  if (heap->segment_count == TSP_HEAP_SEGMENTS) tsp_out_of_memory();
  size_t size = TSP_MAX(TSP_MIN(heap->total, DOUBLING_ENDS), heap->total / 8);
  size = TSP_MAX(size, TSP_MAX(at_least, FIRST_SEGMENT));
  heap->segments[heap->segment_count] = tsp_alloc(heap->memory, size + TSP_HEAP_SLACK);
  if (heap->segment_count) heap->filled[heap->segment_count - 1] = heap->used;
  heap->segment_count++;
  heap->total += size;
  heap->capacity = size;
}

void tsp_heap_clear(tsp_heap *heap) {
  for (unsigned i = 0; i < heap->segment_count; i++) tsp_release(heap->memory, heap->segments[i]);
  *heap = (tsp_heap){.memory = heap->memory};
}

tsp_ref tsp_heap_adopt(tsp_heap *heap, tsp_heap *other) {
  if (heap->segment_count + other->segment_count > TSP_HEAP_SEGMENTS) tsp_out_of_memory();
  tsp_ref shift = (tsp_ref)heap->segment_count << TSP_HEAP_OFFSET_BITS;
  for (unsigned i = 0; i < other->segment_count; i++) {
    if (heap->segment_count) heap->filled[heap->segment_count - 1] = heap->used;
    heap->segments[heap->segment_count++] = other->segments[i];
    heap->used = tsp_heap_used(other, i);
    heap->capacity = other->capacity;
  }
  heap->total += other->total;
  *other = (tsp_heap){.memory = other->memory};
  return shift;
}

tsp_ref tsp_heap_alloc(tsp_heap *heap, size_t size, size_t alignment) {
  size_t start = (heap->used + alignment - 1) & ~(alignment - 1);
  if (TSP_UNLIKELY(start + size > heap->capacity || heap->segment_count == 0)) {
    add_segment(heap, size);
    start = 0;
  }
  heap->used = start + size;
  return (tsp_ref)(heap->segment_count - 1) << TSP_HEAP_OFFSET_BITS | start;
}
