/* exchange.c: the routes that the engine answers. The socket's thread sends each reply while the
 * connection's worker makes the next. */
#include "core/base/descriptor.h"
#include "server/http/http.h"

#define PROTOBUF "application/x-protobuf"

enum { CHUNK_SIZE = 256 << 10 }; /* A full batch and its wrapping go as one chunk. */

static bool has_left(void *socket) {
  return tsp_descriptor_input_ended(*(const int *)socket);
}

tsp_status tsp_http_connect(tsp_http_server *server, int *socket, tsp_rpc_connection **out,
                            tsp_error *err) {
  tsp_rpc_connection_options options = {.has_left = has_left, .context = socket};
  return tsp_rpc_connection_new(server->engine, &options, out, err);
}

tsp_status tsp_http_begin_exchange(tsp_http_client *client, Tsp__Pb__Method bare_method,
                                   tsp_error *err) {
  const char *session = tsp_http_header(client, "X-Tracespool-Session");
  if (session && strlen(session) > TSP_SESSION_NAME_LIMIT)
    return tsp_fail(err, TSP_BAD_INPUT, "X-Tracespool-Session is over the limit of %d bytes",
                    TSP_SESSION_NAME_LIMIT);
  if (!client->connection)
    TSP_TRY(tsp_http_connect(client->server, &client->socket, &client->connection, err));
  tsp_rpc_connection_begin_exchange(client->connection, bare_method, session ? session : "");
  return TSP_OK;
}

static ssize_t read_replies(void *context, uint64_t position, char *into, size_t capacity) {
  (void)position;
  tsp_http_client *client = context;
  while (client->unsent.size == 0) {
    tsp_read result = tsp_rpc_connection_read(client->connection, &client->unsent);
    if (result == TSP_READ_BYTES) continue;
    client->must_close = result != TSP_READ_END;
    return result == TSP_READ_DROPPED ? MHD_CONTENT_READER_END_WITH_ERROR
                                      : MHD_CONTENT_READER_END_OF_STREAM;
  }
  size_t size = TSP_MIN(capacity, client->unsent.size);
  memcpy(into, client->unsent.data, size);
  client->unsent = tsp_str_skip(client->unsent, size);
  return (ssize_t)size;
}

/* NULL if the connection has failed. */
static struct MHD_Response *await_only_reply(tsp_rpc_connection *connection) {
  tsp_str reply = TSP_STR("");
  tsp_read result = tsp_rpc_connection_read(connection, &reply);
  struct MHD_Response *response =
      MHD_create_response_from_buffer(reply.size, (void *)reply.data, MHD_RESPMEM_MUST_COPY);
  if (result == TSP_READ_BYTES) result = tsp_rpc_connection_read(connection, &reply);
  if (result == TSP_READ_END) return response;
  MHD_destroy_response(response);
  return NULL;
}

enum MHD_Result tsp_http_end_exchange(tsp_http_client *client, bool is_streamed) {
  tsp_rpc_connection_end(client->connection);
  client->must_close = is_streamed; /* Until it is read to its end, which HEAD never does. */
  return tsp_http_respond(client, MHD_HTTP_OK, PROTOBUF,
                          is_streamed
                              ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_SIZE,
                                                                  read_replies, client, NULL)
                              : await_only_reply(client->connection));
}
