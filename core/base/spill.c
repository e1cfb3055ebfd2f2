/* An extent is one mapped file. Allocations are cut from the newest, which keeps the mappings few,
 * and are never used again: a released one becomes a hole, and an empty extent goes. Since the
 * mappings are shared, dropping their pages at any moment loses nothing. */
#include "core/base/spill.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/files.h"
#include "core/base/pages.h"
#include "core/base/system.h"

enum {
  LEAST_SPILLED_BYTES = 2 << 10, /* Each takes whole pages. */
  LEAST_EXTENT = 1 << 20,
  MOST_SHARED_EXTENT = 64 << 20,
  LEAST_ALLOWANCE = 8 << 20,
  FULL_TRIM_MS = 2000,
  BUSY_MS = 2,
  IDLE_MS = 25,
  CHECKS_UNTIL_IDLE = 200,
};

struct tsp_extent {
  tsp_extent *previous, *next;
  uint8_t *bytes;
  size_t size, used;
  size_t users;
  tsp_access access;
};

static _Atomic int64_t limit; /* 0 for none. */
static _Atomic int64_t in_memory;
static atomic_uint failures;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static char spill_folder[TSP_PATH_BYTES];
static tsp_extent ring = {.previous = &ring, .next = &ring};
static tsp_extent *newest; /* Of those that are shared. */
static size_t mapped_bytes;
static int64_t program_bytes; /* Resident pages of code, which are of files too. */
static bool is_trimming;
static int last_error;

/* Files keep a part of the limit whatever else the process holds, or nothing would advance. */
static int64_t allowance(tsp_residence now) {
  int64_t least = TSP_MAX(limit / 4, LEAST_ALLOWANCE) + program_bytes;
  return TSP_MAX(limit - limit / 16 - now.anonymous, least);
}

static void drop_pages(tsp_access access) {
  for (const tsp_extent *at = ring.next; at != &ring; at = at->next)
    if (at->access == access) tsp_pages_evict(at->bytes, at->size);
}

/* A hash table that is in use comes back at once, a fault at a time, so it is dropped rarely. */
static void trim(void) {
  static uint64_t next_full_ns;
  drop_pages(TSP_ACCESS_IN_ORDER);
  tsp_residence now = tsp_pages_resident();
  if (now.of_files <= allowance(now) || uv_hrtime() < next_full_ns) return;
  drop_pages(TSP_ACCESS_SCATTERED);
  next_full_ns = uv_hrtime() + FULL_TRIM_MS * 1000000ULL;
}

/* Runs for as long as there are extents. */
static void *keep_trim(void *unused) {
  int64_t last = 0;
  for (unsigned calm = 0;; uv_sleep(calm < CHECKS_UNTIL_IDLE ? BUSY_MS : IDLE_MS)) {
    tsp_residence now = tsp_pages_resident();
    calm = now.of_files == last ? TSP_MIN(calm + 1, CHECKS_UNTIL_IDLE) : 0;
    last = now.of_files;
    pthread_mutex_lock(&lock);
    if (now.of_files > allowance(now)) trim();
    bool goes_on = is_trimming = ring.next != &ring;
    pthread_mutex_unlock(&lock);
    if (!goes_on) return unused;
  }
}

/* Takes over the mapping. */
static tsp_extent *add_extent(void *bytes, size_t size) {
  tsp_extent *extent = malloc(sizeof *extent);
  if (!extent) {
    tsp_pages_unmap_file(bytes, size);
    return NULL;
  }
  *extent = (tsp_extent){ring.previous, &ring, bytes, .size = size};
  ring.previous = ring.previous->next = extent;
  mapped_bytes += size;
  pthread_t thread;
  if (limit && !is_trimming && pthread_create(&thread, NULL, keep_trim, NULL) == 0)
    is_trimming = pthread_detach(thread) == 0;
  return extent;
}

static tsp_extent *new_extent(size_t size) {
  void *bytes = NULL;
  int error = tsp_pages_map_scratch(spill_folder, size, &bytes);
  if (!error) return add_extent(bytes, size);
  if (error == UV_ENOMEM) return NULL; /* The disk is not to blame. */
  last_error = error;
  failures++;
  return NULL;
}

static void leave(tsp_extent *extent) {
  pthread_mutex_lock(&lock);
  bool is_empty = --extent->users == 0;
  if (is_empty) {
    extent->previous->next = extent->next;
    extent->next->previous = extent->previous;
    mapped_bytes -= extent->size;
    if (newest == extent) newest = NULL;
  }
  pthread_mutex_unlock(&lock);
  if (!is_empty) return;
  tsp_pages_unmap_file(extent->bytes, extent->size);
  free(extent);
}

/* A child would cut its allocations from the same files as its parent. */
static void stop_in_child(void) {
  limit = 0;
}

void tsp_spill_set_limit(uint64_t bytes, const char *folder) {
  bytes = TSP_MIN(bytes, tsp_pages_allowed() / 4 * 3); /* Threads' stacks count against it too. */
  if (!folder || !tsp_can_write(folder)) folder = tsp_scratch_folder();
  pthread_mutex_lock(&lock);
  if (!limit) {
    (void)snprintf(spill_folder, sizeof spill_folder, "%s", folder);
    tsp_survive_size_limits();
    tsp_call_in_children(stop_in_child);
    program_bytes = tsp_pages_resident().of_files;
    limit = (int64_t)TSP_MIN(bytes, INT64_MAX);
  }
  pthread_mutex_unlock(&lock);
}

void tsp_spill_count(int64_t size) {
  atomic_fetch_add_explicit(&in_memory, size, memory_order_relaxed);
}

bool tsp_spill_is_due(size_t size, tsp_access access) {
  int64_t most = limit;
  if (!most || size < LEAST_SPILLED_BYTES) return false;
  return (int64_t)size > (access == TSP_ACCESS_SCATTERED ? most / 4 * 3 : most / 2) - in_memory;
}

static size_t whole_pages(size_t size) {
  return (size + tsp_page_size() - 1) / tsp_page_size() * tsp_page_size();
}

/* Reading ahead while it is filled would make its pages megabytes large, and then a merge of many
 * sort runs would keep that much resident for each. */
static void start_shared_extent(size_t size) {
  if (newest) tsp_pages_read_ahead(newest->bytes, newest->size, true);
  newest = new_extent(size);
  if (newest) tsp_pages_read_ahead(newest->bytes, newest->size, false);
}

void *tsp_spill_alloc(size_t size, tsp_access access, tsp_extent **extent) {
  size = whole_pages(size);
  pthread_mutex_lock(&lock);
  size_t shared_size =
      whole_pages(TSP_MAX(LEAST_EXTENT, TSP_MIN(mapped_bytes / 4, MOST_SHARED_EXTENT)));
  bool is_alone = size > (access == TSP_ACCESS_SCATTERED ? LEAST_EXTENT : shared_size) / 4;
  if (!is_alone && (!newest || newest->size - newest->used < size))
    start_shared_extent(shared_size);
  tsp_extent *from = *extent = is_alone ? new_extent(size) : newest;
  void *pages = from ? from->bytes + from->used : NULL;
  if (from) {
    if (is_alone) from->access = access;
    from->used += size;
    from->users++;
  }
  pthread_mutex_unlock(&lock);
  return pages;
}

void tsp_spill_release(tsp_extent *extent, void *pages, size_t size) {
  if (whole_pages(size) < extent->size) tsp_pages_discard(pages, whole_pages(size));
  leave(extent);
}

tsp_extent *tsp_spill_map_file(int descriptor, size_t size, const void **bytes) {
  void *pages = tsp_pages_map_file(descriptor, size);
  if (!pages) return NULL;
  pthread_mutex_lock(&lock);
  tsp_extent *extent = add_extent(pages, size);
  if (extent) {
    extent->users = 1;
    *bytes = extent->bytes;
  }
  pthread_mutex_unlock(&lock);
  return extent;
}

void tsp_spill_unmap_file(tsp_extent *extent) {
  leave(extent);
}

unsigned tsp_spill_failures(void) {
  return failures;
}

bool tsp_spill_explain(unsigned since, tsp_error *err) {
  if (failures == since) return false;
  pthread_mutex_lock(&lock);
  tsp_error_set(err,
                "the trace does not fit in --max-memory, and the rest cannot be written to %s: %s. "
                "--cache or TMPDIR names another folder",
                spill_folder, uv_strerror(last_error));
  pthread_mutex_unlock(&lock);
  return true;
}
