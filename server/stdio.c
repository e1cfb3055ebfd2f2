/* stdio.c: serves one client over standard input and output. One thread passes its requests to the
 * connection, and another sends the replies. */
#include "core/base/descriptor.h"
#include "server/transport.h"

enum {
  INPUT = 0,
  OUTPUT = 1,
  READ_SIZE = 64 << 10,
  PIPE_SIZE = 1 << 20, /* Several batches, so that neither end waits for the other's turn. */
};

typedef struct pipe_client {
  const tsp_service *service;
  tsp_rpc_connection *connection;
  atomic_bool is_done;
} pipe_client;

/* What has been sent by the time of a stop is still answered, so a client hears of a failed load.
 */
static void pass_requests(void *context) {
  pipe_client *client = context;
  char bytes[READ_SIZE];
  for (bool is_last = false; !is_last && !client->is_done;) {
    is_last = client->service->is_stopping;
    if (!tsp_descriptor_wait(INPUT, TSP_IDLE_CHECK_MS)) continue;
    size_t size = tsp_descriptor_read(INPUT, bytes, sizeof bytes);
    if (size == 0 || !tsp_rpc_connection_write(client->connection, (tsp_str){bytes, size})) break;
  }
  tsp_rpc_connection_end(client->connection);
}

/* A client that leaves is no failure. */
static tsp_status send_replies(tsp_rpc_connection *connection, tsp_error *err) {
  tsp_str reply;
  tsp_read result = TSP_READ_BYTES;
  while ((result = tsp_rpc_connection_read(connection, &reply)) == TSP_READ_BYTES)
    if (!tsp_descriptor_write(OUTPUT, reply)) break;
  if (result == TSP_READ_FATAL)
    return tsp_fail(err, TSP_BAD_INPUT, "%s", tsp_rpc_connection_fatal_error(connection));
  if (result == TSP_READ_END || tsp_descriptor_hung_up(OUTPUT)) return TSP_OK;
  return tsp_fail(err, TSP_IO_ERROR, "cannot send replies to standard output");
}

static bool has_left(void *context) {
  (void)context;
  return tsp_descriptor_hung_up(OUTPUT);
}

static void log_request(void *context, const char *method, uint64_t ns) {
  (void)context;
  tsp_transport_log("stdio", method, ns);
}

static tsp_status serve(tsp_service *service, void *context, tsp_error *err) {
  const tsp_rpc_connection_options *options = context;
  pipe_client client = {.service = service};
  TSP_TRY(tsp_rpc_connection_new(service, options, &client.connection, err));
  uv_thread_t reader;
  int result = uv_thread_create(&reader, pass_requests, &client);
  tsp_status status =
      result == 0 ? send_replies(client.connection, err)
                  : tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(result));
  client.is_done = true;
  tsp_rpc_connection_close(client.connection);
  if (result == 0) uv_thread_join(&reader);
  tsp_rpc_connection_free(client.connection);
  /* The exit status tells of the load, if anyone is left to care. */
  for (bool has_ended = status != TSP_OK; !has_ended && !service->is_stopping && !has_left(NULL);)
    has_ended = tsp_engine_await_ready(service->engine);
  return status;
}

tsp_status tsp_serve_stdio(const tsp_serve_options *options, tsp_error *err) {
  tsp_descriptor_widen_pipe(OUTPUT, PIPE_SIZE);
  tsp_rpc_connection_options connection = {has_left, options->logs_requests ? log_request : NULL,
                                           .survives_bad_order = true, .is_local = true};
  return tsp_transport_run(options, &(tsp_transport){serve, .context = &connection}, err);
}
