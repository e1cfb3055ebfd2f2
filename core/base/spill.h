/* spill.h: keeps the process near a limit on its memory, by putting what does not fit in mapped
 * temporary files. Scopes (memory.h) do this by themselves once a limit is set.
 *
 * The files have no names, and their room on disk is reserved before they are used. A thread hands
 * their pages back to the system whenever the process is over the limit, so the system can write
 * them out and use the memory again. A forked child has no limit, and shares what was spilled.
 *
 * Threads: any. There is one limit for the process, since that has one resident size. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/status.h"

typedef struct tsp_extent tsp_extent;

/* How bytes will be used. Those that are used at scattered places are the last to leave memory. */
typedef enum tsp_access { TSP_ACCESS_IN_ORDER, TSP_ACCESS_SCATTERED } tsp_access;

/* The first call sets the limit for good. The files go in `folder` if that is not NULL and can be
 * written, or else in $TMPDIR, or else in /var/tmp: /tmp is often itself in memory. */
void tsp_spill_set_limit(uint64_t bytes, const char *folder);

/* Counts ordinary memory as it is taken, or with a negative size as it is given back. */
void tsp_spill_count(int64_t size);

/* Whether `size` more bytes belong in a file. */
bool tsp_spill_is_due(size_t size, tsp_access access);

/* Zeroed pages of a file, or NULL. Releasing them needs the extent that they are in. */
void *tsp_spill_alloc(size_t size, tsp_access access, tsp_extent **extent);
void tsp_spill_release(tsp_extent *extent, void *pages, size_t size);

/* Maps a file for reading, under the same limit. NULL on failure. */
tsp_extent *tsp_spill_map_file(int descriptor, size_t size, const void **bytes);
void tsp_spill_unmap_file(tsp_extent *extent);

/* How often there was no room on disk. If that has risen from `since`, the second words why. */
unsigned tsp_spill_failures(void);
bool tsp_spill_explain(unsigned since, tsp_error *err);
