/* client.h: one client as the methods see it: where its replies go, which session it uses, and
 * whether it is still there. A call fails with TSP_CANCELLED once it has gone or been dropped.
 *
 * Threads: the worker of the client's connection. */
#pragma once

#include "core/rpc/batch.h"
#include "core/rpc/connection.h"
#include "protos/rpc.pb-c.h"

typedef struct tsp_client {
  tsp_engine *engine;
  tsp_rpc_connection_options options;
  uint64_t id;
  tsp_outbox outbox;
  tsp_batch *batch;
  tsp_seat *own_seat; /* Joined on first use. */
  int64_t reply_seq;
  uint64_t checked_ms; /* When the connection was last looked at. */

  /* Of the request in hand. */
  Tsp__Pb__Method method;
  bool bare;                /* Results are sent alone, with no frame or envelope. */
  const char *session_name; /* NULL for the client's own session. */
  tsp_seat *seat;           /* While it is this client's turn. */
  tsp_buffer *reply;        /* While one is open. */
} tsp_client;

tsp_status tsp_client_check(tsp_client *client, tsp_error *err);

/* Waits for the client's turn in its session, which `client->seat` then is. */
tsp_status tsp_client_take_seat(tsp_client *client, tsp_error *err);
void tsp_client_give_seat_back(tsp_client *client); /* If it has one. */

/* Starts a reply whose result is a `type` of `size` bytes, to be written at `*at`. Waits while the
 * outbox is full. */
tsp_status tsp_client_open_reply(tsp_client *client, const ProtobufCMessageDescriptor *type,
                                 size_t size, uint8_t **at, tsp_error *err);
void tsp_client_post_reply(tsp_client *client);

/* Sends a whole reply. `result` is NULL for a method that has none. */
tsp_status tsp_client_reply(tsp_client *client, const ProtobufCMessage *result, tsp_error *err);

/* Sends an envelope that has no result, numbering it. */
tsp_status tsp_client_send(tsp_client *client, Tsp__Pb__Rpc *envelope, tsp_error *err);
