/* format.h: what a format gives the loader, and what the loader gives it.
 *
 * The input is cut into chunks of about a megabyte, and each passes through these steps on one of
 * the loader's threads:
 *
 *   decode   side by side with other chunks, knowing nothing of them
 *   commit   one chunk at a time, in the order of the input; may use the trackers
 *   expand   side by side again, with what commit has learnt
 *
 * Any step may add events. They are sorted on the same thread, and once the input has ended all are
 * merged and given to their handlers, which turn them into rows through the trackers.
 * Do as little in commit as the format allows: it is the part that more cores do not speed up.
 *
 * Every call runs under a guard, so it may allocate from the scope without checks (see memory.h).
 * A damaged record is counted in the chunk's stats; only a failure of commit ends the load. */
#pragma once

#include "core/load/options.h"
#include "core/track/sorter.h"
#include "core/track/trackers.h"

enum {
  TSP_DETECT_BYTES = 64 << 10,
  TSP_CHUNK_PADDING = 64,
  TSP_MOST_CHUNK_BYTES = 1 << 30, /* And so the limit on one record. */
};

typedef struct tsp_import_progress tsp_import_progress;
struct tsp_import_progress {
  /* Says that more of the input has been read. Fails once the load is cancelled. */
  tsp_status (*note)(tsp_import_progress *self, uint64_t more_bytes, tsp_error *err);
};

/* One capture's. It lasts until the load ends. */
typedef struct tsp_import {
  tsp_memory *memory;
  const tsp_load_options *options;
  tsp_trackers *trackers;
  tsp_sorter *sorter;
  /* The input's folder, or its file for a format that would look ahead in it. NULL unless the bytes
   * that the format is given are exactly those of a regular file. */
  const char *path;
  int64_t modified; /* When the file was last written, in seconds since 1970, or 0. */
  /* Only the capture's origin and the times of its first events are wanted. The input may be cut
   * short, and no handler or `finish` will be called. */
  bool is_probe;
  tsp_import_progress *progress; /* For the reading thread. */
} tsp_import;

typedef struct tsp_chunk {
  tsp_str bytes;   /* TSP_CHUNK_PADDING zeros follow them. */
  uint64_t offset; /* In the decompressed input. */
  bool is_last;    /* The last chunk ends where the input does, and may be empty. */

  /* The rest belongs to the thread. The events and the stats are empty when a chunk starts, so that
   * emptying them again undoes a decode that guessed wrong. */
  tsp_events events;
  tsp_scribe scribe;
  void
      *state; /* The format's own, kept from one of this thread's chunks to the next; first NULL. */
} tsp_chunk;

typedef struct tsp_format {
  const char *name;             /* As `trace_type` in the metadata. */
  const char *title;            /* For people. */
  const tsp_stat *const *stats; /* Ends with NULL. */

  /* `head` is the first TSP_DETECT_BYTES of the input, or all of a shorter one. */
  bool (*detect)(tsp_str head);

  /* Returns the importer that the other calls are given, having added its handlers to the sorter.
   */
  void *(*open)(const tsp_import *import);

  /* How many of the leading bytes make the next chunk, or 0 to be asked again with more of them.
   * The calls come in order, on the reading thread, beside the other steps. */
  size_t (*cut)(void *importer, tsp_str bytes);

  /* Each of these is optional. */
  void (*decode)(void *importer, tsp_chunk *chunk);
  tsp_status (*commit)(void *importer, tsp_chunk *chunk, tsp_error *err);
  void (*expand)(void *importer, tsp_chunk *chunk);
  void (*finish)(void *importer); /* After the last event has been handled. */

  /* A format of folders has these in place of `detect` and the steps from `cut` to `expand`. It
   * takes all that is beneath the folder, and adds its own runs to the sorter. */
  bool (*detect_folder)(const char *path);
  tsp_status (*read_folder)(void *importer, tsp_error *err);
} tsp_format;
