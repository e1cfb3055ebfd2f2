/* reports.c: the routes that describe the daemon in text: /metrics, in Prometheus's format, and
 * /captures. */
#include <inttypes.h>

#include "core/rpc/root.h"
#include "server/http/http.h"

typedef struct report {
  tsp_http_client *client;
  tsp_buffer text;
} report;

static enum MHD_Result respond(tsp_http_client *client, const char *type,
                               tsp_status (*write)(void *report, tsp_error *err)) {
  report self = {client, {.memory = tsp_memory_new()}};
  if (!self.text.memory) return MHD_NO;
  tsp_error err;
  enum MHD_Result result =
      tsp_guard(write, &self, &err) == TSP_OK
          ? tsp_http_respond(client, MHD_HTTP_OK, type,
                             tsp_http_response_of(client, tsp_buffer_str(&self.text)))
          : tsp_http_respond_text(client, MHD_HTTP_NOT_FOUND, "%s\n", err.message);
  tsp_memory_free(self.text.memory);
  return result;
}

static void declare(tsp_buffer *text, const char *name, const char *type, const char *help) {
  tsp_buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* By Prometheus's convention, the name tells a counter from a gauge. */
static void write_figure(tsp_buffer *text, const char *name, uint64_t value, const char *help) {
  declare(text, name, strstr(name, "_total") ? "counter" : "gauge", help);
  tsp_buffer_printf(text, "%s %" PRIu64 "\n", name, value);
}

static void write_queries(tsp_buffer *text, const tsp_figures *figures) {
#define AS_NAME(id, name) name,
  static const char *const outcomes[] = {TSP_QUERY_OUTCOMES(AS_NAME)};
  declare(text, "tracespool_queries_total", "counter", "Queries that have ended, by how.");
  for (size_t i = 0; i < TSP_COUNT_OF(outcomes); i++)
    tsp_buffer_printf(text, "tracespool_queries_total{outcome=\"%s\"} %" PRIu64 "\n", outcomes[i],
                      figures->queries[i]);

  static const char *const bounds[TSP_DURATION_BUCKETS] = {"0.001", "0.01", "0.1", "1",
                                                           "10",    "100",  "+Inf"};
  const char *name = "tracespool_query_duration_seconds";
  declare(text, name, "histogram", "From a query's start to its last rows, with its waits.");
  uint64_t count = 0;
  for (size_t i = 0; i < TSP_DURATION_BUCKETS; i++) {
    count += figures->durations[i];
    tsp_buffer_printf(text, "%s_bucket{le=\"%s\"} %" PRIu64 "\n", name, bounds[i], count);
  }
  tsp_buffer_printf(text, "%s_sum %.6f\n%s_count %" PRIu64 "\n", name,
                    (double)figures->query_ns / 1e9, name, count);
  write_figure(text, "tracespool_query_rows_total", figures->rows, "Rows that queries have sent.");
}

static void write_traces(tsp_buffer *text, tsp_service *service) {
  tsp_shelf_totals captures = {0};
  if (service->shelf) captures = tsp_shelf_figures(service->shelf);
  write_figure(text, "tracespool_trace_bytes",
               captures.bytes + tsp_engine_trace_size(service->engine), "Held by loaded traces.");
  write_figure(text, "tracespool_captures_loaded", captures.loaded, "Captures that are loaded.");
  write_figure(text, "tracespool_captures_loading", captures.loading, "Captures being loaded.");
  write_figure(text, "tracespool_capture_loads_total", captures.loads, "Loads that have begun.");
  write_figure(text, "tracespool_capture_unloads_total", captures.unloads,
               "Captures unloaded to make room.");
}

static void write_http(tsp_buffer *text, tsp_http_server *server) {
  declare(text, "tracespool_http_responses_total", "counter", "Responses, by status.");
  for (size_t code = 0; code < TSP_HTTP_CODE_COUNT; code++)
    if (server->responses[code])
      tsp_buffer_printf(text, "tracespool_http_responses_total{code=\"%zu\"} %" PRIu64 "\n", code,
                        server->responses[code]);
  write_figure(text, "tracespool_sent_bytes_total", server->sent_bytes,
               "In bodies and WebSocket frames, after compression.");
  uv_mutex_lock(&server->lock);
  size_t connections = server->admitted_count;
  uv_mutex_unlock(&server->lock);
  write_figure(text, "tracespool_connections", connections, "Counted by --max-connections.");
  write_figure(text, "tracespool_dropped_connections_total", server->dropped_count,
               "Closed for sending or reading too slowly.");
}

static tsp_status write_metrics(void *context, tsp_error *err) {
  (void)err;
  report *self = context;
  tsp_buffer *text = &self->text;
  tsp_service *service = self->client->server->service;
  write_figure(text, "tracespool_requests_total", service->figures.requests, "RPC requests.");
  write_figure(text, "tracespool_running_requests", service->figures.running_requests,
               "RPC requests that are running or waiting.");
  write_figure(text, "tracespool_named_sessions", service->quota.used,
               "Counted by --max-sessions.");
  write_queries(text, &service->figures);
  write_traces(text, service);
  write_http(text, self->client->server);
  size_t resident = 0;
  if (uv_resident_set_memory(&resident) == 0)
    write_figure(text, "process_resident_memory_bytes", resident, "Resident memory.");
  return TSP_OK;
}

enum MHD_Result tsp_http_respond_metrics(tsp_http_client *client) {
  return respond(client, "text/plain; version=0.0.4; charset=utf-8", write_metrics);
}

static tsp_status write_captures(void *context, tsp_error *err) {
  report *self = context;
  const char *root = self->client->server->service->root;
  if (!root) return tsp_fail(err, TSP_BAD_INPUT, TSP_NO_ROOT_WORDS);
  const char *folder = tsp_http_argument(self->client, "folder");
  tsp_listing listing;
  TSP_TRY(tsp_root_list(self->text.memory, root, folder ? folder : "", &listing, err));
  for (size_t i = 0; i < listing.entries.count; i++) {
    const tsp_listed *entry = &listing.entries.items[i];
    tsp_buffer_printf(&self->text, "%s%s\n", entry->name,
                      entry->facts.kind == TSP_PATH_FOLDER ? "/" : "");
  }
  /* No name starts with a dot. */
  if (listing.is_truncated)
    tsp_buffer_printf(&self->text, "... and more than these %d: add ?folder=NAME\n",
                      TSP_LISTING_LIMIT);
  return TSP_OK;
}

enum MHD_Result tsp_http_respond_captures(tsp_http_client *client) {
  return respond(client, TSP_HTTP_TEXT, write_captures);
}
