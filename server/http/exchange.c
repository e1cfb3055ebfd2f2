/* exchange.c: the routes that the engine answers. The socket's thread sends each reply while the
 * connection's worker makes the next. */
#include "core/base/network.h"
#include "server/http/http.h"

#define PROTOBUF "application/x-protobuf"

enum { CHUNK_SIZE = 256 << 10 }; /* A full batch and its wrapping go as one chunk. */

static bool has_left(void *socket) {
  return tsp_socket_input_ended(*(const int *)socket);
}

tsp_status tsp_http_begin_exchange(tsp_http_client *client, Tsp__Pb__Method bare_method,
                                   tsp_error *err) {
  const char *session = tsp_http_header(client, "X-Tracespool-Session");
  if (session && strlen(session) > TSP_SESSION_NAME_LIMIT)
    return tsp_fail(err, TSP_BAD_INPUT, "X-Tracespool-Session is over the limit of %d bytes",
                    TSP_SESSION_NAME_LIMIT);
  tsp_rpc_connection_options options = {.has_left = has_left, .context = &client->socket};
  if (!client->connection)
    TSP_TRY(tsp_rpc_connection_new(client->server->service, &options, &client->connection, err));
  tsp_rpc_connection_begin_exchange(client->connection, bare_method, session ? session : "",
                                    client->request.capture);
  return TSP_OK;
}

/* Gives the encoder the next reply, or the end. False if the replies were abandoned. */
static bool await_reply(tsp_http_client *client) {
  tsp_http_request *request = &client->request;
  client->deadline_ms = 0;
  request->unsent = TSP_STR("");
  tsp_read result = tsp_rpc_connection_read(client->connection, &request->unsent);
  request->is_encoding = true;
  request->has_ended = result != TSP_READ_BYTES;
  request->must_close = result != TSP_READ_END;
  return result != TSP_READ_DROPPED;
}

static ssize_t read_replies(void *context, uint64_t position, char *into, size_t capacity) {
  (void)position;
  tsp_http_client *client = context;
  tsp_http_request *request = &client->request;
  size_t size = 0;
  while (size == 0) {
    if (!request->is_encoding && request->has_ended) return MHD_CONTENT_READER_END_OF_STREAM;
    if (!request->is_encoding && !await_reply(client)) return MHD_CONTENT_READER_END_WITH_ERROR;
    tsp_http_await_client(client);
    size = capacity;
    tsp_encoded encoded =
        tsp_encoder_run(request->encoder, &request->unsent, request->has_ended, into, &size);
    if (encoded == TSP_ENCODING_FAILED) return MHD_CONTENT_READER_END_WITH_ERROR;
    request->is_encoding = encoded == TSP_ENCODED_PART;
  }
  request->sent_bytes += size;
  return (ssize_t)size;
}

static struct MHD_Response *stream_replies(tsp_http_client *client) {
  tsp_http_request *request = &client->request;
  request->must_close = true; /* Until it is read to its end, which HEAD never does. */
  request->encoder = tsp_encoder_new(tsp_http_header(client, "Accept-Encoding"));
  if (!request->encoder) return NULL;
  struct MHD_Response *response =
      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_SIZE, read_replies, client, NULL);
  if (!response) return NULL;
  const char *encoding = tsp_encoder_name(request->encoder);
  if (encoding) MHD_add_response_header(response, "Content-Encoding", encoding);
  MHD_add_response_header(response, "Vary", "Accept-Encoding");
  MHD_add_response_header(response, "X-Accel-Buffering", "no"); /* For nginx. */
  /* Otherwise Chromium reads on into memory while its page has paused. */
  if (tsp_http_header(client, "Origin"))
    MHD_add_response_header(response, "Cache-Control", "no-store");
  return response;
}

/* NULL if the connection has failed. */
static struct MHD_Response *await_only_reply(tsp_http_client *client) {
  tsp_str reply = TSP_STR("");
  tsp_read result = tsp_rpc_connection_read(client->connection, &reply);
  struct MHD_Response *response = tsp_http_response_of(client, reply);
  if (result == TSP_READ_BYTES) result = tsp_rpc_connection_read(client->connection, &reply);
  if (result == TSP_READ_END) return response;
  MHD_destroy_response(response);
  return NULL;
}

enum MHD_Result tsp_http_end_exchange(tsp_http_client *client, bool is_streamed) {
  tsp_rpc_connection_end(client->connection);
  return tsp_http_respond(client, MHD_HTTP_OK, PROTOBUF,
                          is_streamed ? stream_replies(client) : await_only_reply(client));
}
