/* samples.h: decodes SAMPLE records into events, and reads those events back.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own decoder. */
#pragma once

#include "core/import/perf/user_stacks.h"

enum { TSP_PERF_BRANCH_WORDS = 3 }; /* From, to and flags. */

typedef struct tsp_perf_sample {
  uint32_t attr; /* Its index. */
  perf_mode mode;
  bool has_thread;
  uint32_t pid, tid;
  tsp_cell cpu;
  uint64_t period;
  tsp_perf_unwound stack;
  /* Each may be empty. */
  tsp_str readings; /* Pairs of varints: an event's id, or 0 for the sample's own, and its count. */
  tsp_str raw;      /* A tracepoint's fields. */
  tsp_str branches; /* Newest first. */
} tsp_perf_sample;

typedef struct tsp_perf_decoder {
  tsp_event_kind kind;
  tsp_interner chains;
  tsp_buffer chain, readings;
  tsp_perf_stack_writer stack_writer;
  /* Chains that have no ids yet, and where in the events' bytes those go. */
  tsp_str waiting[TSP_MOST_EXPECTED];
  size_t places[TSP_MOST_EXPECTED], waiting_count;
} tsp_perf_decoder;

void tsp_perf_decoder_init(tsp_perf_decoder *decoder, tsp_memory *memory, tsp_event_kind kind,
                           tsp_perf_chains *chains, tsp_perf_user_stacks *stacks);

/* `offset` is that of the body in the input, or 0 if it is compressed there. False, adding no
 * event, if the record is damaged. */
bool tsp_perf_decode_sample(tsp_perf_decoder *decoder, const tsp_perf_attr *attr, uint16_t misc,
                            tsp_str body, uint64_t offset, tsp_events *events);

/* For after the unwinding. The sample borrows from the payload. */
/* Completes the events. The samples' bodies must last until this is called. */
void tsp_perf_decoder_flush(tsp_perf_decoder *decoder, tsp_events *events);

void tsp_perf_unpack_sample(const uint8_t *payload, tsp_perf_sample *out);
