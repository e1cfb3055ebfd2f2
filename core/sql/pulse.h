/* pulse.h: gives a sink its ticks while a statement works, wherever that work is being done. */
#pragma once

#include "core/sql/result.h"

/* About a millisecond, in rows that a scan examines. */
enum { TSP_PULSE_WORK = 1 << 19 };

typedef struct tsp_pulse {
  tsp_sink *sink; /* NULL between statements. */
  tsp_error *err;
  tsp_status status; /* The first failure, whose words are in `err`. */
  size_t work;       /* Since the last tick. */
} tsp_pulse;

/* Counts work that has been done. False when the statement is to stop. */
static inline bool tsp_pulse_work(tsp_pulse *pulse, size_t work) {
  pulse->work += work;
  if (TSP_LIKELY(pulse->work < TSP_PULSE_WORK)) return pulse->status == TSP_OK;
  pulse->work = 0;
  if (pulse->status == TSP_OK && pulse->sink && pulse->sink->tick)
    pulse->status = pulse->sink->tick(pulse->sink, pulse->err);
  return pulse->status == TSP_OK;
}
