/* transport.h: what stdio, HTTP and WebSocket share. */
#pragma once

#include "core/rpc/connection.h"
#include "server/serve.h"

/* How often a thread that waits for a client's bytes looks for a reason to stop. */
enum { TSP_IDLE_CHECK_MS = 100 };

tsp_status tsp_transport_new_engine(const tsp_serve_options *options, tsp_engine **out,
                                    tsp_error *err);
