/* rows.h: turns sorted samples into rows of `perf_sample`, `profile_sample`, `perf_branch` and
 * `counter`.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/import/perf/callsites.h"
#include "core/import/perf/tasks.h"
#include "core/import/perf/tracepoints.h"

typedef struct tsp_perf_rows {
  /* The importer fills these before tsp_perf_rows_start(). */
  tsp_perf_recording *recording;
  const tsp_perf_spaces *spaces;
  tsp_perf_tasks *tasks;
  tsp_perf_callsites *callsites;
  tsp_perf_tracepoints *tracepoints;

  tsp_draft *draft;
  tsp_stacks *stacks;
  tsp_strid source, modes[PERF_MODE_MASK + 1];
  struct tsp_perf_event *events; /* By attr. */
  tsp_map counters;              /* By attr and CPU. */
  tsp_map readings;              /* The latest, by id and thread. */
} tsp_perf_rows;

/* Names the events, and adds a `perf_session` for each. */
void tsp_perf_rows_start(tsp_perf_rows *rows);

/* The handler of the events of samples.h, whose context is a tsp_perf_rows. */
void tsp_perf_handle_sample(void *context, int64_t ts, const uint8_t *payload, size_t size);
