/* folder.h: lists folders, and makes temporary ones.
 *
 * Calls unwind when memory runs out (see memory.h). What they return belongs to the scope. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

typedef enum tsp_path_kind {
  TSP_PATH_FILE,
  TSP_PATH_FOLDER,
  TSP_PATH_OTHER, /* Such as a pipe. */
} tsp_path_kind;

typedef struct tsp_path_facts {
  tsp_path_kind kind; /* Of what a link leads to. */
  bool is_link;
  uint64_t size;
  int64_t modified; /* In seconds since 1970. */
} tsp_path_facts;

typedef TSP_ARRAY(const char *) tsp_names;

tsp_status tsp_path_examine(const char *path, tsp_path_facts *out, tsp_error *err);
const char *tsp_path_join(tsp_memory *memory, const char *folder, const char *name);

/* Whether `path` is in `folder` once all links have been followed. */
bool tsp_path_is_within(const char *path, const char *folder);

/* The names in a folder, in byte order. */
tsp_status tsp_folder_list(tsp_memory *memory, const char *path, tsp_names *out, tsp_error *err);

/* A new folder that only this user can read. It goes, with its content, when the scope does. */
tsp_status tsp_folder_make_temporary(tsp_memory *memory, const char **out, tsp_error *err);
