/* records.h: reads a recording's records in order, those inside compressed ones included.
 *
 * All but samples are few, and take effect at once. Samples are only listed, for their chunk's
 * thread to decode beside the others.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/import/perf/framer.h"
#include "core/import/perf/samples.h"

typedef struct tsp_perf_records {
  /* The importer fills these before tsp_perf_records_init(). */
  tsp_perf_recording *recording;
  tsp_perf_spaces *spaces;
  tsp_perf_chains *chains;
  tsp_perf_user_stacks *stacks;
  tsp_event_kind sample_kind, task_kind;

  tsp_memory *memory;
  /* Task events with no time, which tell how things stood at the start. As events of time 0 they
   * would make the recording seem to start at boot. */
  tsp_events untimed;
  bool has_events;  /* Whether any chunk has, or may get, an event. */
  tsp_map deferred; /* As in callsites.h. */
  tsp_perf_framer file, inflated, unsplit;
  struct ZSTD_DCtx_s *decompressor;
  char *window;
} tsp_perf_records;

void tsp_perf_records_init(tsp_perf_records *records);

/* For a chunk's commit: reads the next bytes of the records, which must last until its expand. */
void tsp_perf_read_records(tsp_perf_records *records, tsp_chunk *chunk, tsp_str bytes);

/* For the last commit. Returns whether the records ended whole. */
bool tsp_perf_end_records(tsp_perf_records *records, tsp_chunk *chunk);

/* For a chunk's expand. */
void tsp_perf_decode_listed(tsp_chunk *chunk);
