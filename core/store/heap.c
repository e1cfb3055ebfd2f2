#include "core/store/heap.h"

#include "core/base/pages.h"

enum { FIRST_SEGMENT = 4 << 10, READIED_AT_ONCE = 256 << 10, DOUBLING_ENDS = 32 << 20 };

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

/* A load frees its sort runs as it fills its columns. Small pages come from what it has just freed,
 * but huge ones from memory that a virtual machine may have given back to its host, and those take
 * twice as long or more. */
tsp_ref tsp_heap_alloc_block(tsp_heap *heap, size_t size) {
  unsigned segment_count = heap->segment_count;
  size_t last_step = heap->used / READIED_AT_ONCE;
  tsp_ref ref = tsp_heap_alloc(heap, size, sizeof(uint64_t));
  if (heap->capacity <= READIED_AT_ONCE) return ref;
  uint8_t *segment = heap->segments[heap->segment_count - 1];
  bool is_new = heap->segment_count != segment_count;
  if (is_new) tsp_pages_keep_small(segment, heap->capacity);
  size_t step = heap->used / READIED_AT_ONCE;
  size_t start = step * READIED_AT_ONCE;
  if (is_new || step != last_step)
    tsp_pages_ready(segment + start, TSP_MIN(heap->capacity - start, READIED_AT_ONCE));
  return ref;
}
