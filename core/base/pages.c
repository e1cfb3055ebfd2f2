#include "core/base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void *tsp_pages_map(size_t size) {
  /* A fault for each small page costs more than filling it. Small mappings, which are used in full,
   * take all their pages in one call; large ones ask for huge pages. */
  int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#ifdef __linux__
  if (size < HUGE_PAGE) flags |= MAP_POPULATE;
#endif
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (pages == MAP_FAILED) return NULL;
#ifdef __linux__
  if (size >= HUGE_PAGE) (void)madvise(pages, size, MADV_HUGEPAGE);
#endif
  return pages;
}

void tsp_pages_unmap(void *pages, size_t size) {
  (void)munmap(pages, size);
}

void tsp_pages_ready(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
  size_t before = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
  (void)madvise((char *)start - before, before + size, MADV_POPULATE_WRITE);
#else
  (void)start, (void)size;
#endif
}
