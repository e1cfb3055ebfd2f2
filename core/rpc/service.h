/* service.h: one daemon as its clients share it: its own trace, its folder of captures, its limits
 * and the figures of its work. Clients reach it through connections (connection.h).
 *
 * Threads: any. */
#pragma once

#include "core/rpc/limits.h"
#include "core/rpc/metatrace.h"
#include "core/rpc/shelf.h"

typedef struct tsp_service_options {
  tsp_engine_options engine; /* But for the quota. */
  const char *root;          /* Optional, and borrowed. */
  tsp_limits limits;
} tsp_service_options;

#define TSP_QUERY_OUTCOMES(X) \
  X(OK, "ok")                 \
  X(ERROR, "error")           \
  X(CANCELLED, "cancelled")   \
  X(TIMED_OUT, "timed_out")   \
  X(OUT_OF_MEMORY, "out_of_memory")

#define TSP_AS_OUTCOME(id, name) TSP_QUERY_##id,
typedef enum tsp_query_outcome {
  TSP_QUERY_OUTCOMES(TSP_AS_OUTCOME) TSP_QUERY_OUTCOME_COUNT
} tsp_query_outcome;

/* Queries are counted by the first of 1 ms, 10 ms, ..., 100 s that they took no longer than. The
 * last count is of the rest. */
enum { TSP_DURATION_BUCKETS = 7 };

typedef struct tsp_figures {
  _Atomic uint64_t requests, running_requests, rows, query_ns;
  _Atomic uint64_t queries[TSP_QUERY_OUTCOME_COUNT];
  _Atomic uint64_t durations[TSP_DURATION_BUCKETS];
} tsp_figures;

typedef struct tsp_service {
  tsp_limits limits; /* With the defaults filled in. */
  const char *root;
  tsp_engine *engine; /* Of the trace on the command line, or an uploaded one. */
  tsp_shelf *shelf;   /* NULL without a root. */
  tsp_metatraces *metatraces;
  tsp_seat_quota quota;
  tsp_figures figures;
  _Atomic uint64_t client_count, active_ms;
  atomic_bool is_stopping;
} tsp_service;

/* Requests for the daemon's own trace are held until tsp_engine_load() has read its files. */
tsp_status tsp_service_new(const tsp_service_options *options, tsp_service **out, tsp_error *err);
void tsp_service_free(tsp_service *service); /* Accepts NULL. Free its connections first. */

/* As tsp_shelf_hold(), whether or not there is a root. */
tsp_status tsp_service_hold_capture(tsp_service *service, const char *name, tsp_capture **out,
                                    tsp_error *err);

void tsp_service_count_query(tsp_service *service, tsp_query_outcome outcome, uint64_t rows,
                             uint64_t ns);

/* To be called several times a second. Returns how long the service has had nothing to do. */
uint64_t tsp_service_tidy(tsp_service *service);

/* Makes queries and the load of the daemon's own trace fail, now and from now on. */
void tsp_service_stop(tsp_service *service);

#define TSP_NO_ROOT_WORDS "this daemon serves no folder of captures: start it with --root DIR"
