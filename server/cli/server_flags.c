#include "server/cli/server_flags.h"

#include <stdio.h>

#include "server/cli/quantities.h"

enum { MOST_CLIENTS = 65536, NS_PER_MS = 1000000 };

/* A bare number is seconds, and 0 is never. */
static tsp_status set_timeout(const char *flag, const char *value, uint64_t *ms, tsp_error *err) {
  char in_seconds[32];
  if (*value && !value[strspn(value, "0123456789.")] &&
      (size_t)snprintf(in_seconds, sizeof in_seconds, "%ss", value) < sizeof in_seconds)
    value = in_seconds;
  int64_t ns = 0;
  if (strcmp(value, "never") != 0) TSP_TRY(tsp_parse_duration(flag, value, &ns, err));
  if (ns < 0) return tsp_fail(err, TSP_BAD_INPUT, "%s cannot be negative", flag);
  *ms = ns ? TSP_MAX((uint64_t)ns / NS_PER_MS, 1) : TSP_NEVER_MS;
  return TSP_OK;
}

static tsp_status set_count(const char *flag, const char *value, unsigned *count, tsp_error *err) {
  TSP_TRY(tsp_parse_count(flag, value, MOST_CLIENTS, count, err));
  return *count ? TSP_OK : tsp_fail(err, TSP_BAD_INPUT, "%s must be at least 1", flag);
}

tsp_status tsp_server_flag_apply(tsp_serve_options *serve, int id, const char *value,
                                 tsp_error *err) {
  tsp_limits *limits = &serve->limits;
  switch ((tsp_server_flag)id) {
    case TSP_FLAG_ROOT: serve->root = value; break;
    case TSP_FLAG_READ_ONLY: limits->is_read_only = true; break;
    case TSP_FLAG_TOKEN_FILE: serve->token_path = value; break;
    case TSP_FLAG_TLS_CERT: serve->certificate_path = value; break;
    case TSP_FLAG_TLS_KEY: serve->key_path = value; break;
    case TSP_FLAG_QUERY_TIMEOUT:
      return set_timeout("--query-timeout", value, &limits->query_ms, err);
    case TSP_FLAG_SESSION_TIMEOUT:
      return set_timeout("--session-timeout", value, &limits->session_idle_ms, err);
    case TSP_FLAG_CLIENT_TIMEOUT:
      return set_timeout("--client-timeout", value, &serve->client_timeout_ms, err);
    case TSP_FLAG_IDLE_TIMEOUT:
      return set_timeout("--idle-timeout", value, &serve->idle_timeout_ms, err);
    case TSP_FLAG_MAX_QUERY_MEMORY:
      return tsp_parse_size("--max-query-memory", value, &limits->query_bytes, err);
    case TSP_FLAG_MAX_SESSIONS:
      return set_count("--max-sessions", value, &limits->named_sessions, err);
    case TSP_FLAG_MAX_CONNECTIONS:
      return set_count("--max-connections", value, &serve->max_connections, err);
    case TSP_FLAG_LOG_REQUESTS: serve->logs_requests = true; break;
    case TSP_BEFORE_SERVER_FLAGS: break;
  }
  return TSP_OK;
}
