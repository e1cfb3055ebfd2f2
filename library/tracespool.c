/* tracespool.c: one service with one stream, as in server/stdio.c, but with calls for pipes. */
#define TRACESPOOL_BUILDING
#include "library/tracespool.h"

#include "core/base/memory.h"
#include "core/rpc/connection.h"
#include "core/sql/connection.h"

struct tracespool {
  tsp_memory *memory;
  tsp_trace_paths paths;
  tsp_service *service;
  tsp_rpc_connection *connection;
  uv_thread_t loader;
  bool has_loader;
};

/* The engine keeps a failure, for the requests. */
static void load(void *engine) {
  tsp_error err;
  (void)tsp_engine_load(engine, &err);
}

static tsp_status start(void *context, tsp_error *err) {
  tracespool *handle = context;
  const char **copies = tsp_alloc(handle->memory, handle->paths.count * sizeof *copies);
  for (size_t i = 0; i < handle->paths.count; i++) {
    size_t size = strlen(handle->paths.items[i]) + 1;
    copies[i] = memcpy(tsp_alloc(handle->memory, size), handle->paths.items[i], size);
  }
  handle->paths.items = copies;
  tsp_service_options options = {.engine.traces = handle->paths};
  TSP_TRY(tsp_service_new(&options, &handle->service, err));
  tsp_rpc_connection_options stream = {.survives_bad_order = true, .is_local = true};
  TSP_TRY(tsp_rpc_connection_new(handle->service, &stream, &handle->connection, err));
  handle->has_loader = uv_thread_create(&handle->loader, load, handle->service->engine) == 0;
  return handle->has_loader ? TSP_OK : tsp_fail_no_memory(err);
}

tracespool *tracespool_create(const char *const *paths, size_t path_count) {
  tsp_connection_share_sqlite();
  tsp_memory *memory = tsp_memory_new();
  tracespool *handle = memory ? tsp_try_alloc(memory, sizeof *handle) : NULL;
  if (!handle) {
    tsp_memory_free(memory);
    return NULL;
  }
  *handle = (tracespool){.memory = memory, .paths = {paths, path_count}};
  tsp_error err;
  if (tsp_guard(start, handle, &err) == TSP_OK) return handle;
  tracespool_destroy(handle);
  return NULL;
}

tracespool_result tracespool_send(tracespool *handle, const void *bytes, size_t size) {
  tsp_str text = size ? (tsp_str){bytes, size} : TSP_STR("");
  return tsp_rpc_connection_write(handle->connection, text) ? TRACESPOOL_OK : TRACESPOOL_CLOSED;
}

tracespool_result tracespool_receive(tracespool *handle, int timeout_ms, const void **bytes,
                                     size_t *size) {
  *bytes = NULL;
  *size = 0;
  if (timeout_ms >= 0 && !tsp_rpc_connection_await_reply(handle->connection, (uint64_t)timeout_ms))
    return TRACESPOOL_TIMED_OUT;
  tsp_str reply;
  if (tsp_rpc_connection_read(handle->connection, &reply) != TSP_READ_BYTES)
    return TRACESPOOL_CLOSED;
  *bytes = reply.data;
  *size = reply.size;
  return TRACESPOOL_OK;
}

void tracespool_cancel(tracespool *handle) {
  tsp_rpc_connection_cancel(handle->connection);
}

void tracespool_destroy(tracespool *handle) {
  if (!handle) return;
  if (handle->service) tsp_service_stop(handle->service);
  tsp_rpc_connection_free(handle->connection);
  if (handle->has_loader) uv_thread_join(&handle->loader);
  tsp_service_free(handle->service);
  tsp_memory_free(handle->memory);
}
