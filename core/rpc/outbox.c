#include "core/rpc/outbox.h"

#include "core/rpc/wire.h"

tsp_status tsp_outbox_init(tsp_outbox *outbox, tsp_memory *memory, tsp_error *err) {
  *outbox = (tsp_outbox){.ending = TSP_READ_BYTES};
  for (size_t i = 0; i < TSP_OUTBOX_SLOTS; i++) outbox->slots[i].memory = memory;
  return tsp_monitor_init(&outbox->monitor, err);
}

void tsp_outbox_destroy(tsp_outbox *outbox) {
  tsp_monitor_destroy(&outbox->monitor);
}

static bool is_full(const tsp_outbox *outbox) {
  return outbox->made - outbox->sent == TSP_OUTBOX_SLOTS;
}

tsp_buffer *tsp_outbox_claim(tsp_outbox *outbox) {
  tsp_monitor_enter(&outbox->monitor);
  if (is_full(outbox) && !outbox->closed) tsp_monitor_wait_briefly(&outbox->monitor);
  tsp_buffer *slot = is_full(outbox) ? NULL : &outbox->slots[outbox->made % TSP_OUTBOX_SLOTS];
  tsp_monitor_leave(&outbox->monitor);
  return slot;
}

void tsp_outbox_post(tsp_outbox *outbox) {
  tsp_monitor_enter(&outbox->monitor);
  outbox->made++;
  tsp_monitor_leave_changed(&outbox->monitor);
}

void tsp_outbox_end(tsp_outbox *outbox, tsp_read ending) {
  tsp_monitor_enter(&outbox->monitor);
  outbox->ending = ending;
  tsp_monitor_leave_changed(&outbox->monitor);
}

static void take_back_reply(tsp_outbox *outbox) {
  if (!outbox->lent) return;
  outbox->lent = false;
  tsp_wire_clear(&outbox->slots[outbox->sent++ % TSP_OUTBOX_SLOTS]);
  uv_cond_broadcast(&outbox->monitor.changed);
}

static bool has_news(const tsp_outbox *outbox) {
  return outbox->closed || outbox->sent < outbox->made || outbox->ending != TSP_READ_BYTES;
}

bool tsp_outbox_await(tsp_outbox *outbox, uint64_t ms) {
  tsp_monitor_enter(&outbox->monitor);
  take_back_reply(outbox);
  for (uint64_t now = tsp_now_ms(), end = now + ms; !has_news(outbox) && now < end;
       now = tsp_now_ms())
    (void)tsp_monitor_wait_for(&outbox->monitor, end - now);
  bool is_ready = has_news(outbox);
  tsp_monitor_leave(&outbox->monitor);
  return is_ready;
}

tsp_read tsp_outbox_read(tsp_outbox *outbox, tsp_str *reply) {
  tsp_monitor_enter(&outbox->monitor);
  take_back_reply(outbox);
  while (!has_news(outbox)) tsp_monitor_wait(&outbox->monitor);
  tsp_read result = TSP_READ_BYTES;
  if (outbox->closed) {
    result = TSP_READ_DROPPED;
  } else if (outbox->sent < outbox->made) {
    outbox->lent = true;
    *reply = tsp_buffer_str(&outbox->slots[outbox->sent % TSP_OUTBOX_SLOTS]);
  } else {
    result = outbox->ending;
    if (result == TSP_READ_END) outbox->ending = TSP_READ_BYTES;
  }
  tsp_monitor_leave(&outbox->monitor);
  return result;
}

void tsp_outbox_close(tsp_outbox *outbox) {
  tsp_monitor_enter(&outbox->monitor);
  outbox->closed = true;
  tsp_monitor_leave_changed(&outbox->monitor);
}
