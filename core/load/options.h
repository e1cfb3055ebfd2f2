/* options.h: the choices that a user has in how a trace is loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/str.h"
#include "core/store/window.h"
#include "core/symbols/options.h"

enum { TSP_MOST_CAPTURES = 1024 };

typedef struct tsp_clock_offset {
  const char *file;
  int64_t ns;
} tsp_clock_offset;

typedef enum tsp_boot_rule { TSP_BOOTS_AS_FOUND, TSP_BOOTS_SAME, TSP_BOOTS_SEPARATE } tsp_boot_rule;

typedef struct tsp_load_progress {
  uint64_t bytes_read;
  uint64_t bytes_total;   /* 0 when it is not known. */
  double share_in_tables; /* 0 while reading, then rising to 1 as events become rows. */
} tsp_load_progress;

/* Whatever here can change the trace must be in the cache's key too (core/cache/key.c). */
typedef struct tsp_load_options {
  unsigned threads;   /* 0 for one for each core. */
  size_t chunk_bytes; /* 0 for the default. Tests make it small, to put cuts everywhere. */
  bool no_ftrace_raw; /* Leaves typed ftrace events out of `ftrace_event`. */
  /* A client sent the bytes, so the paths in them must not make this machine's files readable. */
  bool is_upload;
  const char *root;            /* Optional: the folder that links among the inputs must stay in. */
  uint64_t max_expanded_bytes; /* 0 for a limit that follows the size of the input. */
  tsp_symbol_options symbols;
  /* Borrowed. FileDescriptorSets for the extensions of track events, beside the trace's own. */
  const tsp_str *descriptor_sets;
  size_t descriptor_set_count;

  /* What captures may lack in order to share a timeline. */
  const tsp_clock_offset *clock_offsets;
  size_t clock_offset_count;
  tsp_boot_rule boots;
  const char *timezone; /* NULL if not given. */
  unsigned year;        /* 0 if not given. */

  bool has_window;
  tsp_window window; /* In trace time. */

  const char *cache_folder;    /* NULL for no cache. */
  struct tsp_witness *witness; /* The loader's own, while it has a cache's entry to write. */
  /* The limit for the whole process, which the first load sets (see spill.h). 0 for none. */
  uint64_t max_memory;

  /* Optional. Called on the caller's thread, often. */
  void (*on_progress)(void *context, const tsp_load_progress *progress);
  void *progress_context;
} tsp_load_options;
