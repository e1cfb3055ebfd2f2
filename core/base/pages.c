#include "core/base/pages.h"

#ifndef _WIN32
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/files.h"

enum { HUGE_PAGE = 2 << 20 };

size_t tsp_page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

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

static void advise(void *start, size_t size, int advice) {
  size_t before = (uintptr_t)start % tsp_page_size();
  (void)madvise((char *)start - before, before + size, advice);
}

void tsp_pages_ready(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
  advise(start, size, MADV_POPULATE_WRITE);
#else
  (void)start, (void)size;
#endif
}

void tsp_pages_keep_small(void *start, size_t size) {
  advise(start, size, MADV_NOHUGEPAGE);
}

void *tsp_pages_map_file(int descriptor, size_t size) {
  void *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

int tsp_pages_map_scratch(const char *folder, size_t size, void **out) {
  char path[TSP_PATH_BYTES + sizeof "/.spill-XXXXXX"];
  (void)snprintf(path, sizeof path, "%s/.spill-XXXXXX", folder);
  int file = tsp_open_unique(path);
  if (file < 0) return file;
  int error = unlink(path) != 0 ? errno : EINTR;
  while (error == EINTR) error = posix_fallocate(file, 0, (off_t)size);
  if (!error) *out = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (!error && *out == MAP_FAILED) error = errno;
  tsp_close(file);
  return uv_translate_sys_error(error);
}

void tsp_pages_evict(void *pages, size_t size) {
  (void)madvise(pages, size, MADV_DONTNEED);
}

void tsp_pages_discard(void *pages, size_t size) {
  (void)madvise(pages, size, MADV_REMOVE);
}

void tsp_pages_unmap_file(void *pages, size_t size) {
  tsp_pages_unmap(pages, size);
}

void tsp_pages_read_ahead(void *pages, size_t size, bool is_wanted) {
  (void)madvise(pages, size, is_wanted ? MADV_NORMAL : MADV_RANDOM);
}

tsp_residence tsp_pages_resident(void) {
  char text[128] = {0};
  int file = tsp_open("/proc/self/statm", UV_FS_O_RDONLY, 0);
  if (file < 0) return (tsp_residence){0};
  (void)tsp_read_at(file, text, sizeof text - 1, -1);
  tsp_close(file);
  char *rest = text + strcspn(text, " ");
  int64_t all = strtoll(rest, &rest, 10) * (int64_t)tsp_page_size();
  int64_t of_files = strtoll(rest, NULL, 10) * (int64_t)tsp_page_size();
  return (tsp_residence){all - of_files, of_files};
}

uint64_t tsp_pages_allowed(void) {
  struct rlimit data;
  return getrlimit(RLIMIT_DATA, &data) == 0 ? data.rlim_cur : UINT64_MAX;
}
#endif
