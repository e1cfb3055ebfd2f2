/* limits.h: what one client may take of a daemon that others share. 0 asks for the default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A time limit that is never reached, yet can be added to a time. */
#define TSP_NEVER_MS (UINT64_MAX / 2)

typedef struct tsp_limits {
  uint64_t query_ms;
  uint64_t query_bytes; /* Counts the tables that the query's session has made too. */
  uint64_t session_idle_ms;
  unsigned named_sessions;
  bool is_read_only; /* Clients cannot replace the trace. */
} tsp_limits;
