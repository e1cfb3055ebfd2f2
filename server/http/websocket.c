/* websocket.c: the framed stream over a WebSocket, with a session of its own.
 *
 * One thread receives, so that a ping or a close is seen while a query runs. Another sends each
 * reply as one binary frame, through wslay's frame layer, which does not copy it. */
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <wslay/wslay.h>

#include "core/base/network.h"
#include "server/http/http.h"

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" /* RFC 6455, section 1.3. */
enum { KEY_SIZE = 24, PIECE_SIZE = 256 << 10 };

struct tsp_websocket {
  tsp_http_server *server;
  tsp_http_client *client; /* It outlives both threads. */
  tsp_capture *capture;    /* Held. NULL outside /t/NAME/. */
  struct MHD_UpgradeResponseHandle *handle;
  int socket;
  tsp_rpc_connection *connection;
  uv_thread_t receiver;

  /* The receiver's. */
  wslay_event_context_ptr events;
  tsp_str unread; /* Of what came with the handshake, which is kept after this struct. */
  bool in_data_frame;

  uv_mutex_t send_lock; /* Keeps frames whole, and guards the rest. */
  wslay_frame_context_ptr frames;
  bool close_sent;
};

/* Each piece has a deadline of its own, so that a large row can cross a slow link. */
static ssize_t send_bytes(const uint8_t *bytes, size_t size, int flags, void *context) {
  (void)flags;
  const tsp_websocket *websocket = context;
  bool sent = true;
  for (size_t at = 0; sent && at < size; at += PIECE_SIZE) {
    tsp_http_await_client(websocket->client);
    sent = tsp_socket_write(websocket->socket,
                            (tsp_str){(const char *)bytes + at, TSP_MIN(size - at, PIECE_SIZE)});
  }
  websocket->client->deadline_ms = 0;
  websocket->server->sent_bytes += size;
  return sent ? (ssize_t)size : -1;
}

static bool send_frame(tsp_websocket *websocket, uint8_t opcode, tsp_str payload) {
  struct wslay_frame_iocb frame = {.fin = 1,
                                   .opcode = opcode,
                                   .payload_length = payload.size,
                                   .data = (const uint8_t *)payload.data,
                                   .data_length = payload.size};
  uv_mutex_lock(&websocket->send_lock);
  bool sent = !websocket->close_sent && wslay_frame_send(websocket->frames, &frame) >= 0;
  websocket->close_sent |= opcode == WSLAY_CONNECTION_CLOSE;
  uv_mutex_unlock(&websocket->send_lock);
  return sent;
}

static void send_replies(void *context) {
  tsp_websocket *websocket = context;
  tsp_str reply;
  tsp_read result = TSP_READ_BYTES;
  while ((result = tsp_rpc_connection_read(websocket->connection, &reply)) == TSP_READ_BYTES)
    if (!send_frame(websocket, WSLAY_BINARY_FRAME, reply)) break;
  if (result == TSP_READ_FATAL || result == TSP_READ_END) {
    unsigned why = result == TSP_READ_END ? WSLAY_CODE_GOING_AWAY : WSLAY_CODE_PROTOCOL_ERROR;
    const uint8_t code[] = {(uint8_t)(why >> 8), (uint8_t)why};
    send_frame(websocket, WSLAY_CONNECTION_CLOSE, (tsp_str){(const char *)code, sizeof code});
  }
  tsp_rpc_connection_close(websocket->connection);
  tsp_socket_shut_down(websocket->socket);
}

static ssize_t on_send(wslay_event_context_ptr events, const uint8_t *bytes, size_t size, int flags,
                       void *context) {
  ssize_t sent = send_bytes(bytes, size, flags, context);
  if (sent < 0) wslay_event_set_error(events, WSLAY_ERR_CALLBACK_FAILURE);
  return sent;
}

static ssize_t on_receive(wslay_event_context_ptr events, uint8_t *into, size_t capacity, int flags,
                          void *context) {
  (void)flags;
  tsp_websocket *websocket = context;
  size_t size = TSP_MIN(capacity, websocket->unread.size);
  if (size) {
    memcpy(into, websocket->unread.data, size);
    websocket->unread = tsp_str_skip(websocket->unread, size);
    return (ssize_t)size;
  }
  /* Pongs go out before any more is read, so that they cannot pile up. */
  bool is_ready =
      !wslay_event_want_write(events) && tsp_socket_wait(websocket->socket, TSP_IDLE_CHECK_MS);
  if (is_ready) size = tsp_socket_read(websocket->socket, into, capacity);
  if (size) return (ssize_t)size;
  wslay_event_set_error(events, is_ready ? WSLAY_ERR_CALLBACK_FAILURE : WSLAY_ERR_WOULDBLOCK);
  return -1;
}

static void on_frame_start(wslay_event_context_ptr events,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *context) {
  (void)events;
  tsp_websocket *websocket = context;
  websocket->in_data_frame = !wslay_is_ctrl_frame(frame->opcode);
}

/* A write fails only once the connection has ended, which the sender then hears of. The time that
 * it waits for the worker is not held against the client. */
static void on_frame_bytes(wslay_event_context_ptr events,
                           const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context) {
  (void)events;
  tsp_websocket *websocket = context;
  if (!websocket->in_data_frame || !chunk->data_length) return;
  uint64_t deadline = atomic_exchange(&websocket->client->frame_deadline_ms, 0);
  uint64_t start = tsp_now_ms();
  tsp_rpc_connection_write(websocket->connection,
                           (tsp_str){(const char *)chunk->data, chunk->data_length});
  if (!tsp_rpc_connection_awaits_more(websocket->connection)) return;
  if (!deadline) deadline = start + websocket->server->client_timeout_ms;
  deadline += tsp_now_ms() - start;
  websocket->client->frame_deadline_ms =
      tsp_http_extend(websocket->server, deadline, chunk->data_length);
}

/* The pongs and the close that wslay has queued. */
static bool send_control_frames(tsp_websocket *websocket) {
  if (!wslay_event_want_write(websocket->events)) return true;
  uv_mutex_lock(&websocket->send_lock);
  bool sent = !websocket->close_sent && wslay_event_send(websocket->events) == 0;
  websocket->close_sent |= wslay_event_get_close_sent(websocket->events) != 0;
  uv_mutex_unlock(&websocket->send_lock);
  return sent;
}

/* True if it is the daemon that stops, and the client is still there to be told. */
static bool receive_requests(tsp_websocket *websocket) {
  while (wslay_event_want_read(websocket->events)) {
    if (websocket->server->service->is_stopping) return true;
    if (wslay_event_recv(websocket->events) != 0 || !send_control_frames(websocket)) break;
  }
  return false;
}

static bool has_left(void *websocket) {
  return tsp_socket_input_ended(((const tsp_websocket *)websocket)->socket);
}

static void log_request(void *websocket, const char *method, uint64_t ns) {
  tsp_transport_log(((const tsp_websocket *)websocket)->client->peer, method, ns);
}

static bool open_stream(tsp_websocket *websocket) {
  static const struct wslay_frame_callbacks frame_callbacks = {.send_callback = send_bytes};
  static const struct wslay_event_callbacks event_callbacks = {
      .recv_callback = on_receive,
      .send_callback = on_send,
      .on_frame_recv_start_callback = on_frame_start,
      .on_frame_recv_chunk_callback = on_frame_bytes,
  };
  tsp_error err;
  if (wslay_frame_context_init(&websocket->frames, &frame_callbacks, websocket) != 0 ||
      wslay_event_context_server_init(&websocket->events, &event_callbacks, websocket) != 0)
    return false;
  wslay_event_config_set_no_buffering(websocket->events, 1);
  /* Only the frames of the RPC stream have a limit, since a message is never held whole. */
  wslay_event_config_set_max_recv_msg_length(websocket->events, UINT64_MAX);
  tsp_http_server *server = websocket->server;
  tsp_rpc_connection_options options = {has_left,
                                        server->options->logs_requests ? log_request : NULL,
                                        websocket, .capture = websocket->capture};
  return tsp_rpc_connection_new(server->service, &options, &websocket->connection, &err) == TSP_OK;
}

static void serve(void *context) {
  tsp_websocket *websocket = context;
  tsp_socket_send_promptly(websocket->socket);
  uv_thread_t sender;
  if (open_stream(websocket) && uv_thread_create(&sender, send_replies, websocket) == 0) {
    if (receive_requests(websocket)) {
      tsp_rpc_connection_end(websocket->connection);
    } else {
      tsp_rpc_connection_close(websocket->connection);
      tsp_socket_shut_down(websocket->socket);
    }
    uv_thread_join(&sender);
  }
  tsp_rpc_connection_free(websocket->connection);
  wslay_event_context_free(websocket->events);
  wslay_frame_context_free(websocket->frames);
  MHD_upgrade_action(websocket->handle, MHD_UPGRADE_ACTION_CLOSE);
  websocket->server->websocket_count--;
}

static tsp_websocket *new_websocket(tsp_str early) {
  tsp_websocket *websocket = calloc(1, sizeof *websocket + early.size);
  if (!websocket || uv_mutex_init(&websocket->send_lock) != 0) {
    free(websocket);
    return NULL;
  }
  if (early.size)
    websocket->unread = (tsp_str){memcpy(websocket + 1, early.data, early.size), early.size};
  return websocket;
}

static void dispose(tsp_websocket *websocket) {
  tsp_capture_release(websocket->capture);
  uv_mutex_destroy(&websocket->send_lock);
  free(websocket);
}

void tsp_websocket_free(tsp_websocket *websocket) {
  if (!websocket) return;
  uv_thread_join(&websocket->receiver);
  dispose(websocket);
}

static void on_upgraded(void *context, struct MHD_Connection *http, void *request,
                        const char *early_bytes, size_t early_size, MHD_socket socket,
                        struct MHD_UpgradeResponseHandle *handle) {
  (void)http;
  (void)request;
  tsp_http_client *client = context;
  tsp_http_server *server = client->server;
  server->websocket_count++;
  tsp_websocket *websocket =
      server->service->is_stopping ? NULL : new_websocket((tsp_str){early_bytes, early_size});
  if (websocket) {
    websocket->server = server;
    websocket->client = client;
    websocket->capture = client->request.capture;
    client->request.capture = NULL;
    client->deadline_ms = 0;
    websocket->handle = handle;
    websocket->socket = socket;
    client->websocket = websocket;
    if (uv_thread_create(&websocket->receiver, serve, websocket) == 0) return;
    client->websocket = NULL;
    dispose(websocket);
  }
  MHD_upgrade_action(handle, MHD_UPGRADE_ACTION_CLOSE);
  server->websocket_count--;
}

static bool add_accept_header(struct MHD_Response *response, const char *key) {
  char proof[KEY_SIZE + sizeof HANDSHAKE_GUID];
  (void)snprintf(proof, sizeof proof, "%s" HANDSHAKE_GUID, key);
  struct sha1_ctx hash;
  uint8_t digest[SHA1_DIGEST_SIZE];
  sha1_init(&hash);
  sha1_update(&hash, strlen(proof), (const uint8_t *)proof);
  sha1_digest(&hash, sizeof digest, digest);
  char text[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "";
  base64_encode_raw(text, sizeof digest, digest);
  return MHD_add_response_header(response, "Sec-WebSocket-Accept", text);
}

static bool header_is(const tsp_http_client *client, const char *name, const char *wanted) {
  const char *value = tsp_http_header(client, name);
  return value && strcasecmp(value, wanted) == 0;
}

enum MHD_Result tsp_websocket_upgrade(tsp_http_client *client) {
  const char *key = tsp_http_header(client, "Sec-WebSocket-Key");
  if (!key || strlen(key) != KEY_SIZE || !header_is(client, "Upgrade", "websocket") ||
      !header_is(client, "Sec-WebSocket-Version", "13"))
    return tsp_http_respond_text(client, MHD_HTTP_BAD_REQUEST,
                                 "this route needs a WebSocket handshake of version 13\n");
  if (!tsp_http_header(client, "Origin"))
    return tsp_http_respond_text(
        client, MHD_HTTP_FORBIDDEN,
        "a WebSocket needs an allowed Origin, such as http://localhost:%u\n",
        client->server->listeners.port);
  struct MHD_Response *response = MHD_create_response_for_upgrade(on_upgraded, client);
  if (!response) return MHD_NO;
  if (MHD_add_response_header(response, "Upgrade", "websocket") && add_accept_header(response, key))
    return tsp_http_respond(client, MHD_HTTP_SWITCHING_PROTOCOLS, NULL, response);
  MHD_destroy_response(response);
  return MHD_NO;
}
