/* socket.h: the socket calls that libmicrohttpd leaves to us. We bind the listeners ourselves, to
 * name the cause when that fails and to give both address families one port. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/network.h"
#include "core/base/status.h"

enum { TSP_MOST_LISTENERS = 2, TSP_HOST_SIZE = 64 };

typedef struct tsp_listeners {
  int sockets[TSP_MOST_LISTENERS]; /* The caller's to close. */
  size_t count;
  uint16_t port;
  char host[TSP_HOST_SIZE]; /* The first one's address, as a URL spells it. */
  bool is_loopback, is_everywhere;
} tsp_listeners;

/* `address` is NULL or "localhost" for the loopback addresses of both families, and `port` is 0 for
 * any free one. */
tsp_status tsp_listen(const char *address, uint16_t port, tsp_listeners *out, tsp_error *err);

/* Has small writes sent at once. */
void tsp_socket_send_promptly(int socket);

/* Has the system close the socket some minutes after the other machine has vanished. */
void tsp_socket_probe_when_idle(int socket);
