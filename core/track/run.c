/* A chunk is typically many short stretches in time order, one for each thread or CPU. A radix sort
 * has none of the mispredicted branches that merging those stretches would. It sorts by only the
 * leading bits in which the times differ, which leaves most events alone in their places, and then
 * sorts each group that shares a place in the same way. */
#include "core/track/run.h"

enum { MOST_DIGIT_BITS = 11, FEW_EVENTS = 24, SPARE_BITS = 5, CACHE_LINE = 64 };

/* The leading bits of what is sorted by, above the index of an event. */
typedef uint64_t sort_key;
enum { INDEX_BITS = 64 - 2 * MOST_DIGIT_BITS };

typedef struct bounds {
  uint64_t min, max;
} bounds;

static inline const tsp_event *event_of(const tsp_event *events, sort_key key) {
  return &events[key & ((1ULL << INDEX_BITS) - 1)];
}

static inline uint64_t value_of(const tsp_event *event, bool by_rank) {
  return by_rank ? (uint64_t)event->rank ^ 1ULL << 63 : (uint64_t)event->ts;
}

static unsigned bits_in(uint64_t value) {
  return 64 - (unsigned)__builtin_clzll(value | 1);
}

static bounds bounds_of(const tsp_event *events, const sort_key *keys, size_t count, bool by_rank) {
  bounds found = {UINT64_MAX, 0};
  for (size_t i = 0; i < count; i++) {
    uint64_t value = value_of(event_of(events, keys[i]), by_rank);
    found = (bounds){TSP_MIN(found.min, value), TSP_MAX(found.max, value)};
  }
  return found;
}

static void insertion_sort(const tsp_event *events, sort_key *keys, size_t count) {
  for (size_t i = 1; i < count; i++) {
    sort_key moving = keys[i];
    const tsp_event *event = event_of(events, moving);
    size_t at = i;
    for (; at > 0; at--) {
      const tsp_event *before = event_of(events, keys[at - 1]);
      if (before->ts != event->ts ? before->ts < event->ts : before->rank <= event->rank) break;
      keys[at] = keys[at - 1];
    }
    keys[at] = moving;
  }
}

/* Gives the keys their leading bits, and sorts by those in two stable passes. */
static __attribute__((noinline)) void radix_sort(const tsp_event *events, sort_key *keys,
                                                 sort_key *spare, size_t count, bounds range,
                                                 bool by_rank) {
  unsigned digit_bits = TSP_MIN((bits_in(count) + SPARE_BITS) / 2, MOST_DIGIT_BITS);
  unsigned dropped = TSP_MAX(bits_in(range.max - range.min), 2 * digit_bits) - 2 * digit_bits;
  uint64_t mask = (1U << digit_bits) - 1;
  uint32_t low[1 << MOST_DIGIT_BITS];
  uint32_t high[1 << MOST_DIGIT_BITS];
  memset(low, 0, (mask + 1) * sizeof *low);
  memset(high, 0, (mask + 1) * sizeof *high);
  for (size_t i = 0; i < count; i++) {
    const tsp_event *event = event_of(events, keys[i]);
    uint64_t leading = (value_of(event, by_rank) - range.min) >> dropped;
    keys[i] = leading << INDEX_BITS | (uint64_t)(event - events);
    low[leading & mask]++;
    high[leading >> digit_bits]++;
  }
  for (uint32_t digit = 0, low_total = 0, high_total = 0; digit <= mask; digit++) {
    low_total += low[digit];
    high_total += high[digit];
    low[digit] = low_total - low[digit];
    high[digit] = high_total - high[digit];
  }
  /* Writes that are scattered would each wait for their line. */
  for (size_t i = 0; i < count; i += CACHE_LINE / sizeof *spare) __builtin_prefetch(&spare[i], 1);
  for (size_t i = 0; i < count; i++) spare[low[keys[i] >> INDEX_BITS & mask]++] = keys[i];
  for (size_t i = 0; i < count; i++) keys[high[spare[i] >> INDEX_BITS >> digit_bits]++] = spare[i];
}

/* Stable. Each level settles at least 10 of the 128 bits of a time and a rank. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_keys(const tsp_event *events, sort_key *keys, sort_key *spare, size_t count,
                      bounds times) {
  bool by_rank = times.min == times.max;
  bounds range = by_rank ? bounds_of(events, keys, count, true) : times;
  if (range.min == range.max) return;
  radix_sort(events, keys, spare, count, range, by_rank);
  for (size_t end = 1; end < count; end++) {
    if (TSP_LIKELY((keys[end - 1] ^ keys[end]) >> INDEX_BITS)) continue;
    sort_key *group = &keys[end - 1];
    while (end < count && !((*group ^ keys[end]) >> INDEX_BITS)) end++;
    size_t size = (size_t)(keys + end - group);
    if (size <= FEW_EVENTS)
      insertion_sort(events, group, size);
    else
      sort_keys(events, group, spare, size, bounds_of(events, group, size, false));
  }
}

/* Returns the order of the events that are kept, and their number. */
static sort_key *sort_events(tsp_run_maker *maker, const tsp_events *events, tsp_stats *stats,
                             size_t *kept) {
  const tsp_event *list = events->list.items;
  size_t listed = events->list.count;
  TSP_RESERVE(maker->packed.memory, &maker->keys, 2 * listed);
  sort_key *keys = maker->keys.items;
  size_t count = 0;
  int64_t min = INT64_MAX;
  int64_t max = 0;
  int64_t last_rank = INT64_MIN;
  bool unsorted = false;
  for (size_t i = 0; i < listed; i++) {
    int64_t ts = list[i].ts;
    if (TSP_UNLIKELY(ts < 0)) {
      tsp_stats_at_time(stats, &tsp_stat_trace_sorter_negative_timestamp_dropped, ts);
      continue;
    }
    if (!unsorted) unsorted = ts < max || (ts == max && list[i].rank < last_rank);
    last_rank = list[i].rank;
    min = TSP_MIN(min, ts);
    max = TSP_MAX(max, ts);
    keys[count++] = i;
  }
  if (unsorted) sort_keys(list, keys, keys + count, count, (bounds){(uint64_t)min, (uint64_t)max});
  *kept = count;
  return keys;
}

static void pack_events(const tsp_events *events, const sort_key *order, size_t count,
                        tsp_buffer *out) {
  enum { LOOK_AHEAD = 16 };
  const tsp_event *list = events->list.items;
  const uint8_t *bytes = events->bytes.data;
  uint8_t *at =
      tsp_buffer_reserve(out, events->bytes.size + count * 4 * TSP_VARINT_MAX + TSP_RUN_SLACK);
  int64_t previous = 0;
  for (size_t i = 0; i < count; i++) {
    if (i + LOOK_AHEAD < count) {
      __builtin_prefetch(event_of(list, order[i + LOOK_AHEAD]) + 1);
      __builtin_prefetch(bytes + event_of(list, order[i + LOOK_AHEAD / 2])->start + 16);
    }
    const tsp_event *next = event_of(list, order[i]) + 1;
    const tsp_event event = next[-1];
    size_t size = next->start - event.start;
    at = tsp_run_put_step(at, (uint64_t)(event.ts - previous));
    at = tsp_varint_put(at, size * 2 + (event.rank != 0));
    if (event.rank != 0) at = tsp_varint_put(at, tsp_zigzag(event.rank));
    tsp_copy_short(at, bytes + event.start, size);
    at += size;
    previous = event.ts;
  }
  tsp_buffer_commit(out, at);
}

tsp_run tsp_run_make(tsp_run_maker *maker, tsp_events *events, tsp_stats *stats) {
  tsp_run run = {0};
  const sort_key *order = sort_events(maker, events, stats, &run.event_count);
  if (run.event_count > 0) {
    /* One more event marks where the last ends. */
    tsp_buffer_reserve(tsp_event_start(events, 0, 0, 0), TSP_RUN_SLACK);
    run.first_ts = event_of(events->list.items, order[0])->ts;
    run.last_ts = event_of(events->list.items, order[run.event_count - 1])->ts;
    maker->packed.size = 0;
    pack_events(events, order, run.event_count, &maker->packed);
    run.size = maker->packed.size;
    run.bytes = tsp_alloc(maker->packed.memory, run.size + TSP_RUN_SLACK);
    memcpy(run.bytes, maker->packed.data, run.size);
  }
  tsp_events_truncate(events, 0);
  return run;
}
