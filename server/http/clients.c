/* clients.c: the open sockets. Deadlines are kept here, since libmicrohttpd's one timeout would cut
 * off long queries and idle notebooks, yet spare a client that sends a byte now and then. */
#include "server/http/http.h"

enum { SLOWEST_BYTES_PER_MS = 4 };

/* Its own thread then wakes, and ends it. */
static void drop(tsp_http_client *client) {
  if (client->is_dropped) return;
  client->is_dropped = true;
  client->server->dropped_count++;
  tsp_socket_shut_down(client->socket);
}

void tsp_http_add_client(tsp_http_client *client) {
  tsp_http_server *server = client->server;
  tsp_http_await_headers(client);
  uv_mutex_lock(&server->lock);
  client->next = server->clients;
  server->clients = client;
  size_t strangers = 0;
  for (tsp_http_client *at = client; at; at = at->next)
    if (!at->is_admitted && !at->is_dropped && ++strangers > server->max_strangers) drop(at);
  uv_mutex_unlock(&server->lock);
}

void tsp_http_remove_client(tsp_http_client *client) {
  tsp_http_server *server = client->server;
  uv_mutex_lock(&server->lock);
  tsp_http_client **link = &server->clients;
  while (*link != client) link = &(*link)->next;
  *link = client->next;
  server->admitted_count -= client->is_admitted;
  uv_mutex_unlock(&server->lock);
}

bool tsp_http_admit(tsp_http_client *client) {
  tsp_http_server *server = client->server;
  uv_mutex_lock(&server->lock);
  if (!client->is_admitted && server->admitted_count < server->max_connections) {
    client->is_admitted = true;
    server->admitted_count++;
  }
  uv_mutex_unlock(&server->lock);
  return client->is_admitted;
}

void tsp_http_await_headers(tsp_http_client *client) {
  client->deadline_ms = tsp_now_ms() + TSP_MIN(client->server->client_timeout_ms, TSP_HEADERS_MS);
}

void tsp_http_await_client(tsp_http_client *client) {
  client->deadline_ms = tsp_now_ms() + client->server->client_timeout_ms;
}

uint64_t tsp_http_extend(const tsp_http_server *server, uint64_t deadline_ms, size_t received) {
  uint64_t most = tsp_now_ms() + server->client_timeout_ms;
  return TSP_MIN(deadline_ms + received / SLOWEST_BYTES_PER_MS, most);
}

static bool has_passed(uint64_t deadline_ms, uint64_t now) {
  return deadline_ms && now >= deadline_ms;
}

bool tsp_http_drop_clients(tsp_http_server *server, bool drops_all) {
  bool is_any_busy = false;
  uv_mutex_lock(&server->lock);
  uint64_t now = tsp_now_ms();
  for (tsp_http_client *client = server->clients; client; client = client->next) {
    if (drops_all || has_passed(client->deadline_ms, now) ||
        has_passed(client->frame_deadline_ms, now))
      drop(client);
    is_any_busy |= client->is_busy && !client->is_dropped;
  }
  uv_mutex_unlock(&server->lock);
  return is_any_busy;
}
