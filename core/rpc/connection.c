#include "core/rpc/connection.h"

#include <stdio.h>

#include "core/rpc/framer.h"
#include "core/rpc/lookout.h"
#include "core/rpc/methods.h"
#include "core/rpc/wire.h"

enum {
  INBOX_LIMIT = 1 << 20,
  WORKER_STACK_SIZE = 8 << 20, /* SQLite's limits on depth assume the stack of a main thread. */
};

struct tsp_rpc_connection {
  tsp_memory *memory;
  uv_thread_t worker;

  /* The worker's. */
  tsp_client client;
  tsp_framer framer;
  tsp_buffer in_hand;
  tsp_error failure;

  tsp_lookout lookout; /* The writer's. */

  tsp_monitor monitor; /* Guards the rest. */
  tsp_buffer inbox;
  bool is_exchange, is_ending, has_stopped;
  Tsp__Pb__Method bare_method;
  tsp_capture *capture;
  char session_name[TSP_SESSION_NAME_LIMIT + 1];
};

static bool has_work(const tsp_rpc_connection *connection) {
  return connection->is_ending || (connection->inbox.size && !connection->is_exchange);
}

/* Waits for input and moves it to `in_hand`. False when the connection has been closed. */
static bool take_input(tsp_rpc_connection *connection, bool *is_last) {
  tsp_monitor_enter(&connection->monitor);
  while (!connection->has_stopped && !has_work(connection)) tsp_monitor_wait(&connection->monitor);
  bool goes_on = !connection->has_stopped;
  tsp_buffer spare = connection->in_hand;
  connection->in_hand = connection->inbox;
  connection->inbox = spare;
  *is_last = connection->is_ending;
  connection->is_ending = false;
  connection->client.bare = connection->bare_method != TSP__PB__METHOD__UNSPECIFIED;
  connection->client.method = connection->bare_method;
  connection->client.session_name = connection->is_exchange ? connection->session_name : NULL;
  if (connection->is_exchange) connection->client.capture = connection->capture;
  tsp_monitor_leave_changed(&connection->monitor);
  return goes_on;
}

static tsp_status answer_input(tsp_rpc_connection *connection, tsp_error *err) {
  tsp_client *client = &connection->client;
  tsp_str bytes = tsp_buffer_str(&connection->in_hand);
  client->checked_ms = tsp_now_ms(); /* The client has just been heard from. */
  tsp_status status = client->bare ? tsp_answer_bare(client, client->method, bytes, err)
                                   : tsp_framer_feed(&connection->framer, client, bytes, err);
  tsp_wire_clear(&connection->in_hand);
  return status;
}

static void stop_input(tsp_rpc_connection *connection) {
  tsp_monitor_enter(&connection->monitor);
  connection->has_stopped = true;
  tsp_monitor_leave_changed(&connection->monitor);
}

static void work(void *context) {
  tsp_rpc_connection *connection = context;
  tsp_outbox *outbox = &connection->client.outbox;
  tsp_status status = TSP_OK;
  for (bool is_last = false; status == TSP_OK && take_input(connection, &is_last);) {
    status = answer_input(connection, &connection->failure);
    if (status == TSP_OK && is_last) tsp_outbox_end(outbox, TSP_READ_END);
  }
  stop_input(connection);
  tsp_outbox_end(outbox, status == TSP_BAD_INPUT ? TSP_READ_FATAL : TSP_READ_DROPPED);
  tsp_client *client = &connection->client;
  /* Over HTTP, the rest of an upload may come on another connection. */
  if (client->has_appended && !client->session_name)
    tsp_engine_abandon_upload(client->service->engine, client->id);
  tsp_client_move_to(client, NULL);
  tsp_metatrace_release(
      tsp_metatraces_take(client->service->metatraces, (tsp_metatrace_owner){NULL, client->id}));
}

static void destroy_monitor(void *monitor) {
  tsp_monitor_destroy(monitor);
}

static void destroy_outbox(void *outbox) {
  tsp_outbox_destroy(outbox);
}

static void free_batch(void *batch) {
  tsp_batch_free(batch);
}

static tsp_status start(void *context, tsp_error *err) {
  tsp_rpc_connection *connection = context;
  tsp_memory *memory = connection->memory;
  connection->inbox.memory = connection->in_hand.memory = connection->framer.partial.memory =
      memory;
  TSP_TRY(tsp_monitor_init(&connection->monitor, err));
  tsp_memory_defer(memory, destroy_monitor, &connection->monitor);
  TSP_TRY(tsp_outbox_init(&connection->client.outbox, memory, err));
  tsp_memory_defer(memory, destroy_outbox, &connection->client.outbox);
  TSP_TRY(tsp_batch_new(&connection->client.batch, err));
  tsp_memory_defer(memory, free_batch, connection->client.batch);

  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, WORKER_STACK_SIZE};
  int result = uv_thread_create_ex(&connection->worker, &options, work, connection);
  if (result != 0)
    return tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(result));
  return TSP_OK;
}

tsp_status tsp_rpc_connection_new(tsp_service *service, const tsp_rpc_connection_options *options,
                                  tsp_rpc_connection **out, tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  tsp_rpc_connection *connection = memory ? tsp_try_alloc(memory, sizeof *connection) : NULL;
  if (connection) {
    connection->memory = memory;
    connection->client.service = service;
    connection->client.capture = options->capture;
    connection->client.options = *options;
    connection->client.id = ++service->client_count;
  }
  tsp_status status = connection ? tsp_guard(start, connection, err) : tsp_fail_no_memory(err);
  if (status == TSP_OK)
    *out = connection;
  else
    tsp_memory_free(memory);
  return status;
}

void tsp_rpc_connection_free(tsp_rpc_connection *connection) {
  if (!connection) return;
  tsp_rpc_connection_close(connection);
  uv_thread_join(&connection->worker);
  tsp_memory_free(connection->memory);
}

void tsp_rpc_connection_begin_exchange(tsp_rpc_connection *connection, Tsp__Pb__Method bare_method,
                                       const char *session_name, tsp_capture *capture) {
  tsp_monitor_enter(&connection->monitor);
  connection->is_exchange = true;
  connection->bare_method = bare_method;
  connection->capture = capture;
  tsp_wire_clear(&connection->inbox);
  (void)snprintf(connection->session_name, sizeof connection->session_name, "%s", session_name);
  tsp_monitor_leave(&connection->monitor);
}

bool tsp_rpc_connection_write(tsp_rpc_connection *connection, tsp_str bytes) {
  if (!connection->is_exchange)
    tsp_lookout_scan(&connection->lookout, bytes, &connection->client.cancels);
  tsp_monitor_enter(&connection->monitor);
  while (!connection->has_stopped && !connection->is_exchange &&
         connection->inbox.size >= INBOX_LIMIT)
    tsp_monitor_wait(&connection->monitor);
  bool is_taken = !connection->has_stopped;
  tsp_error err;
  bool has_room = !is_taken || tsp_wire_reserve(&connection->inbox, bytes.size, &err) == TSP_OK;
  if (is_taken && has_room) tsp_buffer_append(&connection->inbox, bytes);
  if (has_work(connection))
    tsp_monitor_leave_changed(&connection->monitor);
  else
    tsp_monitor_leave(&connection->monitor);
  if (!has_room) tsp_rpc_connection_close(connection);
  return is_taken && has_room;
}

bool tsp_rpc_connection_awaits_more(const tsp_rpc_connection *connection) {
  return connection->lookout.size || connection->lookout.to_skip;
}

void tsp_rpc_connection_end(tsp_rpc_connection *connection) {
  tsp_monitor_enter(&connection->monitor);
  connection->is_ending = true;
  tsp_monitor_leave_changed(&connection->monitor);
}

void tsp_rpc_connection_cancel(tsp_rpc_connection *connection) {
  tsp_cancels_add(&connection->client.cancels, connection->lookout.frame_count + 1, 0);
}

bool tsp_rpc_connection_await_reply(tsp_rpc_connection *connection, uint64_t ms) {
  return tsp_outbox_await(&connection->client.outbox, ms);
}

tsp_read tsp_rpc_connection_read(tsp_rpc_connection *connection, tsp_str *reply) {
  return tsp_outbox_read(&connection->client.outbox, reply);
}

const char *tsp_rpc_connection_fatal_error(const tsp_rpc_connection *connection) {
  return connection->failure.message;
}

void tsp_rpc_connection_close(tsp_rpc_connection *connection) {
  tsp_outbox_close(&connection->client.outbox);
  stop_input(connection);
}
