/* http.h: what the files of the HTTP server share.
 *
 *   daemon.c     listens, and keeps the state of each socket
 *   routes.c     decides what a request is, and answers the ones that need no engine
 *   exchange.c   passes a request's body to the engine, and its replies back
 *   websocket.c  the upgrade, and the stream that follows it
 *   response.c   origins, and the headers of every response
 *
 * Threads: libmicrohttpd accepts on one thread for each listener, and gives each socket a thread
 * that may block. */
#pragma once

#include <microhttpd.h>

#include "server/http/socket.h"
#include "server/transport.h"

typedef struct tsp_http_server {
  const tsp_serve_options *options;
  tsp_listeners listeners;
  tsp_engine *engine;
  atomic_bool is_stopping;
  atomic_size_t websocket_count;
} tsp_http_server;

typedef struct tsp_route tsp_route;
typedef struct tsp_websocket tsp_websocket;

/* One accepted socket. */
typedef struct tsp_http_client {
  tsp_http_server *server;
  struct MHD_Connection *http;
  int socket;
  tsp_rpc_connection *connection; /* Made by its first exchange. It keeps /rpc's framing state. */
  tsp_websocket *websocket;

  /* Of the request in hand. */
  const tsp_route *route;
  uint64_t body_size;
  tsp_str unsent;  /* The rest of a reply. */
  bool must_close; /* The connection cannot take another exchange. */
} tsp_http_client;

/* routes.c: called for a request's headers, for each piece of its body, and at its end.
 */
enum MHD_Result tsp_http_begin_request(tsp_http_client *client, const char *method,
                                       const char *path);
enum MHD_Result tsp_http_take_body(tsp_http_client *client, tsp_str bytes);
enum MHD_Result tsp_http_end_request(tsp_http_client *client);

/* exchange.c: a connection to the engine that watches `*socket`, which it borrows. */
tsp_status tsp_http_connect(tsp_http_server *server, int *socket, tsp_rpc_connection **out,
                            tsp_error *err);

/* A streamed response is sent reply by reply; another has at most one reply. */
tsp_status tsp_http_begin_exchange(tsp_http_client *client, Tsp__Pb__Method bare_method,
                                   tsp_error *err);
enum MHD_Result tsp_http_end_exchange(tsp_http_client *client, bool is_streamed);

/* websocket.c */
enum MHD_Result tsp_websocket_upgrade(tsp_http_client *client);
void tsp_websocket_free(tsp_websocket *websocket); /* Waits for its end. Accepts NULL. */

/* response.c */
const char *tsp_http_header(const tsp_http_client *client, const char *name); /* Or NULL. */
bool tsp_http_origin_is_allowed(const tsp_http_server *server, const char *origin);

/* Queues and releases `response`, which is NULL if it could not be made. `type` may be NULL. */
enum MHD_Result tsp_http_respond(tsp_http_client *client, unsigned code, const char *type,
                                 struct MHD_Response *response);
enum MHD_Result tsp_http_respond_text(tsp_http_client *client, unsigned code, const char *format,
                                      ...) TSP_PRINTF(3, 4);

#define TSP_HTTP_TEXT "text/plain; charset=utf-8"
