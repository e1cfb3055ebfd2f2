/* serve.h: the daemon: one RPC service behind stdio or HTTP. */
#pragma once

#include "core/load/loader.h"
#include "core/rpc/limits.h"
#include "core/sql/session.h"

/* A limit of 0 asks for its default. */
typedef struct tsp_serve_options {
  tsp_trace_paths traces; /* None to start with no trace. */
  tsp_load_options load;
  tsp_session_options session;
  /* Optional. Called after each load that succeeds, on the thread that ran it. */
  void (*on_loaded)(void *context, const tsp_trace *trace);
  void *loaded_context;

  const char *root; /* Optional: a folder of captures that clients may open. */
  tsp_limits limits;
  uint64_t idle_timeout_ms;
  bool logs_requests;

  /* For HTTP. */
  const char *ip_address; /* NULL for the loopback addresses of both families. */
  uint16_t port;          /* 0 for any free one. */
  const char *const *origins;
  size_t origin_count;
  const char *token_path, *certificate_path, *key_path; /* Optional. */
  uint64_t client_timeout_ms;
  unsigned max_connections;
} tsp_serve_options;

/* Both start to answer before the trace is loaded, and fail if it cannot be. Both return once they
 * have been idle for long enough, or on SIGTERM or SIGINT. */
tsp_status tsp_serve_stdio(const tsp_serve_options *options, tsp_error *err);
tsp_status tsp_serve_http(const tsp_serve_options *options, tsp_error *err);
