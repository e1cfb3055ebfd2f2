/* channel.h: a bounded first-in, first-out queue of pointers between threads. */
#pragma once

#include <stdbool.h>

#include "core/base/memory.h"

typedef struct tsp_channel tsp_channel;

/* The scope owns the channel. Unwinds when memory runs out. */
tsp_channel *tsp_channel_new(tsp_memory *memory, size_t capacity);

/* Waits for room. False, with the item not taken, once the channel is closed. */
bool tsp_channel_send(tsp_channel *channel, void *item);

/* Waits for an item. NULL once the channel is closed and empty. */
void *tsp_channel_receive(tsp_channel *channel);

void tsp_channel_close(tsp_channel *channel);
