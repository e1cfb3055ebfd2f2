/* http.h: what the files of the HTTP server share.
 *
 *   daemon.c     listens, and follows each socket and request from start to end
 *   clients.c    the open sockets: how many there may be, and when one has stalled
 *   access.c     who may ask: hosts, origins, the token and its cookie
 *   routes.c     decides what a request is, and answers the ones that need no engine
 *   exchange.c   passes a request's body to the engine, and its replies back
 *   websocket.c  the upgrade, and the stream that follows it
 *   page.c       the browser UI
 *   reports.c    /metrics and /captures
 *   response.c   the headers of every response
 *
 * Threads: libmicrohttpd accepts on one thread for each listener, and gives each socket a thread
 * that may block. */
#pragma once

#include <microhttpd.h>

#include "server/http/encoder.h"
#include "server/http/socket.h"
#include "server/http/token.h"
#include "server/transport.h"

typedef struct tsp_route tsp_route;
typedef struct tsp_websocket tsp_websocket;
typedef struct tsp_http_client tsp_http_client;

enum { TSP_HTTP_CODE_COUNT = 600 };

typedef struct tsp_http_server {
  const tsp_serve_options *options;
  tsp_listeners listeners;
  tsp_token token;
  bool has_tls;
  uint64_t client_timeout_ms;
  size_t max_connections, max_strangers;
  tsp_service *service;
  atomic_size_t websocket_count;
  _Atomic uint64_t responses[TSP_HTTP_CODE_COUNT], sent_bytes, dropped_count;

  uv_mutex_t lock;          /* Guards the rest. */
  tsp_http_client *clients; /* Newest first. */
  size_t admitted_count;
} tsp_http_server;

typedef struct tsp_http_request {
  const tsp_route *route;
  tsp_capture *capture; /* Held. NULL outside /t/NAME/. */
  uint64_t body_size;

  tsp_encoder *encoder;
  tsp_str unsent; /* The rest of a reply. */
  bool is_encoding, has_ended;
  bool must_close; /* The connection cannot take another exchange. */

  /* For the log. */
  char line[256];
  uint64_t start_ns, sent_bytes;
  unsigned code;
} tsp_http_request;

/* One accepted socket. */
struct tsp_http_client {
  tsp_http_server *server;
  struct MHD_Connection *http;
  int socket;
  char peer[TSP_HOST_SIZE];
  tsp_rpc_connection *connection; /* Made by its first exchange. It keeps /rpc's framing state. */
  tsp_websocket *websocket;
  tsp_http_request request; /* The one in hand. */

  _Atomic uint64_t deadline_ms; /* When it is dropped. 0 unless it is being waited for. */
  _Atomic uint64_t
      frame_deadline_ms; /* The same for what a WebSocket receives, while it also sends. */
  atomic_bool is_busy;   /* It has a request in hand. */
  tsp_http_client *next; /* The server's lock guards these. */
  bool is_admitted, is_dropped;
};

/* clients.c. A socket is a stranger until a request of its has passed the checks of access.
 * Strangers have a limit of their own, so they cannot crowd out those who have the token. */
enum { TSP_HEADERS_MS = 10000 };
void tsp_http_add_client(tsp_http_client *client);
void tsp_http_remove_client(tsp_http_client *client);
bool tsp_http_admit(tsp_http_client *client); /* False at the limit. */

/* Each sets the deadline for what the client must do next. */
void tsp_http_await_headers(tsp_http_client *client);
void tsp_http_await_client(tsp_http_client *client);

/* The deadline that a sender has earned by its latest bytes. */
uint64_t tsp_http_extend(const tsp_http_server *server, uint64_t deadline_ms, size_t received);

/* Drops the clients that are past their deadlines, or all. Returns whether any other is busy. */
bool tsp_http_drop_clients(tsp_http_server *server, bool drops_all);

/* access.c */
typedef enum tsp_exposure {
  TSP_CHANGES, /* The route may change something. */
  TSP_READS,
  TSP_IS_PAGE, /* It is for people, so a link from another site may lead to it. */
} tsp_exposure;

bool tsp_http_origin_is_allowed(const tsp_http_client *client, const char *origin);

/* False if the request has been answered, with `*result`: refused, or sent on with a cookie. */
bool tsp_http_check_sender(tsp_http_client *client, tsp_exposure exposure, enum MHD_Result *result);
bool tsp_http_check_token(tsp_http_client *client, const char *method, tsp_exposure exposure,
                          enum MHD_Result *result);

/* routes.c: called for a request's headers, for each piece of its body, and at its end. */
enum MHD_Result tsp_http_begin_request(tsp_http_client *client, const char *method,
                                       const char *path);
enum MHD_Result tsp_http_take_body(tsp_http_client *client, tsp_str bytes);
enum MHD_Result tsp_http_end_request(tsp_http_client *client);

/* exchange.c: a streamed response is sent reply by reply; another has at most one reply. */
tsp_status tsp_http_begin_exchange(tsp_http_client *client, Tsp__Pb__Method bare_method,
                                   tsp_error *err);
enum MHD_Result tsp_http_end_exchange(tsp_http_client *client, bool is_streamed);

/* websocket.c */
enum MHD_Result tsp_websocket_upgrade(tsp_http_client *client);
void tsp_websocket_free(tsp_websocket *websocket); /* Waits for its end. Accepts NULL. */

/* page.c. The page holds nothing of any trace, so it is also how a browser is asked for the token.
 */
bool tsp_http_wants_page(const tsp_http_client *client); /* False in a build without it. */
enum MHD_Result tsp_http_respond_page(tsp_http_client *client, unsigned code);

/* reports.c */
enum MHD_Result tsp_http_respond_metrics(tsp_http_client *client);
enum MHD_Result tsp_http_respond_captures(tsp_http_client *client);

/* response.c */
const char *tsp_http_header(const tsp_http_client *client, const char *name);   /* Or NULL. */
const char *tsp_http_argument(const tsp_http_client *client, const char *name); /* Of the URL. */

/* A response with a copy of `body`, or NULL. */
struct MHD_Response *tsp_http_response_of(tsp_http_client *client, tsp_str body);

/* Queues and releases `response`, which is NULL if it could not be made. `type` may be NULL. */
enum MHD_Result tsp_http_respond(tsp_http_client *client, unsigned code, const char *type,
                                 struct MHD_Response *response);
enum MHD_Result tsp_http_respond_text(tsp_http_client *client, unsigned code, const char *format,
                                      ...) TSP_PRINTF(3, 4);

#define TSP_HTTP_CHALLENGE "Bearer realm=\"Tracespool\""
#define TSP_HTTP_TEXT "text/plain; charset=utf-8"
