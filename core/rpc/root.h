/* root.h: the names of the captures in a served folder. A name is a path from that folder, with `/`
 * between its parts. Hidden files have none, nor has anything that lies outside.
 *
 * Threads: any. */
#pragma once

#include "core/input/folder.h"

enum { TSP_CAPTURE_NAME_LIMIT = 1024, TSP_LISTING_LIMIT = 10000 };

/* Fails unless `name` is a file or a folder within `root`, in the same words whether or not
 * something outside exists. */
tsp_status tsp_root_examine(const char *root, const char *name, tsp_path_facts *out,
                            tsp_error *err);

typedef struct tsp_listed {
  const char *name;
  tsp_path_facts facts;
} tsp_listed;

typedef struct tsp_listing {
  TSP_ARRAY(tsp_listed) entries; /* In the byte order of their names. */
  bool is_truncated;             /* The deepest were left out. */
} tsp_listing;

/* All that is under `folder`, which is "" for the root. Unwinds when memory runs out. */
tsp_status tsp_root_list(tsp_memory *memory, const char *root, const char *folder, tsp_listing *out,
                         tsp_error *err);
