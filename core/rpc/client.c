#include "core/rpc/client.h"

#include "core/rpc/wire.h"

enum { STREAM_FIELD = 1 };

tsp_status tsp_client_check(tsp_client *client, tsp_error *err) {
  uint64_t now = tsp_now_ms();
  if (client->options.has_left && now - client->checked_ms >= TSP_CHECK_MS) {
    client->checked_ms = now;
    if (client->options.has_left(client->options.context)) tsp_outbox_close(&client->outbox);
  }
  return client->outbox.closed ? tsp_fail(err, TSP_CANCELLED, "the client has gone") : TSP_OK;
}

tsp_status tsp_client_take_seat(tsp_client *client, tsp_error *err) {
  tsp_seat *seat = client->session_name ? NULL : client->own_seat;
  if (!seat)
    TSP_TRY(
        tsp_sessions_join(tsp_engine_sessions(client->engine), client->session_name, &seat, err));
  if (!client->session_name) client->own_seat = seat;
  while (!tsp_seat_try_take(seat)) {
    if (tsp_client_check(client, err) == TSP_OK) continue;
    tsp_seat_leave(seat); /* Only a shared seat is ever waited for. */
    return TSP_CANCELLED;
  }
  client->seat = seat;
  return TSP_OK;
}

void tsp_client_give_seat_back(tsp_client *client) {
  if (!client->seat) return;
  tsp_seat_give_back(client->seat);
  if (client->seat != client->own_seat) tsp_seat_leave(client->seat);
  client->seat = NULL;
}

/* Waits for room in the outbox. A reader that stalls may wait for ever, but not make others. */
static tsp_status claim_reply(tsp_client *client, size_t size, uint8_t **at, tsp_error *err) {
  uint64_t start = tsp_now_ms();
  do {
    client->reply = tsp_outbox_claim(&client->outbox);
    if (!client->reply && client->seat && tsp_now_ms() - start >= TSP_STALL_MS &&
        tsp_seat_is_wanted(client->seat))
      tsp_outbox_close(&client->outbox);
    TSP_TRY(tsp_client_check(client, err));
  } while (!client->reply);
  TSP_TRY(tsp_wire_reserve(client->reply, size, err));
  client->reply->size = size;
  *at = client->reply->data;
  return TSP_OK;
}

/* Starts a frame with `envelope`, and leaves `*at` where `extra` more bytes of it go. */
static tsp_status open_frame(tsp_client *client, Tsp__Pb__Rpc *envelope, size_t extra, uint8_t **at,
                             tsp_error *err) {
  envelope->has_seq = true;
  envelope->seq = client->reply_seq;
  size_t size = tsp__pb__rpc__get_packed_size(envelope) + extra;
  TSP_TRY(claim_reply(client, tsp_field_size(STREAM_FIELD, size), at, err));
  client->reply_seq++;
  *at = tsp_field_open(*at, STREAM_FIELD, size);
  *at += tsp__pb__rpc__pack(envelope, *at);
  return TSP_OK;
}

static Tsp__Pb__Rpc response_envelope(const tsp_client *client) {
  Tsp__Pb__Rpc envelope = TSP__PB__RPC__INIT;
  envelope.has_response = true;
  envelope.response = client->method;
  return envelope;
}

/* Each type of result has one field in the envelope. */
static uint32_t result_field(const ProtobufCMessageDescriptor *type) {
  const ProtobufCFieldDescriptor *field = tsp__pb__rpc__descriptor.fields;
  while (field->descriptor != type) field++;
  return field->id;
}

tsp_status tsp_client_open_reply(tsp_client *client, const ProtobufCMessageDescriptor *type,
                                 size_t size, uint8_t **at, tsp_error *err) {
  if (client->bare) return claim_reply(client, size, at, err);
  Tsp__Pb__Rpc envelope = response_envelope(client);
  uint32_t field = result_field(type);
  TSP_TRY(open_frame(client, &envelope, tsp_field_size(field, size), at, err));
  *at = tsp_field_open(*at, field, size);
  return TSP_OK;
}

void tsp_client_post_reply(tsp_client *client) {
  client->reply = NULL;
  tsp_outbox_post(&client->outbox);
}

tsp_status tsp_client_send(tsp_client *client, Tsp__Pb__Rpc *envelope, tsp_error *err) {
  if (client->bare) return TSP_OK;
  uint8_t *at = NULL;
  TSP_TRY(open_frame(client, envelope, 0, &at, err));
  tsp_client_post_reply(client);
  return TSP_OK;
}

tsp_status tsp_client_reply(tsp_client *client, const ProtobufCMessage *result, tsp_error *err) {
  if (!result) {
    Tsp__Pb__Rpc envelope = response_envelope(client);
    return tsp_client_send(client, &envelope, err);
  }
  uint8_t *at = NULL;
  TSP_TRY(tsp_client_open_reply(client, result->descriptor,
                                protobuf_c_message_get_packed_size(result), &at, err));
  protobuf_c_message_pack(result, at);
  tsp_client_post_reply(client);
  return TSP_OK;
}
