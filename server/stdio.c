/* stdio.c: serves one client over standard input and output. Its requests wait in the pipe while
 * the trace loads. Then one thread passes them to the connection, and the caller's sends the
 * replies. */
#include "core/base/descriptor.h"
#include "server/transport.h"

enum {
  INPUT = 0,
  OUTPUT = 1,
  READ_SIZE = 64 << 10,
  PIPE_SIZE = 1 << 20, /* Several batches, so that neither end waits for the other's turn. */
};

typedef struct pipe_client {
  tsp_rpc_connection *connection;
  atomic_bool is_done;
} pipe_client;

static void pass_requests(void *context) {
  pipe_client *client = context;
  char bytes[READ_SIZE];
  while (!client->is_done) {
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

static tsp_status serve(tsp_engine *engine, tsp_error *err) {
  tsp_rpc_connection_options options = {has_left, .survives_bad_order = true, .is_local = true};
  pipe_client client = {0};
  TSP_TRY(tsp_rpc_connection_new(engine, &options, &client.connection, err));
  uv_thread_t reader;
  int result = uv_thread_create(&reader, pass_requests, &client);
  tsp_status status =
      result == 0 ? send_replies(client.connection, err)
                  : tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(result));
  client.is_done = true;
  tsp_rpc_connection_close(client.connection);
  if (result == 0) uv_thread_join(&reader);
  tsp_rpc_connection_free(client.connection);
  return status;
}

tsp_status tsp_serve_stdio(const tsp_serve_options *options, tsp_error *err) {
  tsp_descriptor_widen_pipe(OUTPUT, PIPE_SIZE);
  tsp_engine *engine = NULL;
  TSP_TRY(tsp_transport_new_engine(options, &engine, err));
  tsp_status status = tsp_engine_load(engine, err);
  if (status == TSP_OK) status = serve(engine, err);
  tsp_engine_free(engine);
  return status;
}
