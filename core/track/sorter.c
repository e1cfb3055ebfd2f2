/* A run joins the heap only when the merge reaches its first event. Most traces are roughly in time
 * order, so the heap holds a few runs however many there are. Merged events cross to the handling
 * thread in batches, each event as
 *
 *   8-byte time | 4-byte size | 2-byte sorter | kind | payload */
#include "core/track/sorter.h"

#include <assert.h>
#include <stdlib.h>

#include "core/base/channel.h"
#include "core/base/pages.h"

enum { BATCHES = 8, BATCH_BYTES = 128 << 10, SIZE_AT = 8, SORTER_AT = 12, HEADER_BYTES = 14 };

typedef struct event_batch {
  tsp_buffer events;
  /* On its way back: pages of the heap that are soon to be written. */
  uint8_t *pages;
  size_t pages_size;
} event_batch;

/* A run at its next event. */
typedef struct cursor {
  int64_t ts, rank;
  size_t index;
  uint16_t sorter;
  bool keeps_to_rank;
  const uint8_t *event;
  size_t size;
  tsp_run run;
} cursor;

typedef struct heap_item {
  int64_t ts;
  cursor *cursor;
} heap_item;

/* The batch's last events, which share a time. From `first` to `end` they have the leading rank. */
typedef struct ties {
  int64_t ts, leading_rank, last_rank;
  size_t start, first, end;
  uint16_t sorter;
} ties;

typedef struct merge {
  const tsp_drain *drain;
  tsp_memory *memory;
  cursor *cursors; /* By the time of their first events. */
  size_t cursor_count, event_count;
  heap_item *heap;
  tsp_channel *empty, *full; /* Of batches. */
  tsp_status status;
  tsp_error err;
} merge;

tsp_event_kind tsp_sorter_add_handler(tsp_sorter *sorter, tsp_event_handler *handle,
                                      void *context) {
  assert(sorter->handler_count < TSP_COUNT_OF(sorter->handlers));
  sorter->handlers[sorter->handler_count].handle = handle;
  sorter->handlers[sorter->handler_count].context = context;
  return (tsp_event_kind)sorter->handler_count++;
}

void tsp_sorter_add_run(tsp_sorter *sorter, size_t index, tsp_run run) {
  *TSP_REACH(sorter->memory, &sorter->runs, index) = run;
}

void tsp_sorter_span(const tsp_sorter *sorter, int64_t *first, int64_t *last) {
  *first = INT64_MAX;
  *last = 0;
  for (size_t i = 0; i < sorter->runs.count; i++) {
    const tsp_run *run = &sorter->runs.items[i];
    if (run->bytes) *first = TSP_MIN(*first, run->first_ts);
    if (run->bytes) *last = TSP_MAX(*last, run->last_ts);
  }
  *first = TSP_MIN(*first, *last);
}

/* Times wrap, so that taking an offset away again always gives the event's own. */
static inline void read_event(cursor *at, const uint8_t *next) {
  at->ts = (int64_t)((uint64_t)at->ts + tsp_run_take_step(&next));
  uint64_t size_and_flag = tsp_varint_take(&next);
  at->rank = size_and_flag & 1 ? tsp_unzigzag(tsp_varint_take(&next)) : 0;
  at->size = size_and_flag / 2;
  at->event = next;
}

static inline bool precedes(heap_item a, heap_item b) {
  if (TSP_LIKELY(a.ts != b.ts)) return a.ts < b.ts;
  if (a.cursor->sorter != b.cursor->sorter) return a.cursor->sorter < b.cursor->sorter;
  return a.cursor->rank != b.cursor->rank ? a.cursor->rank < b.cursor->rank
                                          : a.cursor->index < b.cursor->index;
}

static void sift_up(heap_item *heap, size_t at, heap_item item) {
  for (; at > 0 && precedes(item, heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = item;
}

static inline void replace_top(heap_item *heap, size_t count, heap_item item) {
  size_t at = 0;
  for (size_t child = 1; child < count; child = 2 * at + 1) {
    if (child + 1 < count) child += precedes(heap[child + 1], heap[child]);
    if (precedes(item, heap[child])) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = item;
}

static inline void copy_event(tsp_buffer *batch, const cursor *from) {
  uint32_t size = (uint32_t)from->size;
  uint8_t *at = tsp_buffer_reserve(batch, HEADER_BYTES + size + TSP_RUN_SLACK);
  __builtin_prefetch(at + 512, 1);
  memcpy(at, &from->ts, sizeof from->ts);
  memcpy(at + SIZE_AT, &size, sizeof size);
  memcpy(at + SORTER_AT, &from->sorter, sizeof from->sorter);
  tsp_copy_short(at + HEADER_BYTES, from->event, size);
  batch->size += HEADER_BYTES + size;
}

/* Moves those of the leading rank to the front, by way of the room after the batch. */
static void settle_ties(ties *group, tsp_buffer *batch) {
  size_t size = group->end - group->first;
  if (size && group->first > group->start) {
    uint8_t *spare = tsp_buffer_reserve(batch, size);
    uint8_t *start = batch->data + group->start;
    memcpy(spare, batch->data + group->first, size);
    memmove(start + size, start, group->first - group->start);
    memcpy(start, spare, size);
  }
  group->first = group->end = 0;
}

static inline void copy_tied_event(ties *group, tsp_buffer *batch, const cursor *from) {
  if (from->ts != group->ts || from->sorter != group->sorter) {
    settle_ties(group, batch);
    *group = (ties){from->ts, group->last_rank, group->last_rank, .start = batch->size,
                    .sorter = from->sorter};
  }
  size_t at = batch->size;
  copy_event(batch, from);
  if (from->rank != group->leading_rank) {
    group->last_rank = from->rank;
    return;
  }
  if (!group->end) group->first = at;
  group->end = batch->size;
}

static tsp_status merge_runs(void *context, tsp_error *err) {
  (void)err;
  merge *state = context;
  heap_item *heap = state->heap;
  size_t active = 0;
  cursor *waiting = state->cursors;
  const cursor *end = waiting + state->cursor_count;
  ties group = {.sorter = UINT16_MAX};
  for (event_batch *empty = NULL;
       (active || waiting < end) && (empty = tsp_channel_receive(state->empty));) {
    if (empty->pages_size) tsp_pages_ready(empty->pages, empty->pages_size);
    tsp_buffer *batch = &empty->events;
    for (batch->size = 0; active || waiting < end;) {
      for (; waiting < end && (!active || waiting->ts <= heap[0].ts); waiting++)
        sift_up(heap, active++, (heap_item){waiting->ts, waiting});
      cursor *first = heap[0].cursor;
      if (batch->size >= BATCH_BYTES && first->ts != group.ts) break;
      if (first->keeps_to_rank)
        copy_tied_event(&group, batch, first);
      else
        copy_event(batch, first);
      const uint8_t *next = first->event + first->size;
      if (TSP_LIKELY(next < first->run.bytes + first->run.size)) {
        __builtin_prefetch(next + 128);
        read_event(first, next);
        replace_top(heap, active, (heap_item){first->ts, first});
      } else {
        tsp_release(state->memory, first->run.bytes);
        active--;
        replace_top(heap, active, heap[active]);
      }
    }
    settle_ties(&group, batch);
    if (!tsp_channel_send(state->full, empty)) break;
  }
  return TSP_OK;
}

static void merge_thread(void *context) {
  merge *state = context;
  state->status = tsp_guard(merge_runs, state, &state->err);
  tsp_channel_close(state->full);
}

/* How much of which segment has been asked for. */
typedef struct readied {
  unsigned segment_count;
  size_t size;
} readied;

static void ask_for_pages(const tsp_heap *heap, readied *done, event_batch *batch) {
  enum { STEP = 2 << 20 };
  batch->pages_size = 0;
  if (!heap || heap->capacity <= STEP) return;
  if (done->segment_count != heap->segment_count) *done = (readied){heap->segment_count, 0};
  if (done->size >= heap->used + STEP) return;
  batch->pages = heap->segments[heap->segment_count - 1] + done->size;
  batch->pages_size = TSP_MIN(heap->capacity - done->size, STEP);
  done->size += batch->pages_size;
}

static tsp_status handle_batches(void *context, tsp_error *err) {
  merge *state = context;
  const tsp_drain *drain = state->drain;
  const tsp_sorter *sorter = NULL;
  uint16_t entered = UINT16_MAX;
  size_t handled = 0;
  readied pages = {0};
  for (event_batch *batch = NULL; (batch = tsp_channel_receive(state->full));) {
    for (const uint8_t *at = batch->events.data, *end = at + batch->events.size; at < end;
         handled++) {
      __builtin_prefetch(at + 1024); /* It was written on another core. */
      uint64_t ts = 0;
      uint32_t size = 0;
      uint16_t index = 0;
      memcpy(&ts, at, sizeof ts);
      memcpy(&size, at + SIZE_AT, sizeof size);
      memcpy(&index, at + SORTER_AT, sizeof index);
      if (TSP_UNLIKELY(!sorter || index != entered)) {
        sorter = &drain->sorters[entered = index];
        drain->enter(drain->enter_context, index);
      }
      at += HEADER_BYTES;
      sorter->handlers[*at].handle(sorter->handlers[*at].context,
                                   (int64_t)(ts - (uint64_t)sorter->offset), at + 1, size - 1);
      at += size;
    }
    ask_for_pages(sorter ? sorter->heap : NULL, &pages, batch);
    tsp_channel_send(state->empty, batch);
    TSP_TRY(
        drain->observe(drain->observer_context, (double)handled / (double)state->event_count, err));
  }
  return TSP_OK;
}

static int by_first_time(const void *left, const void *right) {
  const cursor *a = left;
  const cursor *b = right;
  return (a->ts > b->ts) - (a->ts < b->ts);
}

static void add_cursors(merge *state, uint16_t index) {
  tsp_sorter *sorter = &state->drain->sorters[index];
  for (size_t i = 0; i < sorter->runs.count; i++) {
    if (!sorter->runs.items[i].bytes) continue;
    cursor *at = &state->cursors[state->cursor_count++];
    *at =
        (cursor){sorter->offset, 0, i, index, sorter->keeps_to_rank, .run = sorter->runs.items[i]};
    read_event(at, at->run.bytes);
    state->event_count += at->run.event_count;
  }
  sorter->runs.count = 0;
}

static tsp_status prepare(void *context, tsp_error *err) {
  (void)err;
  merge *state = context;
  size_t run_count = 0;
  for (size_t i = 0; i < state->drain->count; i++) run_count += state->drain->sorters[i].runs.count;
  state->cursors = tsp_alloc(state->memory, run_count * sizeof *state->cursors);
  state->heap = tsp_alloc(state->memory, run_count * sizeof *state->heap);
  for (size_t i = 0; i < state->drain->count; i++) add_cursors(state, (uint16_t)i);
  qsort(state->cursors, state->cursor_count, sizeof *state->cursors, by_first_time);

  state->empty = tsp_channel_new(state->memory, BATCHES);
  state->full = tsp_channel_new(state->memory, BATCHES);
  for (size_t i = 0; i < BATCHES; i++) {
    event_batch *batch = TSP_NEW(state->memory, event_batch);
    batch->events.memory = state->memory;
    tsp_channel_send(state->empty, batch);
  }
  return TSP_OK;
}

tsp_status tsp_sorter_drain(const tsp_drain *drain, tsp_error *err) {
  merge state = {drain, .memory = drain->sorters[0].memory};
  TSP_TRY(tsp_guard(prepare, &state, err));
  if (state.event_count == 0) return TSP_OK;
  uv_thread_t thread;
  int code = uv_thread_create(&thread, merge_thread, &state);
  if (code != 0)
    return tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(code));
  tsp_status status = tsp_guard(handle_batches, &state, err);
  tsp_channel_close(state.full);
  tsp_channel_close(state.empty);
  uv_thread_join(&thread);
  return status == TSP_OK && state.status != TSP_OK ? tsp_fail_no_memory(err) : status;
}
