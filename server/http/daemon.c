/* daemon.c: serves HTTP. It listens first, so that no client is refused while the trace loads. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/http/http.h"
#include "server/http/tls.h"

enum {
  SOCKET_MEMORY = 320 << 10, /* libmicrohttpd's default would cut a batch into four writes. */
  DEFAULT_CONNECTIONS = 256,
  DEFAULT_CLIENT_TIMEOUT_MS = 60000,
  LAST_REPLIES_MS = 1000, /* How long clients have, at a stop, to hear of it. */
};

typedef struct http_daemon {
  tsp_http_server server;
  tsp_tls_files tls;
  struct MHD_Daemon *listening[TSP_MOST_LISTENERS]; /* Each owns its listener. */
} http_daemon;

static tsp_http_client *client_of(struct MHD_Connection *http) {
  return MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* On the accepting thread, which must not wait: by a socket's close, its work has ended. */
static void on_socket(void *server, struct MHD_Connection *http, void **context,
                      enum MHD_ConnectionNotificationCode event) {
  tsp_http_client *client = *context;
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    *context = client = calloc(1, sizeof *client);
    if (!client) return;
    client->server = server;
    client->http = http;
    client->socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    uv_ip_name(MHD_get_connection_info(http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
               client->peer, sizeof client->peer);
    tsp_socket_probe_when_idle(client->socket);
    tsp_http_add_client(client);
  } else if (client) {
    tsp_http_remove_client(client);
    tsp_websocket_free(client->websocket);
    tsp_rpc_connection_free(client->connection);
    free(client);
  }
}

static void *on_request_line(void *server, const char *uri, struct MHD_Connection *http) {
  (void)server, (void)uri;
  tsp_http_client *client = client_of(http);
  if (client && !client->deadline_ms) tsp_http_await_headers(client);
  return NULL;
}

static void note_line(tsp_http_request *request, const char *method, const char *path) {
  (void)snprintf(request->line, sizeof request->line, "%.16s %s", method, path);
  for (char *at = request->line; *at; at++)
    if (*at < ' ' || *at > '~') *at = '?';
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *http, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **request) {
  (void)server, (void)version;
  tsp_http_client *client = client_of(http);
  if (!client) return MHD_NO;
  if (!*request) {
    *request = client;
    client->is_busy = true;
    client->request.start_ns = uv_hrtime();
    note_line(&client->request, method, path);
    tsp_http_await_client(client);
    return tsp_http_begin_request(client, method, path);
  }
  if (*body_size == 0) {
    client->deadline_ms = 0;
    return tsp_http_end_request(client);
  }
  tsp_str bytes = {body, *body_size};
  *body_size = 0;
  client->deadline_ms = tsp_http_extend(client->server, client->deadline_ms, bytes.size);
  return tsp_http_take_body(client, bytes);
}

/* A path has lost its query, but a mistyped URL can still hold the token. To search for it would
 * take a time that tells of it, so the paths of refusals are left out. */
static void log_request(const tsp_http_client *client, bool is_whole) {
  const tsp_http_request *request = &client->request;
  bool hides_path = client->server->token.text[0] &&
                    (request->code >= MHD_HTTP_BAD_REQUEST || request->code == MHD_HTTP_NO_CONTENT);
  char what[sizeof request->line + 64];
  (void)snprintf(what, sizeof what, "%.*s%s %u%s %" PRIu64 " B",
                 (int)strcspn(request->line, hides_path ? " " : ""), request->line,
                 hides_path ? " -" : "", request->code, is_whole ? "" : " cut",
                 request->sent_bytes);
  tsp_transport_log(client->peer, what, uv_hrtime() - request->start_ns);
}

static void on_request_over(void *server, struct MHD_Connection *http, void **context,
                            enum MHD_RequestTerminationCode how) {
  (void)server, (void)http;
  tsp_http_client *client = *context;
  if (!client) return;
  tsp_http_request *request = &client->request;
  bool is_whole = how == MHD_REQUEST_TERMINATED_COMPLETED_OK;
  if (is_whole && request->must_close) tsp_socket_shut_down(client->socket);
  if (!is_whole || request->must_close) {
    tsp_rpc_connection_free(client->connection);
    client->connection = NULL;
  }
  if (client->server->options->logs_requests) log_request(client, is_whole);
  client->server->responses[request->code] += request->code != 0;
  client->server->sent_bytes += request->sent_bytes;
  tsp_capture_release(request->capture);
  tsp_encoder_free(request->encoder);
  *request = (tsp_http_request){0};
  client->is_busy = false;
  /* Perfetto's Python package fails if its idle connection is closed. */
  if (client->is_admitted) client->deadline_ms = 0;
}

static struct MHD_Daemon *start_listening(http_daemon *self, int listener) {
  static char versions[] = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
  tsp_http_server *server = &self->server;
  size_t most_sockets = server->max_connections + 2 * server->max_strangers;
  tsp_socket_allow(most_sockets);
  struct MHD_OptionItem options[] = {
      {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, SOCKET_MEMORY, NULL},
      {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)most_sockets, NULL},
      {server->has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, self->tls.certificate},
      {MHD_OPTION_HTTPS_MEM_KEY, 0, self->tls.key},
      {MHD_OPTION_HTTPS_PRIORITIES, 0, versions},
      {MHD_OPTION_END, 0, NULL},
  };
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL |
                   MHD_USE_ITC | MHD_ALLOW_UPGRADE | (server->has_tls ? MHD_USE_TLS : 0);
  return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                          MHD_OPTION_NOTIFY_CONNECTION, on_socket, server,
                          MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
                          MHD_OPTION_NOTIFY_COMPLETED, on_request_over, server, MHD_OPTION_END);
}

static void stop_listening(http_daemon *self) {
  tsp_http_server *server = &self->server;
  uint64_t start = tsp_now_ms();
  while ((tsp_http_drop_clients(server, false) || server->websocket_count) &&
         tsp_now_ms() - start < LAST_REPLIES_MS)
    uv_sleep(1);
  tsp_http_drop_clients(server, true);
  while (server->websocket_count) uv_sleep(1); /* libmicrohttpd cannot stop under one. */
  for (size_t i = 0; i < server->listeners.count; i++)
    if (self->listening[i]) MHD_stop_daemon(self->listening[i]);
}

static tsp_status serve(tsp_service *service, void *context, tsp_error *err) {
  http_daemon *self = context;
  tsp_http_server *server = &self->server;
  server->service = service;
  tsp_status status = TSP_OK;
  for (size_t i = 0; status == TSP_OK && i < server->listeners.count; i++) {
    self->listening[i] = start_listening(self, server->listeners.sockets[i]);
    if (!self->listening[i]) status = tsp_fail(err, TSP_IO_ERROR, "cannot start the HTTP server");
  }
  while (status == TSP_OK && !service->is_stopping) {
    uv_sleep(TSP_IDLE_CHECK_MS);
    tsp_http_drop_clients(server, false);
  }
  tsp_service_stop(service);
  stop_listening(self);
  return status;
}

static void announce(void *context) {
  const tsp_http_server *server = &((const http_daemon *)context)->server;
  const tsp_listeners *listeners = &server->listeners;
  const char *scheme = server->has_tls ? "https" : "http";
  (void)fprintf(stderr, "Listening on %s://%s:%u\n", scheme, listeners->host, listeners->port);
  char machine[UV_MAXHOSTNAMESIZE];
  bool is_named =
      listeners->is_everywhere && uv_os_gethostname(machine, &(size_t){sizeof machine}) == 0;
  if (server->token.was_generated)
    (void)fprintf(stderr, "Open %s://%s:%u/?token=%s\n", scheme,
                  is_named ? machine : listeners->host, listeners->port, server->token.text);
  if (!listeners->is_loopback && !server->has_tls)
    (void)fputs(
        "warning: without TLS, the token and the results can be read on the network. Give "
        "--tls-cert and --tls-key, or use ssh -L.\n",
        stderr);
}

static tsp_status listen_and_serve(http_daemon *self, tsp_error *err) {
  tsp_http_server *server = &self->server;
  const tsp_serve_options *options = server->options;
  TSP_TRY(tsp_tls_files_read(options->certificate_path, options->key_path, &self->tls, err));
  self->server.has_tls = self->tls.certificate != NULL;
  TSP_TRY(tsp_listen(options->ip_address, options->port, &server->listeners, err));
  tsp_status status =
      tsp_token_choose(options->token_path, !server->listeners.is_loopback, &server->token, err);
  if (status == TSP_OK)
    status = tsp_transport_run(options, &(tsp_transport){serve, self, announce}, err);
  for (size_t i = 0; i < server->listeners.count; i++)
    if (!self->listening[i]) tsp_socket_close(server->listeners.sockets[i]);
  return status;
}

tsp_status tsp_serve_http(const tsp_serve_options *options, tsp_error *err) {
  http_daemon self = {.server.options = options};
  tsp_http_server *server = &self.server;
  server->client_timeout_ms =
      options->client_timeout_ms ? options->client_timeout_ms : DEFAULT_CLIENT_TIMEOUT_MS;
  server->max_connections =
      options->max_connections ? options->max_connections : DEFAULT_CONNECTIONS;
  server->max_strangers = TSP_MAX(server->max_connections, DEFAULT_CONNECTIONS);
  if (uv_mutex_init(&server->lock) != 0) return tsp_fail_no_memory(err);
  tsp_status status = listen_and_serve(&self, err);
  uv_mutex_destroy(&server->lock);
  tsp_tls_files_free(&self.tls);
  return status;
}
