/* routes.c: the table of routes, and the checks that come before any of them. As Perfetto's clients
 * expect, the HTTP method does not matter, except for a browser's OPTIONS. */
#include <stdio.h>
#include <stdlib.h>

#include "core/base/version.h"
#include "core/rpc/root.h"
#include "server/http/http.h"
#include "server/http/page.h"

#define CAPTURE_PREFIX "/t/"

struct tsp_route {
  const char *path;
  /* Called at the end of the request. If it is NULL, the engine answers. */
  enum MHD_Result (*respond)(tsp_http_client *client);
  Tsp__Pb__Method bare_method; /* None for a framed stream. */
  bool is_streamed;
  tsp_exposure exposure;
};

static enum MHD_Result respond_home(tsp_http_client *client) {
  if (tsp_http_wants_page(client)) return tsp_http_respond_page(client, MHD_HTTP_OK);
  return tsp_http_respond_text(
      client, MHD_HTTP_OK,
      "Tracespool %s: a trace processor that speaks Perfetto's RPC protocol.\n\n%s\n\n"
      "Query it from Python (pip install perfetto):\n\n"
      "  from perfetto.trace_processor import TraceProcessor\n"
      "  tp = TraceProcessor(addr='localhost:%u')\n"
      "  for row in tp.query('SELECT name, dur FROM slice LIMIT 10'): print(row)\n\n"
      "Routes: /status /query /parse /notify_eof /restore_initial_tables /cancel /rpc /websocket\n"
      "        /metrics /captures\n"
      "With --root, they serve the capture NAME under /t/NAME/.\n",
      tsp_version,
      tsp_web_page.policy ? "Open this address in a browser for timelines, flame graphs and SQL."
                          : "This build has no browser UI: it was made with WITHOUT=web.",
      client->server->listeners.port);
}

static ssize_t read_then_fail(void *context, uint64_t position, char *into, size_t capacity) {
  tsp_str rest = tsp_str_skip(tsp_str_of(context), position);
  size_t size = TSP_MIN(capacity, rest.size);
  memcpy(into, rest.data, size);
  return size ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Perfetto's Python package saves this body whatever the status, so the body is also cut short. */
static enum MHD_Result refuse_export(tsp_http_client *client) {
  static char text[] = "Tracespool does not support exporting over RPC\n";
  return tsp_http_respond(
      client, MHD_HTTP_NOT_IMPLEMENTED, TSP_HTTP_TEXT,
      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, sizeof text, read_then_fail, text, NULL));
}

static enum MHD_Result respond_preflight(tsp_http_client *client) {
  struct MHD_Response *response = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
  if (!response) return MHD_NO;
  MHD_add_response_header(response, "Access-Control-Allow-Methods", "POST, GET, OPTIONS");
  /* The wildcard does not cover Authorization. */
  const char *wanted = tsp_http_header(client, "Access-Control-Request-Headers");
  MHD_add_response_header(response, "Access-Control-Allow-Headers", wanted ? wanted : "*");
  MHD_add_response_header(response, "Access-Control-Max-Age", "86400");
  MHD_add_response_header(response, "Access-Control-Allow-Private-Network", "true");
  return tsp_http_respond(client, MHD_HTTP_NO_CONTENT, NULL, response);
}

static enum MHD_Result respond_not_found(tsp_http_client *client) {
  return tsp_http_respond_text(client, MHD_HTTP_NOT_FOUND,
                               "no such route: / lists them, and a capture's are under /t/NAME/\n");
}

static const tsp_route unknown_route = {.respond = respond_not_found, .exposure = TSP_READS};
static const tsp_route routes[] = {
    {"/", .respond = respond_home, .exposure = TSP_IS_PAGE},
    {"/metrics", .respond = tsp_http_respond_metrics, .exposure = TSP_READS},
    {"/captures", .respond = tsp_http_respond_captures, .exposure = TSP_READS},
    {"/websocket", .respond = tsp_websocket_upgrade},
    {"/rpc", .is_streamed = true},
    {"/query", .bare_method = TSP__PB__METHOD__QUERY, .is_streamed = true},
    {"/status", .bare_method = TSP__PB__METHOD__STATUS, .exposure = TSP_READS},
    {"/cancel", .bare_method = TSP__PB__METHOD__CANCEL},
    {"/parse", .bare_method = TSP__PB__METHOD__APPEND},
    {"/notify_eof", .bare_method = TSP__PB__METHOD__FINALIZE},
    {"/restore_initial_tables", .bare_method = TSP__PB__METHOD__RESTORE},
    {"/compute_metric", .bare_method = TSP__PB__METHOD__COMPUTE_METRIC},
    {"/trace_summary", .bare_method = TSP__PB__METHOD__SUMMARIZE},
    {"/disable_and_read_metatrace", .bare_method = TSP__PB__METHOD__READ_METATRACE},
    {"/enable_metatrace", .bare_method = TSP__PB__METHOD__ENABLE_METATRACE},
    {"/export", .respond = refuse_export},
};

static const tsp_route *find_route(const char *path) {
  for (size_t i = 0; i < TSP_COUNT_OF(routes); i++)
    if (strcmp(routes[i].path, path) == 0) return &routes[i];
  return &unknown_route;
}

static enum MHD_Result refuse_large_body(tsp_http_client *client) {
  return tsp_http_respond_text(client, MHD_HTTP_CONTENT_TOO_LARGE,
                               "the body is over the limit of %d MiB: send a trace in pieces\n",
                               TSP_REQUEST_LIMIT >> 20);
}

/* Of /t/NAME/route, the route is the last part, since NAME may have several. */
static const char *split_path(const char *path, tsp_str *capture_name) {
  *capture_name = (tsp_str){0};
  if (!tsp_str_starts_with(tsp_str_of(path), TSP_STR(CAPTURE_PREFIX))) return path;
  const char *name = path + strlen(CAPTURE_PREFIX);
  const char *route = strrchr(name, '/');
  if (route) *capture_name = (tsp_str){name, (size_t)(route - name)};
  return route ? route : path;
}

static tsp_status hold_capture(tsp_http_client *client, tsp_str name, tsp_error *err) {
  char text[TSP_CAPTURE_NAME_LIMIT + 2]; /* One that is cut is still too long. */
  (void)snprintf(text, sizeof text, "%.*s", TSP_STR_ARGS(name));
  return tsp_service_hold_capture(client->server->service, text, &client->request.capture, err);
}

static enum MHD_Result refuse(tsp_http_client *client, tsp_status status,
                              unsigned code_of_bad_input, const tsp_error *err) {
  return tsp_http_respond_text(
      client, status == TSP_BAD_INPUT ? code_of_bad_input : MHD_HTTP_SERVICE_UNAVAILABLE, "%s\n",
      err->message);
}

static tsp_status admit(tsp_http_client *client, tsp_error *err) {
  if (client->server->service->is_stopping)
    return tsp_fail(err, TSP_CANCELLED, "the daemon is stopping");
  if (tsp_http_admit(client)) return TSP_OK;
  return tsp_fail(err, TSP_OVER_LIMIT,
                  "the limit of %zu connections is reached (--max-connections)",
                  client->server->max_connections);
}

/* A response that is queued here ends the request, and then the socket, with the body unread. */
enum MHD_Result tsp_http_begin_request(tsp_http_client *client, const char *method,
                                       const char *path) {
  tsp_str capture_name;
  const tsp_route *route = client->request.route = find_route(split_path(path, &capture_name));
  enum MHD_Result result = MHD_NO;
  if (!tsp_http_check_sender(client, route->exposure, &result)) return result;
  if (strcmp(method, "OPTIONS") == 0) return respond_preflight(client);
  if (!tsp_http_check_token(client, method, route->exposure, &result)) return result;
  const char *length = tsp_http_header(client, "Content-Length");
  if (length && strtoull(length, NULL, 10) > TSP_REQUEST_LIMIT) return refuse_large_body(client);

  tsp_error err;
  tsp_status status = admit(client, &err);
  if (status == TSP_OK && capture_name.data) status = hold_capture(client, capture_name, &err);
  if (status != TSP_OK) return refuse(client, status, MHD_HTTP_NOT_FOUND, &err);
  if (!route->respond) status = tsp_http_begin_exchange(client, route->bare_method, &err);
  return status == TSP_OK ? MHD_YES : refuse(client, status, MHD_HTTP_BAD_REQUEST, &err);
}

/* No response can be queued in the middle of a body, so a chunked one is skipped past the limit. */
enum MHD_Result tsp_http_take_body(tsp_http_client *client, tsp_str bytes) {
  tsp_http_request *request = &client->request;
  request->body_size += bytes.size;
  if (request->body_size > 2 * (uint64_t)TSP_REQUEST_LIMIT) return MHD_NO;
  if (request->route->respond || request->body_size > TSP_REQUEST_LIMIT) return MHD_YES;
  return tsp_rpc_connection_write(client->connection, bytes) ? MHD_YES : MHD_NO;
}

enum MHD_Result tsp_http_end_request(tsp_http_client *client) {
  if (client->request.body_size > TSP_REQUEST_LIMIT) return refuse_large_body(client);
  const tsp_route *route = client->request.route;
  return route->respond ? route->respond(client)
                        : tsp_http_end_exchange(client, route->is_streamed);
}
