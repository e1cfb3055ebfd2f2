/* Each allocation starts with a header that links it into its scope. Large ones are pages of their
 * own, so that the sort runs which a load frees make room for the columns that it fills. */
#include "core/base/memory.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "core/base/budget.h"
#include "core/base/pages.h"
#include "core/base/spill.h"

typedef struct header {
  alignas(max_align_t) struct header *previous;
  struct header *next;
  size_t size;        /* Without the header. */
  tsp_extent *extent; /* NULL unless it is in a file. */
} header;

typedef struct deferred {
  struct deferred *next;
  void (*cleanup)(void *object);
  void *object;
} deferred;

struct tsp_memory {
  bool is_common;
  uv_mutex_t lock; /* Guards the rest. */
  header ring;
  size_t size;
  deferred *cleanups;
};

static _Thread_local jmp_buf *innermost_guard;

static bool has_own_pages(size_t size) {
#ifdef __SANITIZE_ADDRESS__
  (void)size;
  return false; /* ASan sees overruns only in what malloc returned. */
#else
  return size >= 64 << 10;
#endif
}

static header *obtain(const tsp_memory *memory, size_t size, tsp_access access) {
  if (size > SIZE_MAX / 4 || (!memory->is_common && !tsp_budget_charge(size))) return NULL;
  size_t total = sizeof(header) + size;
  tsp_extent *extent = NULL;
  header *block = tsp_spill_is_due(total, access) ? tsp_spill_alloc(total, access, &extent)
                  : has_own_pages(size)           ? tsp_pages_map(total)
                                                  : calloc(1, total);
  if (!block && !memory->is_common) tsp_budget_refund(size);
  if (!block) return NULL;
  if (!extent) tsp_spill_count((int64_t)total);
  *block = (header){.size = size, .extent = extent};
  return block;
}

static void dispose(const tsp_memory *memory, header *block) {
  if (!memory->is_common) tsp_budget_refund(block->size);
  size_t total = sizeof *block + block->size;
  if (!block->extent) tsp_spill_count(-(int64_t)total);
  if (block->extent)
    tsp_spill_release(block->extent, block, total);
  else if (has_own_pages(block->size))
    tsp_pages_unmap(block, total);
  else
    free(block);
}

tsp_memory *tsp_memory_new(void) {
  tsp_memory *memory = calloc(1, sizeof *memory);
  if (!memory || uv_mutex_init(&memory->lock) != 0) {
    free(memory);
    return NULL;
  }
  memory->ring.previous = memory->ring.next = &memory->ring;
  return memory;
}

void tsp_memory_free(tsp_memory *memory) {
  if (!memory) return;
  for (deferred *entry = memory->cleanups; entry; entry = entry->next)
    entry->cleanup(entry->object);
  for (header *block = memory->ring.next, *next = NULL; block != &memory->ring; block = next) {
    next = block->next;
    dispose(memory, block);
  }
  uv_mutex_destroy(&memory->lock);
  free(memory);
}

void tsp_memory_defer(tsp_memory *memory, void (*cleanup)(void *object), void *object) {
  deferred *entry = tsp_try_alloc(memory, sizeof *entry);
  if (!entry) {
    cleanup(object);
    tsp_out_of_memory();
  }
  uv_mutex_lock(&memory->lock);
  *entry = (deferred){memory->cleanups, cleanup, object};
  memory->cleanups = entry;
  uv_mutex_unlock(&memory->lock);
}

void tsp_memory_make_common(tsp_memory *memory) {
  memory->is_common = true;
}

size_t tsp_memory_size(tsp_memory *memory) {
  uv_mutex_lock(&memory->lock);
  size_t size = memory->size;
  uv_mutex_unlock(&memory->lock);
  return size;
}

static void *allocate(tsp_memory *memory, size_t size, tsp_access access) {
  header *block = obtain(memory, size, access);
  if (!block) return NULL;
  uv_mutex_lock(&memory->lock);
  memory->size += size;
  block->previous = &memory->ring;
  block->next = memory->ring.next;
  block->next->previous = block;
  memory->ring.next = block;
  uv_mutex_unlock(&memory->lock);
  return block + 1;
}

void *tsp_try_alloc(tsp_memory *memory, size_t size) {
  return allocate(memory, size, TSP_ACCESS_IN_ORDER);
}

void *tsp_alloc_scattered(tsp_memory *memory, size_t size) {
  void *allocation = allocate(memory, size, TSP_ACCESS_SCATTERED);
  if (!allocation) tsp_out_of_memory();
  return allocation;
}

void *tsp_alloc(tsp_memory *memory, size_t size) {
  void *allocation = tsp_try_alloc(memory, size);
  if (!allocation) tsp_out_of_memory();
  return allocation;
}

void *tsp_resize(tsp_memory *memory, void *old, size_t size) {
  void *allocation = tsp_alloc(memory, size);
  if (old) memcpy(allocation, old, TSP_MIN(size, ((header *)old - 1)->size));
  tsp_release(memory, old);
  return allocation;
}

void tsp_release(tsp_memory *memory, void *allocation) {
  if (!allocation) return;
  header *block = (header *)allocation - 1;
  uv_mutex_lock(&memory->lock);
  memory->size -= block->size;
  block->previous->next = block->next;
  block->next->previous = block->previous;
  uv_mutex_unlock(&memory->lock);
  dispose(memory, block);
}

tsp_status tsp_guard(tsp_status (*work)(void *context, tsp_error *err), void *context,
                     tsp_error *err) {
  jmp_buf *outer = innermost_guard;
  jmp_buf here;
  if (setjmp(here)) {
    innermost_guard = outer;
    return tsp_fail_no_memory(err);
  }
  innermost_guard = &here;
  tsp_status status = work(context, err);
  innermost_guard = outer;
  return status;
}

_Noreturn void tsp_out_of_memory(void) {
  if (innermost_guard) longjmp(*innermost_guard, 1);
  (void)fputs("out of memory outside tsp_guard()\n", stderr);
  abort();
}
