/* search.h: the files of this machine that a load may read, and where to look for them.
 *
 * Paths come from traces, so only regular files are opened. An upload is confined besides: it may
 * use a file only by stating its build id, or if the file is under a folder that an option names.
 *
 * Threads: any. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include <uv.h>

#include "core/base/buffer.h"
#include "core/input/witness.h"
#include "core/load/options.h"
#include "core/store/pool.h"

typedef TSP_ARRAY(const char *) tsp_paths;

typedef struct tsp_search {
  tsp_memory *memory;
  const tsp_symbol_options *options;
  bool is_upload;
  bool is_foreign; /* It was recorded under another kernel, so probably on another machine. */
  const char *kernel_release; /* As recorded, or NULL. */
  const char *sysroot;        /* Empty if there is none. */
  tsp_witness *witness;       /* Must be told of each path that is tried, for the cache's sake. */
  tsp_paths debug_folders;    /* Those that are not absolute lie beside a binary. */
  tsp_paths app_folders;      /* Searched at any depth, by file name. */

  /* What is in the app folders, listed when it is first needed. */
  uv_mutex_t *lock;
  bool is_listed;
  tsp_pool names;
  TSP_ARRAY(tsp_paths) paths_by_name;
} tsp_search;

void tsp_search_init(tsp_search *search, const tsp_load_options *options, tsp_memory *memory);

/* Appends the files of this name under --appPath and --extraLibPaths. */
void tsp_search_by_name(tsp_search *search, const char *name, tsp_paths *out, tsp_memory *scratch);

/* Whether the load may use the file at `path` with no build id to vouch for it. */
bool tsp_search_allows(const tsp_search *search, const char *path);

/* Whether what this machine has at a recorded path can be taken, unchecked, for what was there. */
static inline bool tsp_search_is_at_home(const tsp_search *search) {
  return !search->is_upload && !search->is_foreign && !*search->sysroot;
}

/* Appends where `folder` would keep a file for a build id: .build-id/ab/cdef, then `suffix`. */
void tsp_paths_add_build_id(tsp_paths *paths, const char *folder, const char *build_id,
                            const char *suffix, tsp_memory *memory);

/* Returns a descriptor to be closed, or -1. Never waits. */
int tsp_open_regular(const char *path);

/* The content, which a NUL follows. Its `data` is NULL unless it is a regular file's. */
tsp_str tsp_read_regular(const tsp_search *search, const char *path, tsp_memory *memory);

/* Takes the next line off such a text, without its line break. */
tsp_str tsp_take_line(tsp_str *text);

/* Takes a hex number off `text`, and the spaces after it. */
bool tsp_take_hex(tsp_str *text, uint64_t *out);

const char *tsp_file_name(const char *path);
char *tsp_text(tsp_memory *memory, const char *format, ...) TSP_PRINTF(2, 3);

/* A build id as lower-case hex. One that is not hex, or is all zeros, becomes empty. */
const char *tsp_build_id_of_text(tsp_str text, tsp_memory *memory);
const char *tsp_build_id_of_bytes(tsp_str bytes, tsp_memory *memory);

/* perf pads or cuts ids to 20 bytes, which this allows for. An empty id matches nothing. */
bool tsp_build_ids_match(const char *a, const char *b);

/* Runs `work` under `lock` and a guard. False if it ran out of memory. */
bool tsp_run_locked(uv_mutex_t *lock, void (*work)(void *context), void *context);
