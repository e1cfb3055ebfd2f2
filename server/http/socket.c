#include "server/http/socket.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

enum { LOOPBACK_NETWORK = 127, FREE_PORT_TRIES = 16, PROBE_AFTER_S = 60, PROBE_EVERY_S = 20 };

typedef union endpoint {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} endpoint;

static void set_option(int socket, int level, int option, int value) {
  (void)setsockopt(socket, level, option, (const char *)&value, sizeof value);
}

static bool parse(const char *address, uint16_t port, endpoint *out) {
  return uv_ip4_addr(address, port, &out->v4) == 0 || uv_ip6_addr(address, port, &out->v6) == 0;
}

static bool is_loopback(const endpoint *where) {
  return where->any.sa_family == AF_INET
             ? ntohl(where->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK
             : IN6_IS_ADDR_LOOPBACK(&where->v6.sin6_addr);
}

/* Adds a listener on `out->port`, which it sets if that is 0. Returns 0 or one of libuv's codes. */
static int add_listener(const char *address, tsp_listeners *out) {
  endpoint where;
  if (!parse(address, out->port, &where)) return UV_EINVAL;
  bool is_v4 = where.any.sa_family == AF_INET;
  size_t size = is_v4 ? sizeof where.v4 : sizeof where.v6;
  int listener = tsp_socket_listen(&where.any, size);
  if (listener < 0) return listener;
  if (out->count == 0) (void)snprintf(out->host, sizeof out->host, is_v4 ? "%s" : "[%s]", address);
  out->port = ntohs(is_v4 ? where.v4.sin_port : where.v6.sin6_port);
  out->is_loopback = is_loopback(&where);
  out->is_everywhere = is_v4 ? where.v4.sin_addr.s_addr == htonl(INADDR_ANY)
                             : IN6_IS_ADDR_UNSPECIFIED(&where.v6.sin6_addr);
  out->sockets[out->count++] = listener;
  return 0;
}

/* Returns 0 or one of libuv's codes. A machine may lack IPv6, but if another program has the port
 * there, clients of "localhost" would reach that program. */
static int listen_on_both(uint16_t port, tsp_listeners *out) {
  for (int tries = port ? 1 : FREE_PORT_TRIES; tries > 0; tries--) {
    *out = (tsp_listeners){.port = port};
    int cause = add_listener("127.0.0.1", out);
    if (cause || add_listener("::1", out) != UV_EADDRINUSE) return cause;
    tsp_socket_close(out->sockets[0]);
  }
  return UV_EADDRINUSE;
}

tsp_status tsp_listen(const char *address, uint16_t port, tsp_listeners *out, tsp_error *err) {
  bool on_both = !address || strcmp(address, "localhost") == 0;
  endpoint where;
  if (!on_both && !parse(address, 0, &where))
    return tsp_fail(err, TSP_BAD_INPUT, "cannot listen on '%s': it is not an IP address", address);
  *out = (tsp_listeners){.port = port};
  int cause = on_both ? listen_on_both(port, out) : add_listener(address, out);
  if (cause == 0) return TSP_OK;
  return tsp_fail(err, TSP_IO_ERROR, "cannot listen on port %u of %s: %s%s", port,
                  on_both ? "localhost" : address, uv_strerror(cause),
                  cause == UV_EADDRINUSE ? " (choose another with --http-port)" : "");
}

void tsp_socket_send_promptly(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

void tsp_socket_probe_when_idle(int socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_S);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S);
}
