/* archive.h: unpacks zip and tar archives, which are not trusted.
 *
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"
#include "core/base/str.h"

enum { TSP_MOST_ARCHIVE_MEMBERS = 100000 };

bool tsp_is_archive(tsp_str head);

typedef struct tsp_unpacking tsp_unpacking;
struct tsp_unpacking {
  /* Asked before `size` more bytes are written, or with `is_forecast` about all that the archive
   * says it holds. A failure ends the unpacking. */
  tsp_status (*admit)(tsp_unpacking *self, uint64_t size, bool is_forecast, tsp_error *err);
  /* Told of a member that is lost in whole or in part. The name is empty for the archive's rest. */
  void (*report)(tsp_unpacking *self, const char *member, const char *problem);
};

/* Writes the archive's regular files under `folder`, whatever their names say. */
tsp_status tsp_archive_unpack(tsp_memory *memory, const char *path, const char *folder,
                              tsp_unpacking *unpacking, tsp_error *err);
