#include "core/rpc/service.h"

#include <stdlib.h>

#include "core/rpc/monitor.h"

enum { DEFAULT_NAMED_SESSIONS = 256, DEFAULT_SESSION_IDLE_MS = 60 * 60 * 1000 };

static uint64_t machine_memory(void) {
  uint64_t constrained = uv_get_constrained_memory();
  uint64_t total = uv_get_total_memory();
  return constrained && constrained < total ? constrained : total;
}

static tsp_limits with_defaults(tsp_limits limits) {
  if (!limits.query_ms) limits.query_ms = TSP_NEVER_MS;
  if (!limits.query_bytes) limits.query_bytes = machine_memory() / 2;
  if (!limits.session_idle_ms) limits.session_idle_ms = DEFAULT_SESSION_IDLE_MS;
  if (!limits.named_sessions) limits.named_sessions = DEFAULT_NAMED_SESSIONS;
  return limits;
}

tsp_status tsp_service_new(const tsp_service_options *options, tsp_service **out, tsp_error *err) {
  tsp_service *service = calloc(1, sizeof *service);
  if (!service) return tsp_fail_no_memory(err);
  service->limits = with_defaults(options->limits);
  service->root = options->root;
  service->quota.limit = service->limits.named_sessions;
  service->active_ms = tsp_now_ms();
  tsp_engine_options engine = options->engine;
  engine.quota = &service->quota;
  tsp_status status = tsp_engine_new(&engine, &service->engine, err);
  if (status == TSP_OK) status = tsp_metatraces_new(&service->metatraces, err);
  if (status == TSP_OK && engine.traces.count) tsp_engine_expect_load(service->engine);
  if (status == TSP_OK && options->root)
    status = tsp_shelf_new(options->root, &engine, &service->shelf, err);
  if (status == TSP_OK)
    *out = service;
  else
    tsp_service_free(service);
  return status;
}

void tsp_service_free(tsp_service *service) {
  if (!service) return;
  tsp_shelf_free(service->shelf);
  tsp_engine_free(service->engine);
  tsp_metatraces_free(service->metatraces);
  free(service);
}

tsp_status tsp_service_hold_capture(tsp_service *service, const char *name, tsp_capture **out,
                                    tsp_error *err) {
  if (!service->shelf) return tsp_fail(err, TSP_BAD_INPUT, TSP_NO_ROOT_WORDS);
  return tsp_shelf_hold(service->shelf, name, out, err);
}

void tsp_service_count_query(tsp_service *service, tsp_query_outcome outcome, uint64_t rows,
                             uint64_t ns) {
  size_t bucket = 0;
  for (uint64_t bound = TSP_NS_PER_MS; ns > bound && bucket < TSP_DURATION_BUCKETS - 1; bound *= 10)
    bucket++;
  tsp_figures *figures = &service->figures;
  figures->durations[bucket]++;
  figures->queries[outcome]++;
  figures->rows += rows;
  figures->query_ns += ns;
}

uint64_t tsp_service_tidy(tsp_service *service) {
  uint64_t idle_ms = service->limits.session_idle_ms;
  tsp_metatraces_expire(service->metatraces, idle_ms);
  tsp_sessions_expire(tsp_engine_sessions(service->engine), idle_ms);
  if (service->shelf) tsp_shelf_tidy(service->shelf, idle_ms);
  if (service->figures.running_requests ||
      (service->shelf && tsp_shelf_figures(service->shelf).loading))
    service->active_ms = tsp_now_ms();
  uint64_t active_ms = service->active_ms;
  return tsp_now_ms() - active_ms;
}

void tsp_service_stop(tsp_service *service) {
  service->is_stopping = true;
  tsp_engine_stop_loading(service->engine);
}
