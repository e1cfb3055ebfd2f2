/* An image is the store's arrays, each aligned and followed by the heap's slack, and at its very
 * end a `contents` that says where they are. */
#include "core/cache/image.h"

#include <errno.h>

#include "core/base/descriptor.h"

enum { POOLS = 3 };

typedef struct span {
  uint64_t offset, size;
} span;

typedef struct heap_image {
  uint64_t segment_count;
  span segments[TSP_HEAP_SEGMENTS];
} heap_image;

typedef struct pool_image {
  heap_image heap;
  span pages[TSP_POOL_PAGES];
  span slots; /* Empty if the index was dropped. */
  uint32_t count, slot_bits;
} pool_image;

typedef struct column_image {
  tsp_column column; /* Without its pointers. */
  tsp_ref blocks;
} column_image;

typedef struct contents {
  heap_image heap;
  pool_image pools[POOLS];
  struct {
    uint64_t row_count;
    span columns;
  } tables[TSP_TABLE_COUNT];
  span problems;
  uint64_t input_bytes;
} contents;

#define POOLS_OF(trace) \
  { &(trace)->strings, &(trace)->args.shapes, &(trace)->args.sets }

/* The bytes that are in use of one of the pages from id to entry. */
static size_t page_bytes(uint32_t count, unsigned page) {
  uint64_t room = 1ULL << (TSP_POOL_FIRST_PAGE_BITS + page);
  uint64_t before = room - (1U << TSP_POOL_FIRST_PAGE_BITS);
  return count > before ? TSP_MIN(room, count - before) * sizeof(tsp_ref) : 0;
}

typedef struct writer {
  int descriptor;
  uint64_t size;
  int error;
} writer;

static void put_bytes(writer *out, const void *bytes, size_t size) {
  if (!out->error && !tsp_descriptor_write(out->descriptor, (tsp_str){bytes, size}))
    out->error = errno;
  out->size += size;
}

static span put(writer *out, const void *bytes, size_t size) {
  static const char zeros[TSP_HEAP_SLACK + TSP_IMAGE_ALIGNMENT];
  span where = {out->size, size};
  put_bytes(out, bytes, size);
  put_bytes(out, zeros, sizeof zeros - (size + sizeof zeros) % TSP_IMAGE_ALIGNMENT);
  return where;
}

static void put_heap(writer *out, const tsp_heap *heap, heap_image *image) {
  image->segment_count = heap->segment_count;
  for (unsigned i = 0; i < heap->segment_count; i++)
    image->segments[i] = put(out, heap->segments[i], tsp_heap_used(heap, i));
}

static void put_pool(writer *out, const tsp_pool *pool, pool_image *image) {
  image->count = pool->count;
  image->slot_bits = pool->slot_bits;
  put_heap(out, &pool->heap, &image->heap);
  for (unsigned i = 0; i < TSP_POOL_PAGES && page_bytes(pool->count, i); i++)
    image->pages[i] = put(out, pool->pages[i], page_bytes(pool->count, i));
  if (pool->slots) image->slots = put(out, pool->slots, tsp_pool_index_size(pool));
}

static bool find_in_heap(const tsp_heap *heap, const void *pointer, tsp_ref *out) {
  for (unsigned i = 0; i < heap->segment_count; i++) {
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)heap->segments[i];
    *out = (tsp_ref)i << TSP_HEAP_OFFSET_BITS | offset;
    if (offset <= tsp_heap_used(heap, i)) return true;
  }
  return false;
}

static span put_columns(writer *out, const tsp_heap *heap, const tsp_table *table,
                        tsp_memory *scratch) {
  size_t count = table->def->column_count;
  column_image *images = tsp_alloc(scratch, count * sizeof *images);
  for (size_t i = 0; i < count; i++) {
    tsp_column *column = &images[i].column;
    *column = table->columns[i];
    if (!find_in_heap(heap, column->blocks, &images[i].blocks)) out->error = ENOTSUP;
    column->heap = NULL;
    column->blocks = NULL;
    column->addends[0] = column->addends[1] = NULL;
  }
  return put(out, images, count * sizeof *images);
}

bool tsp_image_write(const tsp_trace *trace, int descriptor, tsp_memory *scratch) {
  writer out = {.descriptor = descriptor};
  contents *all = TSP_NEW(scratch, contents);
  put_heap(&out, &trace->heap, &all->heap);
  const tsp_pool *pools[POOLS] = POOLS_OF(trace);
  for (size_t i = 0; i < POOLS; i++) put_pool(&out, pools[i], &all->pools[i]);
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++) {
    all->tables[i].row_count = trace->tables[i].row_count;
    all->tables[i].columns = put_columns(&out, &trace->heap, &trace->tables[i], scratch);
  }
  all->problems = put(&out, trace->problems, strlen(trace->problems) + 1);
  all->input_bytes = trace->input_bytes;
  put_bytes(&out, all, sizeof *all);
  errno = out.error;
  return !out.error;
}

/* NULL unless the span has `size` bytes, and lies where one can. */
static void *take(tsp_str image, span where, size_t size) {
  bool fits = where.size == size && where.offset % TSP_IMAGE_ALIGNMENT == 0 &&
              where.offset <= image.size && size <= image.size - where.offset;
  return fits ? (char *)image.data + where.offset : NULL;
}

static bool open_heap(tsp_str image, const heap_image *from, tsp_heap *heap) {
  if (from->segment_count == 0 || from->segment_count > TSP_HEAP_SEGMENTS) return false;
  *heap = (tsp_heap){.memory = heap->memory, .segment_count = (unsigned)from->segment_count};
  for (unsigned i = 0; i < heap->segment_count; i++) {
    heap->used = heap->capacity = heap->filled[i] = from->segments[i].size;
    heap->total += heap->used;
    heap->segments[i] = take(image, from->segments[i], heap->used);
    if (!heap->segments[i]) return false;
  }
  return true;
}

static bool open_pool(tsp_str image, const pool_image *from, tsp_pool *pool) {
  if (from->count == 0 || from->slot_bits > 32) return false;
  pool->count = from->count;
  pool->slot_bits = from->slot_bits;
  for (unsigned i = 0; i < TSP_POOL_PAGES && page_bytes(pool->count, i); i++) {
    pool->pages[i] = take(image, from->pages[i], page_bytes(pool->count, i));
    if (!pool->pages[i]) return false;
  }
  pool->slots = take(image, from->slots, tsp_pool_index_size(pool));
  return (pool->slots || !from->slots.size) && open_heap(image, &from->heap, &pool->heap);
}

static bool holds_blocks(const tsp_heap *heap, tsp_ref blocks, tsp_row row_count) {
  uint64_t segment = blocks >> TSP_HEAP_OFFSET_BITS;
  uint64_t end = blocks % (1ULL << TSP_HEAP_OFFSET_BITS);
  end += tsp_block_count(row_count) * sizeof(tsp_block);
  return segment < heap->segment_count && end <= tsp_heap_used(heap, (unsigned)segment);
}

static bool open_table(tsp_str image, const contents *all, size_t index, tsp_trace *trace) {
  const tsp_table_def *def = &tsp_schema[index];
  const column_image *images =
      take(image, all->tables[index].columns, def->column_count * sizeof *images);
  if (!images) return false;
  tsp_row row_count = (tsp_row)all->tables[index].row_count;
  tsp_column *columns = tsp_alloc(trace->memory, def->column_count * sizeof *columns);
  for (size_t i = 0; i < def->column_count; i++) {
    columns[i] = images[i].column;
    if (columns[i].row_count != row_count ||
        !holds_blocks(&trace->heap, images[i].blocks, row_count))
      return false;
    columns[i].heap = &trace->heap;
    columns[i].blocks = tsp_heap_at(&trace->heap, images[i].blocks);
    for (size_t side = 0; side < 2 && def->columns[i].source == TSP_SOURCE_SUM; side++)
      columns[i].addends[side] = &columns[def->columns[i].of[side]];
  }
  trace->tables[index] = (tsp_table){
      .def = def, .strings = &trace->strings, .row_count = row_count, .columns = columns};
  return true;
}

bool tsp_image_open(tsp_str image, tsp_trace *trace) {
  if (image.size < sizeof(contents)) return false;
  image.size -= sizeof(contents);
  const contents *all = take(image, (span){image.size, 0}, 0);
  if (!all || !open_heap(image, &all->heap, &trace->heap)) return false;
  tsp_pool *pools[POOLS] = POOLS_OF(trace);
  for (size_t i = 0; i < POOLS; i++)
    if (!open_pool(image, &all->pools[i], pools[i])) return false;
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    if (!open_table(image, all, i, trace)) return false;
  trace->input_bytes = all->input_bytes;
  trace->problems = take(image, all->problems, all->problems.size);
  return trace->problems && memchr(trace->problems, '\0', all->problems.size);
}
