#include "core/base/pages.h"

#ifdef _WIN32
#include <winsock2.h>

#include <stdio.h>

#include "core/base/files.h"
#include "core/base/macros.h"

/* It needs windows.h. */
#include <psapi.h>

size_t tsp_page_size(void) {
  return 4096;
}

void *tsp_pages_map(size_t size) {
  return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void tsp_pages_unmap(void *pages, size_t size) {
  (void)size;
  VirtualFree(pages, 0, MEM_RELEASE);
}

void tsp_pages_keep_small(void *start, size_t size) {
  (void)start, (void)size;
}

void tsp_pages_ready(void *start, size_t size) {
  (void)start, (void)size;
}

/* A view keeps its file open, and a mapping for writing makes the file as long as itself. */
static int map_view(int descriptor, size_t size, bool writes, void **out) {
  HANDLE mapping = CreateFileMappingW(uv_get_osfhandle(descriptor), NULL,
                                      writes ? PAGE_READWRITE : PAGE_READONLY, (DWORD)(size >> 32),
                                      (DWORD)size, NULL);
  *out = mapping ? MapViewOfFile(mapping, writes ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, 0) : NULL;
  int result = *out ? 0 : uv_translate_sys_error((int)GetLastError());
  if (mapping) CloseHandle(mapping);
  return result;
}

void *tsp_pages_map_file(int descriptor, size_t size) {
  void *pages = NULL;
  (void)map_view(descriptor, size, false, &pages);
  return pages;
}

int tsp_pages_map_scratch(const char *folder, size_t size, void **out) {
  char path[TSP_PATH_BYTES + 32];
  uint64_t unique = 0;
  (void)uv_random(NULL, NULL, &unique, sizeof unique, 0, NULL);
  (void)snprintf(path, sizeof path, "%s/.spill-%016llx", folder, unique);
  int file = tsp_open(path, UV_FS_O_RDWR | UV_FS_O_CREAT | UV_FS_O_EXCL | UV_FS_O_TEMPORARY, 0600);
  if (file < 0) return file;
  int result = map_view(file, size, true, out);
  tsp_close(file);
  return result;
}

/* Unlocking pages that are not locked takes them out of the working set. */
void tsp_pages_evict(void *pages, size_t size) {
  VirtualUnlock(pages, size);
}

/* A mapped file can have no holes made in it. */
void tsp_pages_discard(void *pages, size_t size) {
  tsp_pages_evict(pages, size);
}

void tsp_pages_unmap_file(void *pages, size_t size) {
  (void)size;
  UnmapViewOfFile(pages);
}

void tsp_pages_read_ahead(void *pages, size_t size, bool is_wanted) {
  (void)pages, (void)size, (void)is_wanted;
}

/* Private memory counts here from when it is promised, which errs towards few pages of files. */
tsp_residence tsp_pages_resident(void) {
  PROCESS_MEMORY_COUNTERS counters = {0};
  GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  size_t anonymous = TSP_MIN(counters.PagefileUsage, counters.WorkingSetSize);
  return (tsp_residence){(int64_t)anonymous, (int64_t)(counters.WorkingSetSize - anonymous)};
}

uint64_t tsp_pages_allowed(void) {
  return UINT64_MAX;
}
#endif
