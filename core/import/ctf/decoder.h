/* decoder.h: turns the records of one reader (see reader.h) into sorted runs of events.
 *
 * Nothing reaches the sorter or the stats until the caller keeps it, since a reader that fails may
 * be run again on less. Calls unwind when memory runs out (see memory.h). Threads: the reading one.
 */
#pragma once

#include "core/import/ctf/handler.h"

typedef struct tsp_ctf_decoder {
  tsp_ctf_handler *handler;
  const tsp_ctf_trace *trace;
  tsp_buffer pending; /* What has come through the pipe and is not decoded yet. */
  TSP_ARRAY(tsp_ctf_class *) classes;
  TSP_ARRAY(tsp_arg_name) keys;
  int64_t ts;
  tsp_events events;
  tsp_run_maker maker;

  /* The results. The runs are in the import's scope. */
  TSP_ARRAY(tsp_run) runs;
  tsp_stats stats;
  bool has_clock, is_done;
  int64_t clock_offset;
  tsp_strid failure;
} tsp_ctf_decoder;

void tsp_ctf_decoder_init(tsp_ctf_decoder *decoder, tsp_ctf_handler *handler,
                          const tsp_ctf_trace *trace, tsp_memory *scratch);

/* Takes the whole batches out of `pending`. False if they make no sense. */
bool tsp_ctf_decode(tsp_ctf_decoder *decoder);

/* Makes a run of the events that are in none yet. */
void tsp_ctf_decoder_flush(tsp_ctf_decoder *decoder);
