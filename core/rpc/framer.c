#include "core/rpc/framer.h"

#include <inttypes.h>

#include "core/rpc/methods.h"
#include "core/rpc/wire.h"

enum { FRAME_TAG = 1 << 3 | TSP_WIRE_DELIMITED };

#define FRAMING_ERROR "RPC framing error: "

/* Finds the message of the frame that starts `bytes`. Its data stays NULL if the frame is cut. */
static tsp_status find_message(tsp_str bytes, tsp_str *message, tsp_error *err) {
  const uint8_t *start = (const uint8_t *)bytes.data;
  const uint8_t *end = start + bytes.size;
  if (*start != FRAME_TAG)
    return tsp_fail(err, TSP_BAD_INPUT, FRAMING_ERROR "a frame starts with 0x0A, not 0x%02X",
                    *start);
  uint64_t size = 0;
  const uint8_t *body = tsp_varint_read(start + 1, end, &size);
  if (!body && bytes.size > TSP_VARINT_MAX)
    return tsp_fail(err, TSP_BAD_INPUT, FRAMING_ERROR "a frame's length is not a varint");
  if (size > TSP_REQUEST_LIMIT)
    return tsp_fail(err, TSP_BAD_INPUT,
                    FRAMING_ERROR "a frame of %" PRIu64 " bytes is over the limit of %d MiB", size,
                    TSP_REQUEST_LIMIT >> 20);
  if (body && size <= (size_t)(end - body)) *message = (tsp_str){(const char *)body, size};
  return TSP_OK;
}

/* Tells the client what `err` says, and fails. */
static tsp_status send_fatal_error(tsp_client *client, tsp_error *err) {
  Tsp__Pb__Rpc envelope = TSP__PB__RPC__INIT;
  envelope.fatal_error = err->message;
  TSP_TRY(tsp_client_send(client, &envelope, err));
  return TSP_BAD_INPUT;
}

static tsp_status answer_in_order(tsp_framer *framer, tsp_client *client,
                                  const Tsp__Pb__Rpc *request, tsp_error *err) {
  int64_t expected = (int64_t)((uint64_t)framer->last_seq + 1);
  if (request->seq == 0 || framer->last_seq == 0 || request->seq == expected) {
    framer->last_seq = request->seq;
    return tsp_answer(client, request, err);
  }
  tsp_error_set(err,
                "RPC request out of order. Expected %" PRId64 ", got %" PRId64 " (ERR:rpc_seq)",
                expected, request->seq);
  tsp_status status = send_fatal_error(client, err);
  return status == TSP_BAD_INPUT && client->options.survives_bad_order ? TSP_OK : status;
}

static tsp_status answer_message(tsp_framer *framer, tsp_client *client, tsp_str message,
                                 tsp_error *err) {
  Tsp__Pb__Rpc *request = tsp__pb__rpc__unpack(NULL, message.size, (const uint8_t *)message.data);
  if (!request) {
    tsp_error_set(err, FRAMING_ERROR "a frame's message is not valid protobuf");
    return send_fatal_error(client, err);
  }
  tsp_status status = answer_in_order(framer, client, request, err);
  tsp__pb__rpc__free_unpacked(request, NULL);
  return status;
}

/* Answers the whole frames that start `*bytes`, and moves it past them. */
static tsp_status answer_frames(tsp_framer *framer, tsp_client *client, tsp_str *bytes,
                                tsp_error *err) {
  while (bytes->size) {
    tsp_str message = {0};
    if (find_message(*bytes, &message, err) != TSP_OK) return send_fatal_error(client, err);
    if (!message.data) break;
    client->frame_number++;
    TSP_TRY(answer_message(framer, client, message, err));
    *bytes = tsp_str_skip(*bytes, (size_t)(message.data - bytes->data) + message.size);
  }
  return TSP_OK;
}

static tsp_status keep(tsp_framer *framer, tsp_str bytes, tsp_error *err) {
  TSP_TRY(tsp_wire_reserve(&framer->partial, bytes.size, err));
  tsp_buffer_append(&framer->partial, bytes);
  return TSP_OK;
}

tsp_status tsp_framer_feed(tsp_framer *framer, tsp_client *client, tsp_str bytes, tsp_error *err) {
  tsp_buffer *partial = &framer->partial;
  if (partial->size == 0) {
    TSP_TRY(answer_frames(framer, client, &bytes, err));
    return keep(framer, bytes, err);
  }
  TSP_TRY(keep(framer, bytes, err));
  tsp_str rest = tsp_buffer_str(partial);
  TSP_TRY(answer_frames(framer, client, &rest, err));
  tsp_buffer_consume(partial, partial->size - rest.size);
  if (partial->size == 0) tsp_wire_clear(partial);
  return TSP_OK;
}
