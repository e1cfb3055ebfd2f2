/* client.h: one client as the methods see it: where its replies go, which session it uses, and
 * whether it is still there. A call fails with TSP_CANCELLED once it has gone or been dropped.
 *
 * Threads: the worker of the client's connection. */
#pragma once

#include "core/rpc/batch.h"
#include "core/rpc/connection.h"
#include "protos/rpc.pb-c.h"

/* What may stop the request in hand. */
typedef struct tsp_watch {
  bool is_on;
  uint64_t id;          /* The client's name for it, or 0. */
  uint64_t seat_number; /* Among the queries of its session. */
  uint64_t deadline_ms; /* 0 until it has its turn. */
  Tsp__Pb__QueryResult__StopReason reason;
} tsp_watch;

typedef struct tsp_client {
  tsp_service *service;
  tsp_rpc_connection_options options;
  uint64_t id;
  tsp_outbox outbox;
  tsp_batch *batch;
  tsp_seat *own_seat; /* Joined on first use. */
  int64_t reply_seq;
  uint64_t checked_ms; /* When the connection was last looked at. */
  tsp_cancels cancels; /* Of its frames. The connection's writer adds them. */
  uint64_t frame_number;
  bool has_appended;
  tsp_capture *capture; /* What it reads. NULL for the daemon's own trace. */
  tsp_capture *opened;  /* The one that it holds itself, if it has opened one. */

  /* Of the request in hand. */
  Tsp__Pb__Method method;
  bool bare;                /* Results are sent alone, with no frame or envelope. */
  const char *session_name; /* NULL for the client's own session. */
  bool uses_capture;
  tsp_seat *seat; /* Once it has been joined. */
  bool has_turn;
  tsp_watch watch;
  tsp_metatrace *metatrace; /* If its session is recording one. */
  tsp_buffer *reply;        /* While one is open. */
} tsp_client;

tsp_engine *tsp_client_engine(const tsp_client *client);

/* NULL, which the recorder accepts, unless the request in hand is part of a metatrace. */
static inline tsr_recorder *tsp_client_recorder(const tsp_client *client) {
  return tsp_metatrace_recorder(client->metatrace);
}

/* Fails if the client has gone, or if a request that is watched is to stop. */
tsp_status tsp_client_check(tsp_client *client, tsp_error *err);

/* Has the client's capture, if it reads one, loaded and kept until tsp_client_let_go(). */
tsp_status tsp_client_use_capture(tsp_client *client, bool wants_newest, tsp_error *err);

/* The same, and waits until the load has ended, well or badly. */
tsp_status tsp_client_await_trace(tsp_client *client, tsp_error *err);

/* Joins the client's session, which `client->seat` then is. */
tsp_status tsp_client_join_seat(tsp_client *client, tsp_error *err);

/* The same, and waits for the client's turn in it. */
tsp_status tsp_client_take_seat(tsp_client *client, tsp_error *err);

/* Gives back the seat and the capture, as far as it has them, and ends the watch. */
void tsp_client_let_go(tsp_client *client);

/* Makes a stream read `capture`, in a new session. Takes over the caller's hold. With NULL, it
 * releases all that the client has. */
void tsp_client_move_to(tsp_client *client, tsp_capture *capture);

/* Starts a reply whose result is a `type` of `size` bytes, to be written at `*at`. Waits while the
 * outbox is full. */
tsp_status tsp_client_open_reply(tsp_client *client, const ProtobufCMessageDescriptor *type,
                                 size_t size, uint8_t **at, tsp_error *err);
void tsp_client_post_reply(tsp_client *client);

/* Sends a whole reply. `result` is NULL for a method that has none. */
tsp_status tsp_client_reply(tsp_client *client, const ProtobufCMessage *result, tsp_error *err);

/* Sends an envelope that has no result, numbering it. */
tsp_status tsp_client_send(tsp_client *client, Tsp__Pb__Rpc *envelope, tsp_error *err);
