/* outbox.h: the short queue of replies between the thread that makes them and the one that sends
 * them. The next reply is filled while the last is sent, and a full queue holds the maker back, so
 * a slow reader costs no memory.
 *
 * Threads: one maker and one sender. Any thread may close. */
#pragma once

#include <stdatomic.h>

#include "core/base/buffer.h"
#include "core/rpc/monitor.h"

enum { TSP_OUTBOX_SLOTS = 4 };

typedef enum tsp_read {
  TSP_READ_BYTES,
  TSP_READ_END,     /* Everything that was asked has been answered. */
  TSP_READ_FATAL,   /* The client has been told of a fatal error: disconnect it. */
  TSP_READ_DROPPED, /* Replies were abandoned: disconnect, so that none looks complete. */
} tsp_read;

typedef struct tsp_outbox {
  tsp_monitor monitor;
  tsp_buffer slots[TSP_OUTBOX_SLOTS];
  size_t made, sent; /* Counts of replies. */
  bool lent;         /* The sender has reply number `sent`. */
  tsp_read ending;   /* What follows the replies; TSP_READ_BYTES while more may come. */
  atomic_bool closed;
} tsp_outbox;

tsp_status tsp_outbox_init(tsp_outbox *outbox, tsp_memory *memory, tsp_error *err);
void tsp_outbox_destroy(tsp_outbox *outbox);

/* An empty buffer for the next reply, or NULL if a brief wait freed none. */
tsp_buffer *tsp_outbox_claim(tsp_outbox *outbox);
void tsp_outbox_post(tsp_outbox *outbox);

/* The sender gets `ending` after the replies so far. Only TSP_READ_END lets more follow. */
void tsp_outbox_end(tsp_outbox *outbox, tsp_read ending);

/* Takes back the last reply, and waits up to `ms` until a read would not wait. */
bool tsp_outbox_await(tsp_outbox *outbox, uint64_t ms);

/* Waits for the next reply, which is borrowed until the next call. */
tsp_read tsp_outbox_read(tsp_outbox *outbox, tsp_str *reply);

/* Abandons the replies that are queued, and all later ones. */
void tsp_outbox_close(tsp_outbox *outbox);
