/* daemon.c: serves HTTP. It listens first, so that no client is refused while the trace loads. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/http/http.h"

/* For each socket. libmicrohttpd's default would cut a batch into four writes. */
enum { SOCKET_MEMORY = 320 << 10 };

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
  } else if (client) {
    tsp_websocket_free(client->websocket);
    tsp_rpc_connection_free(client->connection);
    free(client);
  }
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *http, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **request) {
  (void)server;
  (void)version;
  tsp_http_client *client = client_of(http);
  if (!client) return MHD_NO;
  if (!*request) {
    *request = client;
    return tsp_http_begin_request(client, method, path);
  }
  if (*body_size == 0) return tsp_http_end_request(client);
  tsp_str bytes = {body, *body_size};
  *body_size = 0;
  return tsp_http_take_body(client, bytes);
}

static void on_request_over(void *server, struct MHD_Connection *http, void **request,
                            enum MHD_RequestTerminationCode how) {
  (void)server;
  (void)http;
  tsp_http_client *client = *request;
  if (!client || (how == MHD_REQUEST_TERMINATED_COMPLETED_OK && !client->must_close)) return;
  if (how == MHD_REQUEST_TERMINATED_COMPLETED_OK) tsp_socket_shut_down(client->socket);
  tsp_rpc_connection_free(client->connection);
  client->connection = NULL;
  client->unsent = (tsp_str){0};
}

/* The daemon owns the listener, unless it is NULL. */
static struct MHD_Daemon *start_daemon(tsp_http_server *server, int listener) {
  struct MHD_OptionItem options[] = {
      {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, SOCKET_MEMORY, NULL},
      {MHD_OPTION_END, 0, NULL},
  };
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL |
                   MHD_USE_ITC | MHD_ALLOW_UPGRADE;
  return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                          MHD_OPTION_NOTIFY_CONNECTION, on_socket, server,
                          MHD_OPTION_NOTIFY_COMPLETED, on_request_over, server, MHD_OPTION_END);
}

/* Returns only if the trace cannot be loaded. */
static tsp_status load_and_serve(tsp_http_server *server, tsp_error *err) {
  (void)fprintf(stderr, "Listening on http://%s:%u\n", server->listeners.host,
                server->listeners.port);
  TSP_TRY(tsp_engine_load(server->engine, err));
  while (!server->is_stopping) uv_sleep(UINT_MAX);
  return TSP_OK;
}

tsp_status tsp_serve_http(const tsp_serve_options *options, tsp_error *err) {
  tsp_http_server server = {.options = options};
  TSP_TRY(tsp_listen(options->ip_address, options->port, &server.listeners, err));
  tsp_status status = tsp_transport_new_engine(options, &server.engine, err);
  struct MHD_Daemon *daemons[TSP_MOST_LISTENERS] = {0};
  for (size_t i = 0; status == TSP_OK && i < server.listeners.count; i++) {
    daemons[i] = start_daemon(&server, server.listeners.sockets[i]);
    if (!daemons[i]) status = tsp_fail(err, TSP_IO_ERROR, "cannot start the HTTP server");
  }
  if (status == TSP_OK) status = load_and_serve(&server, err);

  server.is_stopping = true;
  while (server.websocket_count) uv_sleep(1); /* libmicrohttpd cannot stop under one. */
  for (size_t i = 0; i < server.listeners.count; i++) {
    if (daemons[i])
      MHD_stop_daemon(daemons[i]);
    else
      tsp_socket_close(server.listeners.sockets[i]);
  }
  tsp_engine_free(server.engine);
  return status;
}
