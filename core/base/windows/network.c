#include "core/base/network.h"

#ifdef _WIN32
#include <winsock2.h>

#include <uv.h>

#include "core/base/macros.h"

enum { MOST_BYTES_AT_ONCE = 1 << 30 };

int tsp_socket_listen(struct sockaddr *address, size_t size) {
  int problem = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
  if (problem) return uv_translate_sys_error(problem);
  SOCKET listener = socket(address->sa_family, SOCK_STREAM, 0);
  if (listener == INVALID_SOCKET) return uv_translate_sys_error(WSAGetLastError());
  /* Without the first, another program could take the port over. The second is as on Linux. */
  (void)setsockopt(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (char *)&(int){1}, sizeof(int));
  (void)setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, (char *)&(int){0}, sizeof(int));
  if (ioctlsocket(listener, FIONBIO, &(u_long){1}) == 0 &&
      bind(listener, address, (int)size) == 0 && listen(listener, SOMAXCONN) == 0 &&
      getsockname(listener, address, &(int){(int)size}) == 0)
    return (int)listener;
  problem = WSAGetLastError();
  closesocket(listener);
  return problem == WSAEACCES ? UV_EADDRINUSE : uv_translate_sys_error(problem);
}

void tsp_socket_close(int socket) {
  (void)closesocket((SOCKET)socket);
}

void tsp_socket_shut_down(int socket) {
  (void)shutdown((SOCKET)socket, SD_BOTH);
}

/* An error or a hang-up always counts as an event. */
static int events_of(int socket, short events, int timeout_ms) {
  WSAPOLLFD watch = {.fd = (SOCKET)socket, .events = events};
  return WSAPoll(&watch, 1, timeout_ms) < 0 ? POLLERR : watch.revents;
}

/* After a call that failed: whether to repeat it, once the socket may be ready. */
static bool should_retry(int socket, short events) {
  if (WSAGetLastError() != WSAEWOULDBLOCK) return false;
  events_of(socket, events, 100); /* A shutdown from another thread wakes no one here. */
  return true;
}

bool tsp_socket_wait(int socket, int timeout_ms) {
  return events_of(socket, POLLRDNORM, timeout_ms) != 0;
}

size_t tsp_socket_read(int socket, void *into, size_t capacity) {
  for (;;) {
    int size = recv((SOCKET)socket, into, (int)TSP_MIN(capacity, MOST_BYTES_AT_ONCE), 0);
    if (size >= 0) return (size_t)size;
    if (!should_retry(socket, POLLRDNORM)) return 0;
  }
}

bool tsp_socket_write(int socket, tsp_str bytes) {
  while (bytes.size) {
    int size = send((SOCKET)socket, bytes.data, (int)TSP_MIN(bytes.size, MOST_BYTES_AT_ONCE), 0);
    if (size >= 0)
      bytes = tsp_str_skip(bytes, (size_t)size);
    else if (!should_retry(socket, POLLWRNORM))
      return false;
  }
  return true;
}

bool tsp_socket_input_ended(int socket) {
  int events = events_of(socket, POLLRDNORM, 0);
  if (events != POLLRDNORM) return events != 0;
  int size = recv((SOCKET)socket, &(char){0}, 1, MSG_PEEK); /* The end may show only as this. */
  return size == 0 || (size < 0 && WSAGetLastError() != WSAEWOULDBLOCK);
}

void tsp_socket_allow(size_t count) {
  (void)count;
}
#endif
