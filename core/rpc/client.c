#include "core/rpc/client.h"

#include "core/rpc/wire.h"

enum { STREAM_FIELD = 1 };

tsp_engine *tsp_client_engine(const tsp_client *client) {
  return client->capture ? tsp_capture_engine(client->capture) : client->service->engine;
}

static tsp_status check_watch(tsp_client *client, uint64_t now, tsp_error *err) {
  tsp_watch *watch = &client->watch;
  if (tsp_cancels_include(&client->cancels, client->frame_number, watch->id) ||
      (client->seat &&
       tsp_cancels_include(tsp_seat_cancels(client->seat), watch->seat_number, watch->id))) {
    watch->reason = TSP__PB__QUERY_RESULT__STOP_REASON__CANCELLED;
    return tsp_fail(err, TSP_CANCELLED, "the request was cancelled");
  }
  if (watch->deadline_ms && now >= watch->deadline_ms) {
    watch->reason = TSP__PB__QUERY_RESULT__STOP_REASON__TIMED_OUT;
    return tsp_fail(err, TSP_CANCELLED, "the query timed out: the limit is %g s (--query-timeout)",
                    (double)client->service->limits.query_ms / 1000);
  }
  if (!client->service->is_stopping) return TSP_OK;
  watch->reason = TSP__PB__QUERY_RESULT__STOP_REASON__DAEMON_STOPPING;
  return tsp_fail(err, TSP_CANCELLED, "the daemon is stopping");
}

tsp_status tsp_client_check(tsp_client *client, tsp_error *err) {
  uint64_t now = tsp_now_ms();
  if (client->options.has_left && now - client->checked_ms >= TSP_CHECK_MS) {
    client->checked_ms = now;
    if (client->options.has_left(client->options.context)) tsp_outbox_close(&client->outbox);
  }
  if (client->outbox.closed) return tsp_fail(err, TSP_CANCELLED, "the client has gone");
  return client->watch.is_on ? check_watch(client, now, err) : TSP_OK;
}

tsp_status tsp_client_use_capture(tsp_client *client, bool wants_newest, tsp_error *err) {
  if (!client->capture) return TSP_OK;
  TSP_TRY(tsp_capture_begin_use(client->capture, wants_newest, err));
  client->uses_capture = true;
  return TSP_OK;
}

tsp_status tsp_client_await_trace(tsp_client *client, tsp_error *err) {
  tsr_begin(tsp_client_recorder(client), "wait for trace");
  tsp_status status = tsp_client_use_capture(client, false, err);
  while (status == TSP_OK && !tsp_engine_await_ready(tsp_client_engine(client)))
    status = tsp_client_check(client, err);
  tsr_end(tsp_client_recorder(client));
  return status;
}

tsp_status tsp_client_join_seat(tsp_client *client, tsp_error *err) {
  if (client->seat) return TSP_OK;
  tsp_seat *seat = client->session_name ? NULL : client->own_seat;
  if (!seat)
    TSP_TRY(tsp_sessions_join(tsp_engine_sessions(tsp_client_engine(client)), client->session_name,
                              &seat, err));
  if (!client->session_name) client->own_seat = seat;
  client->seat = seat;
  client->watch.seat_number = tsp_seat_number_query(seat);
  return TSP_OK;
}

tsp_status tsp_client_take_seat(tsp_client *client, tsp_error *err) {
  tsr_begin(tsp_client_recorder(client), "wait for session");
  tsp_status status = tsp_client_join_seat(client, err);
  while (status == TSP_OK && !(client->has_turn = tsp_seat_try_take(client->seat)))
    status = tsp_client_check(client, err);
  tsr_end(tsp_client_recorder(client));
  return status;
}

void tsp_client_let_go(tsp_client *client) {
  if (client->has_turn) tsp_seat_give_back(client->seat);
  if (client->seat != client->own_seat) tsp_seat_leave(client->seat);
  if (client->uses_capture) tsp_capture_end_use(client->capture);
  client->seat = NULL;
  client->has_turn = client->uses_capture = false;
  client->watch = (tsp_watch){0};
}

void tsp_client_move_to(tsp_client *client, tsp_capture *capture) {
  tsp_seat_leave(client->own_seat);
  client->own_seat = NULL;
  tsp_capture_release(client->opened);
  client->capture = client->opened = capture;
}

/* Waits for room in the outbox. A reader that stalls may wait for ever, but not make others. */
static tsp_status claim_reply(tsp_client *client, size_t size, uint8_t **at, tsp_error *err) {
  uint64_t start = tsp_now_ms();
  do {
    client->reply = tsp_outbox_claim(&client->outbox);
    if (!client->reply && client->has_turn && tsp_now_ms() - start >= TSP_STALL_MS &&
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
