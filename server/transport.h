/* transport.h: what stdio, HTTP and WebSocket share: the life of the daemon, and its request log.
 */
#pragma once

#include "core/rpc/connection.h"
#include "server/serve.h"

/* How often a thread that waits for a client's bytes looks for a reason to stop. */
enum { TSP_IDLE_CHECK_MS = 100 };

typedef struct tsp_transport {
  /* Serves clients until they are done, or until `service->is_stopping`. */
  tsp_status (*serve)(tsp_service *service, void *context, tsp_error *err);
  void *context;
  void (*announce)(void *context); /* Optional. Called before the load can print anything. */
} tsp_transport;

/* Makes the service, and runs its load and `transport` on threads of their own. It is stopped by a
 * signal, by idleness or by the load's failure. If either thread is then stuck, as on a pipe that
 * no one serves, the process exits without it. */
tsp_status tsp_transport_run(const tsp_serve_options *options, const tsp_transport *transport,
                             tsp_error *err);

/* Writes a line of the request log, from any thread. `what` must be printable. */
void tsp_transport_log(const char *peer, const char *what, uint64_t ns);
