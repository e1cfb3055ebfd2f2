/* serve.h: the daemon: one RPC engine behind stdio or HTTP. */
#pragma once

#include "core/load/loader.h"
#include "core/sql/session.h"

typedef struct tsp_serve_options {
  tsp_trace_paths traces; /* None to start with no trace. */
  tsp_load_options load;
  tsp_session_options session;
  /* Optional. Called after each load that succeeds, on the thread that ran it. */
  void (*on_loaded)(void *context, const tsp_trace *trace);
  void *loaded_context;

  /* For HTTP. */
  const char *ip_address; /* NULL for the loopback addresses of both families. */
  uint16_t port;          /* 0 for any free one. */
  const char *const *origins;
  size_t origin_count;
} tsp_serve_options;

/* Both start to answer before the trace is loaded, and fail if it cannot be. */
tsp_status tsp_serve_stdio(const tsp_serve_options *options, tsp_error *err);
tsp_status tsp_serve_http(const tsp_serve_options *options, tsp_error *err);
