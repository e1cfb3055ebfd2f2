/* debuginfod.c: see find.h. The client library is loaded only when it is asked for, as it is by
 * libdw: it brings dozens of others with it, which would slow every start. */
#include "core/symbols/binary.h"

#ifdef TSP_HAVE_libdw
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/symbols/elf/find.h"

typedef int finder(void *client, const unsigned char *build_id, int size, char **path);

static struct {
  void *(*begin)(void);
  void (*end)(void *client);
  finder *find[2]; /* By tsp_download. */
} library;

static void load_library(void) {
  void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (!handle) return;
  library.end = dlsym(handle, "debuginfod_end");
  library.find[TSP_DOWNLOAD_CODE] = dlsym(handle, "debuginfod_find_executable");
  library.find[TSP_DOWNLOAD_DEBUG] = dlsym(handle, "debuginfod_find_debuginfo");
  library.begin = dlsym(handle, "debuginfod_begin");
}

const char *tsp_debuginfod_obstacle(void) {
  static uv_once_t once = UV_ONCE_INIT;
  const char *servers = getenv("DEBUGINFOD_URLS");
  if (!servers || !*servers) return "DEBUGINFOD_URLS names no server";
  uv_once(&once, load_library);
  return library.begin ? NULL : "libdebuginfod is not installed";
}

void tsp_debuginfod_fetch(const tsp_search *search, tsp_download what, const char *build_id,
                          tsp_paths *out, tsp_memory *memory) {
  if (!search->options->debuginfod || !*build_id) return;
  void *client = tsp_debuginfod_obstacle() ? NULL : library.begin();
  char *found = NULL;
  int descriptor =
      client ? library.find[what](client, (const unsigned char *)build_id, 0, &found) : -1;
  if (client) library.end(client);
  if (descriptor < 0) {
    tsp_witness_spoil(search->witness); /* A server may have it next time. */
    return;
  }
  close(descriptor);
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s", found);
  free(found);
  *TSP_PUSH(memory, out) = tsp_text(memory, "%s", path);
}
#endif
