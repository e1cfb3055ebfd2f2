#include "server/transport.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/descriptor.h"

enum { LONGEST_STOP_MS = 3000, TIDY_EVERY_MS = 100 };

static atomic_bool is_signalled;

/* A second signal ends the process at once. */
static void on_signal(int number) {
  is_signalled = true;
  (void)signal(number, SIG_DFL);
}

typedef struct task {
  tsp_status (*run)(tsp_service *service, void *context, tsp_error *err);
  void *context;
  tsp_service *service;
  tsp_monitor *monitor;
  uv_thread_t thread;
  bool has_thread;

  bool is_done; /* The monitor guards this, and the rest are set before it. */
  tsp_status status;
  tsp_error err;
} task;

static void run_task(void *context) {
  task *self = context;
  tsp_status status = self->run(self->service, self->context, &self->err);
  tsp_monitor_enter(self->monitor);
  self->status = status;
  self->is_done = true;
  tsp_monitor_leave_changed(self->monitor);
}

static void start_task(task *self) {
  int result = uv_thread_create(&self->thread, run_task, self);
  self->has_thread = result == 0;
  if (self->has_thread) return;
  self->status =
      tsp_fail(&self->err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(result));
  self->is_done = true;
}

/* A load that was stopped has not failed. */
static tsp_status load(tsp_service *service, void *context, tsp_error *err) {
  (void)context;
  service->figures.running_requests++; /* The daemon is not idle. */
  tsp_status status = tsp_engine_load(service->engine, err);
  service->active_ms = tsp_now_ms();
  service->figures.running_requests--;
  return status == TSP_CANCELLED ? TSP_OK : status;
}

static void await_reason_to_stop(uint64_t idle_timeout_ms, const task *loading, task *serving) {
  tsp_monitor *monitor = serving->monitor;
  tsp_monitor_enter(monitor);
  for (bool is_idle = false; !is_idle && !is_signalled && !serving->is_done && !loading->status;) {
    if (tsp_monitor_wait_for(monitor, TIDY_EVERY_MS)) continue;
    uint64_t idle_ms = tsp_service_tidy(serving->service);
    is_idle = idle_timeout_ms && idle_ms >= idle_timeout_ms;
    if (is_idle)
      (void)fprintf(stderr, "Stopping: no request for %g s\n", (double)idle_timeout_ms / 1000);
  }
  tsp_monitor_leave(monitor);
}

static void await_end(task *loading, task *serving) {
  tsp_monitor_enter(serving->monitor);
  for (uint64_t start = tsp_now_ms(); !loading->is_done || !serving->is_done;) {
    tsp_monitor_wait_briefly(serving->monitor);
    if (tsp_now_ms() - start < LONGEST_STOP_MS) continue;
    const task *failed = loading->status ? loading : serving;
    if (failed->status) (void)fprintf(stderr, "error: %s\n", failed->err.message);
    _Exit(failed->status ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  tsp_monitor_leave(serving->monitor);
  if (loading->has_thread) uv_thread_join(&loading->thread);
  if (serving->has_thread) uv_thread_join(&serving->thread);
}

static tsp_status supervise(const tsp_serve_options *options, task *serving, tsp_error *err) {
  tsp_monitor monitor;
  TSP_TRY(tsp_monitor_init(&monitor, err));
  serving->monitor = &monitor;
  task loading = {load, .service = serving->service, .monitor = &monitor};
  start_task(serving);
  start_task(&loading);
  await_reason_to_stop(options->idle_timeout_ms, &loading, serving);
  tsp_service_stop(serving->service);
  await_end(&loading, serving);
  tsp_monitor_destroy(&monitor);
  serving->monitor = NULL;
  *err = loading.status ? loading.err : serving->err;
  return loading.status ? loading.status : serving->status;
}

tsp_status tsp_transport_run(const tsp_serve_options *options, const tsp_transport *transport,
                             tsp_error *err) {
  tsp_descriptor_survive_hang_ups();
  (void)signal(SIGTERM, on_signal);
  if (signal(SIGINT, on_signal) == SIG_IGN) (void)signal(SIGINT, SIG_IGN);
  tsp_service_options service_options = {
      .engine = {.traces = options->traces,
                 .load = options->load,
                 .session = options->session,
                 .on_loaded = options->on_loaded,
                 .loaded_context = options->loaded_context},
      .root = options->root,
      .limits = options->limits,
  };
  task serving = {transport->serve, .context = transport->context};
  TSP_TRY(tsp_service_new(&service_options, &serving.service, err));
  if (transport->announce) transport->announce(transport->context);
  tsp_status status = supervise(options, &serving, err);
  tsp_service_free(serving.service);
  return status;
}

void tsp_transport_log(const char *peer, const char *what, uint64_t ns) {
  time_t now = time(NULL);
  struct tm parts;
  char stamp[sizeof "2000-01-01T00:00:00Z"] = "-";
  if (gmtime_r(&now, &parts)) (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &parts);
  (void)fprintf(stderr, "%s %s %s %.1f ms\n", stamp, peer, what, (double)ns / TSP_NS_PER_MS);
}
