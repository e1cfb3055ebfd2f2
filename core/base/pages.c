#include "core/base/pages.h"

#include <sys/mman.h>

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
