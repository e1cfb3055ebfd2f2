#include "server/http/socket.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

enum {
  LOOPBACK_NETWORK = 127,
  FREE_PORT_TRIES = 16,
  PROBE_AFTER_S = 60,
  PROBE_EVERY_S = 20,
  OTHER_FILES = 1024
};

typedef union endpoint {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} endpoint;

static void turn_on(int socket, int level, int option) {
  int on = 1;
  (void)setsockopt(socket, level, option, &on, sizeof on);
}

static bool parse(const char *address, uint16_t port, endpoint *out) {
  return uv_ip4_addr(address, port, &out->v4) == 0 || uv_ip6_addr(address, port, &out->v6) == 0;
}

static bool is_loopback(const endpoint *where) {
  return where->any.sa_family == AF_INET
             ? ntohl(where->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK
             : IN6_IS_ADDR_LOOPBACK(&where->v6.sin6_addr);
}

/* Adds a listener on `out->port`, which it sets if that is 0. Returns 0 or an errno. */
static int add_listener(const char *address, tsp_listeners *out) {
  endpoint where;
  if (!parse(address, out->port, &where)) return EINVAL;
  bool is_v4 = where.any.sa_family == AF_INET;
  socklen_t size = is_v4 ? sizeof where.v4 : sizeof where.v6;
  int listener = socket(where.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0) return errno;
  turn_on(listener, SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener, &where.any, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, &where.any, &size) != 0) {
    int cause = errno;
    tsp_socket_close(listener);
    return cause;
  }
  if (out->count == 0) (void)snprintf(out->host, sizeof out->host, is_v4 ? "%s" : "[%s]", address);
  out->port = ntohs(is_v4 ? where.v4.sin_port : where.v6.sin6_port);
  out->is_loopback = is_loopback(&where);
  out->is_everywhere = is_v4 ? where.v4.sin_addr.s_addr == htonl(INADDR_ANY)
                             : IN6_IS_ADDR_UNSPECIFIED(&where.v6.sin6_addr);
  out->sockets[out->count++] = listener;
  return 0;
}

/* Returns 0 or an errno. A machine may lack IPv6, but if another program has the port there,
 * clients of "localhost" would reach that program. */
static int listen_on_both(uint16_t port, tsp_listeners *out) {
  for (int tries = port ? 1 : FREE_PORT_TRIES; tries > 0; tries--) {
    *out = (tsp_listeners){.port = port};
    int cause = add_listener("127.0.0.1", out);
    if (cause || add_listener("::1", out) != EADDRINUSE) return cause;
    tsp_socket_close(out->sockets[0]);
  }
  return EADDRINUSE;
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
                  on_both ? "localhost" : address, uv_strerror(uv_translate_sys_error(cause)),
                  cause == EADDRINUSE ? " (choose another with --http-port)" : "");
}

void tsp_socket_close(int socket) {
  (void)close(socket);
}

void tsp_socket_shut_down(int socket) {
  (void)shutdown(socket, SHUT_RDWR);
}

void tsp_socket_send_promptly(int socket) {
  turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
}

void tsp_socket_probe_when_idle(int socket) {
  turn_on(socket, SOL_SOCKET, SO_KEEPALIVE);
  (void)setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_AFTER_S}, sizeof(int));
  (void)setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_EVERY_S}, sizeof(int));
}

/* A WebSocket under TLS takes three descriptors. */
void tsp_socket_allow(size_t count) {
  struct rlimit limit;
  rlim_t wanted = 3 * count + OTHER_FILES;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = TSP_MIN(wanted, limit.rlim_max);
  (void)setrlimit(RLIMIT_NOFILE, &limit);
}
