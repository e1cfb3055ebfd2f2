/* A chunk is typically many short stretches in time order, one for each thread or CPU. A radix sort
 * of the bits in which the times differ takes three or four passes that stay in the cache, and has
 * none of the mispredicted branches that merging those stretches would. */
#include "core/track/run.h"

#include <stdlib.h>

enum { MOST_DIGIT_BITS = 11, FEW_TIES = 16 };

typedef struct tsp_sort_key {
  uint64_t key;
  size_t event;
} sort_key;

/* Stable. Returns whichever of the two arrays holds the result. */
static sort_key *radix_sort(sort_key *keys, sort_key *spare, size_t count, uint64_t base,
                            uint64_t range) {
  unsigned bits = 64 - (unsigned)__builtin_clzll(range | 1);
  unsigned passes = (bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
  unsigned digit_bits = (bits + passes - 1) / passes;
  uint64_t mask = (1U << digit_bits) - 1;
  for (unsigned shift = 0; shift < bits; shift += digit_bits) {
    uint32_t starts[1 << MOST_DIGIT_BITS];
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[(keys[i].key - base) >> shift & mask]++;
    for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
      total += starts[digit];
      starts[digit] = total - starts[digit];
    }
    for (size_t i = 0; i < count; i++)
      spare[starts[(keys[i].key - base) >> shift & mask]++] = keys[i];
    sort_key *sorted = spare;
    spare = keys;
    keys = sorted;
  }
  return keys;
}

static int by_key_and_event(const void *left, const void *right) {
  const sort_key *a = left;
  const sort_key *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return a->event < b->event ? -1 : a->event > b->event;
}

/* Orders events of one time by rank. */
static void sort_ties(sort_key *ties, size_t count, const tsp_event *events) {
  for (size_t i = 0; i < count; i++)
    ties[i].key = (uint64_t)events[ties[i].event].rank ^ 1ULL << 63;
  if (count > FEW_TIES) {
    qsort(ties, count, sizeof *ties, by_key_and_event);
    return;
  }
  for (size_t i = 1; i < count; i++) {
    sort_key moving = ties[i];
    size_t at = i;
    for (; at > 0 && ties[at - 1].key > moving.key; at--) ties[at] = ties[at - 1];
    ties[at] = moving;
  }
}

/* Returns the order of the events that are kept, and their number. */
static sort_key *sort_events(tsp_run_maker *maker, const tsp_events *events, tsp_stats *stats,
                             size_t *kept) {
  const tsp_event *list = events->list.items;
  TSP_RESERVE(maker->packed.memory, &maker->keys, 2 * events->list.count);
  sort_key *keys = maker->keys.items;
  size_t count = 0;
  int64_t min = INT64_MAX;
  int64_t max = 0;
  bool unsorted = false;
  bool ranked = false;
  for (size_t i = 0; i < events->list.count; i++) {
    int64_t ts = list[i].ts;
    if (TSP_UNLIKELY(ts < 0)) {
      tsp_stats_at_time(stats, &tsp_stat_trace_sorter_negative_timestamp_dropped, ts);
      continue;
    }
    unsorted |= ts < max;
    ranked |= list[i].rank != list[0].rank;
    min = TSP_MIN(min, ts);
    max = TSP_MAX(max, ts);
    keys[count++] = (sort_key){(uint64_t)ts, i};
  }
  if (unsorted) keys = radix_sort(keys, keys + count, count, (uint64_t)min, (uint64_t)(max - min));
  for (size_t first = 0, end = 0; ranked && first < count; first = end) {
    for (end = first + 1; end < count && keys[end].key == keys[first].key;) end++;
    if (end - first > 1) sort_ties(keys + first, end - first, list);
  }
  *kept = count;
  return keys;
}

static void pack_events(const tsp_events *events, const sort_key *order, size_t count,
                        tsp_buffer *out) {
  const tsp_event *list = events->list.items;
  uint8_t *at =
      tsp_buffer_reserve(out, events->bytes.size + count * 3 * TSP_VARINT_MAX + TSP_RUN_SLACK);
  int64_t previous = 0;
  for (size_t i = 0; i < count; i++) {
    const tsp_event *event = &list[order[i].event];
    size_t size = event[1].start - event->start;
    at = tsp_varint_put(at, (uint64_t)(event->ts - previous));
    at = tsp_varint_put(at, size * 2 + (event->rank != 0));
    if (event->rank != 0) at = tsp_varint_put(at, tsp_zigzag(event->rank));
    tsp_copy_short(at, events->bytes.data + event->start, size);
    at += size;
    previous = event->ts;
  }
  tsp_buffer_commit(out, at);
}

tsp_run tsp_run_make(tsp_run_maker *maker, tsp_events *events, tsp_stats *stats) {
  tsp_run run = {0};
  const sort_key *order = sort_events(maker, events, stats, &run.event_count);
  if (run.event_count > 0) {
    /* One more event marks where the last ends. */
    tsp_buffer_reserve(tsp_event_start(events, 0, 0, 0), TSP_RUN_SLACK);
    run.first_ts = events->list.items[order[0].event].ts;
    run.last_ts = events->list.items[order[run.event_count - 1].event].ts;
    maker->packed.size = 0;
    pack_events(events, order, run.event_count, &maker->packed);
    run.size = maker->packed.size;
    run.bytes = tsp_alloc(maker->packed.memory, run.size + TSP_RUN_SLACK);
    memcpy(run.bytes, maker->packed.data, run.size);
  }
  tsp_events_truncate(events, 0);
  return run;
}
