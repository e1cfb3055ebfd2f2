/* server_flags.h: the flags of a daemon that is shared: its captures, access, limits and running.
 * flags.c lists them with the rest. */
#pragma once

#include "server/serve.h"

/* The id, the name, what the help calls the value, and the help. */
#define TSP_SERVER_FLAGS(X)                                                                        \
  X(ROOT, "root", "DIR", "Serve the captures in DIR, under /t/NAME/.")                             \
  X(READ_ONLY, "read-only", NULL, "Refuse to append to or reset the trace.")                       \
  X(TOKEN_FILE, "token-file", "FILE", "Require this token (or TRACESPOOL_TOKEN).")                 \
  X(TLS_CERT, "tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain.")                  \
  X(TLS_KEY, "tls-key", "FILE", "The certificate's PEM private key.")                              \
  X(QUERY_TIMEOUT, "query-timeout", "DURATION", "Stop queries that run longer, such as 30s.")      \
  X(SESSION_TIMEOUT, "session-timeout", "DURATION", "End idle named sessions (default 1h).")       \
  X(CLIENT_TIMEOUT, "client-timeout", "DURATION", "Drop clients that stall (default 60s).")        \
  X(IDLE_TIMEOUT, "idle-timeout", "DURATION", "Exit after this long without a request.")           \
  X(MAX_QUERY_MEMORY, "max-query-memory", "SIZE", "For each query (default: half the machine's).") \
  X(MAX_SESSIONS, "max-sessions", "N", "Named sessions at once (default 256).")                    \
  X(MAX_CONNECTIONS, "max-connections", "N", "Connections at once (default 256).")                 \
  X(LOG_REQUESTS, "log-requests", NULL, "Print a line for each request.")

#define TSP_AS_SERVER_FLAG_ID(id, name, value, help) TSP_FLAG_##id,
#define TSP_AS_SERVER_FLAG_ROW(id, name, value, help) \
  {TSP_FLAG_##id, "", name, NULL, value, TSP_FLAGS_SERVER, help},

/* Above those of flags.c. */
typedef enum tsp_server_flag {
  TSP_BEFORE_SERVER_FLAGS = 1000,
  TSP_SERVER_FLAGS(TSP_AS_SERVER_FLAG_ID)
} tsp_server_flag;

tsp_status tsp_server_flag_apply(tsp_serve_options *serve, int id, const char *value,
                                 tsp_error *err);
