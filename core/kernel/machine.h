/* machine.h: what the trace has stated so far of the machine that recorded it. Importers set the
 * fields directly. Threads: those of the trackers. */
#pragma once

#include "core/track/trackers.h"

enum { TSP_USUAL_PAGE_SIZE = 4096 };

typedef struct tsp_machine {
  tsp_strid architecture; /* As `uname -m` prints it, or 0. */
  uint32_t page_size;     /* In bytes. */
  unsigned major, minor;  /* Of the Linux release, or 0. */
} tsp_machine;

/* The load's one instance, which never moves. Unwinds when memory runs out (see memory.h). */
tsp_machine *tsp_machine_of(tsp_trackers *trackers);
