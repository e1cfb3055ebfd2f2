/* connection.h: one client's way into a service: request bytes in, reply bytes out.
 *
 * A connection answers on a worker thread of its own, so a transport only moves bytes.
 *
 *   a stream, such as a pipe    one thread calls write, write, ..., end, while another reads
 *   an exchange, as in HTTP     begin_exchange, write, ..., end, then read up to TSP_READ_END
 *
 * Threads: one writer and one reader. Any thread may cancel or close. */
#pragma once

#include "core/rpc/outbox.h"
#include "core/rpc/service.h"
#include "protos/rpc.pb-c.h"

enum {
  TSP_REQUEST_LIMIT = 64 << 20,
  TSP_STALL_MS = 1000, /* How long a reader may take nothing while others wait for its session. */
};

typedef struct tsp_rpc_connection_options {
  /* Optional. Asked now and then by the worker while a request runs or waits. True stops it. */
  bool (*has_left)(void *context);
  /* Optional. Called by the worker after each request of a stream. */
  void (*on_answered)(void *context, const char *method, uint64_t ns);
  void *context;
  tsp_capture *capture;    /* Optional, and borrowed: what a stream reads at first. */
  bool survives_bad_order; /* A request with the wrong `seq` is refused, but the stream goes on. */
  bool is_local; /* The client could read this machine's files, so its traces may name them. */
} tsp_rpc_connection_options;

typedef struct tsp_rpc_connection tsp_rpc_connection;

tsp_status tsp_rpc_connection_new(tsp_service *service, const tsp_rpc_connection_options *options,
                                  tsp_rpc_connection **out, tsp_error *err);

/* Closes the connection and waits for its worker. Accepts NULL. */
void tsp_rpc_connection_free(tsp_rpc_connection *connection);

/* What is written next waits for tsp_rpc_connection_end(), and runs in the shared session of that
 * name, of at most TSP_SESSION_NAME_LIMIT bytes. It is frames, or if `bare_method` is given, that
 * method's argument alone, and then the results come alone too. The last exchange must have been
 * read to its end. `capture` is optional, and borrowed until this one has. */
void tsp_rpc_connection_begin_exchange(tsp_rpc_connection *connection, Tsp__Pb__Method bare_method,
                                       const char *session_name, tsp_capture *capture);

/* Copies `bytes`. A stream's cancels take effect at once, and then it waits while the worker is far
 * behind. False if no more is taken. */
bool tsp_rpc_connection_write(tsp_rpc_connection *connection, tsp_str bytes);

/* For the writer of a stream: whether what it has written ends inside a frame. */
bool tsp_rpc_connection_awaits_more(const tsp_rpc_connection *connection);

/* The reader gets TSP_READ_END once what has been written is answered. */
void tsp_rpc_connection_end(tsp_rpc_connection *connection);

/* As a cancel with no id among a stream's requests, but it has no reply. */
void tsp_rpc_connection_cancel(tsp_rpc_connection *connection);

/* Gives back the last reply, and waits up to `ms` until a read would not wait. */
bool tsp_rpc_connection_await_reply(tsp_rpc_connection *connection, uint64_t ms);

/* Waits for the next reply, which is borrowed until the next call. */
tsp_read tsp_rpc_connection_read(tsp_rpc_connection *connection, tsp_str *reply);

/* What the client was told, once a read has given TSP_READ_FATAL. */
const char *tsp_rpc_connection_fatal_error(const tsp_rpc_connection *connection);

/* Stops the running query and abandons the replies. */
void tsp_rpc_connection_close(tsp_rpc_connection *connection);
