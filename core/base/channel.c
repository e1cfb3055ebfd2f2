#include "core/base/channel.h"

#include "core/base/sync.h"

struct tsp_channel {
  uv_mutex_t *lock;
  uv_cond_t *has_room, *has_item;
  size_t first, count, capacity;
  bool closed;
  void *items[];
};

tsp_channel *tsp_channel_new(tsp_memory *memory, size_t capacity) {
  tsp_channel *channel = tsp_alloc(memory, sizeof *channel + capacity * sizeof(void *));
  channel->lock = tsp_mutex_new(memory);
  channel->has_room = tsp_condition_new(memory);
  channel->has_item = tsp_condition_new(memory);
  channel->capacity = capacity;
  return channel;
}

bool tsp_channel_send(tsp_channel *channel, void *item) {
  uv_mutex_lock(channel->lock);
  while (channel->count == channel->capacity && !channel->closed)
    uv_cond_wait(channel->has_room, channel->lock);
  bool open = !channel->closed;
  if (open) channel->items[(channel->first + channel->count++) % channel->capacity] = item;
  uv_cond_signal(channel->has_item);
  uv_mutex_unlock(channel->lock);
  return open;
}

void *tsp_channel_receive(tsp_channel *channel) {
  uv_mutex_lock(channel->lock);
  while (channel->count == 0 && !channel->closed) uv_cond_wait(channel->has_item, channel->lock);
  void *item = NULL;
  if (channel->count > 0) {
    item = channel->items[channel->first];
    channel->first = (channel->first + 1) % channel->capacity;
    channel->count--;
    uv_cond_signal(channel->has_room);
  }
  uv_mutex_unlock(channel->lock);
  return item;
}

void tsp_channel_close(tsp_channel *channel) {
  uv_mutex_lock(channel->lock);
  channel->closed = true;
  uv_cond_broadcast(channel->has_room);
  uv_cond_broadcast(channel->has_item);
  uv_mutex_unlock(channel->lock);
}
