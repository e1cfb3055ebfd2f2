#include "core/base/network.h"

#ifndef _WIN32
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "core/base/descriptor.h"
#include "core/base/macros.h"

enum { OTHER_FILES = 1024 };

int tsp_socket_listen(struct sockaddr *address, size_t size) {
  int listener = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0) return uv_translate_sys_error(errno);
  (void)setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(listener, address, (socklen_t)size) == 0 && listen(listener, SOMAXCONN) == 0 &&
      getsockname(listener, address, &(socklen_t){(socklen_t)size}) == 0)
    return listener;
  int cause = uv_translate_sys_error(errno);
  tsp_socket_close(listener);
  return cause;
}

void tsp_socket_close(int socket) {
  (void)close(socket);
}

void tsp_socket_shut_down(int socket) {
  (void)shutdown(socket, SHUT_RDWR);
}

bool tsp_socket_wait(int socket, int timeout_ms) {
  return tsp_descriptor_wait(socket, timeout_ms);
}

size_t tsp_socket_read(int socket, void *into, size_t capacity) {
  return tsp_descriptor_read(socket, into, capacity);
}

bool tsp_socket_write(int socket, tsp_str bytes) {
  return tsp_descriptor_write(socket, bytes);
}

bool tsp_socket_input_ended(int socket) {
  return poll(&(struct pollfd){.fd = socket, .events = POLLRDHUP}, 1, 0) > 0;
}

/* A WebSocket under TLS takes three descriptors. */
void tsp_socket_allow(size_t count) {
  struct rlimit limit;
  rlim_t wanted = 3 * count + OTHER_FILES;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = TSP_MIN(wanted, limit.rlim_max);
  (void)setrlimit(RLIMIT_NOFILE, &limit);
}
#endif
