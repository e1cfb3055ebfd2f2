/* clocks.c: series of snapshots, and the routes through them. Sums of times wrap, since the
 * readings come from the trace. */
#include "core/track/clocks.h"

/* The longest route. It bounds the depth of extend_routes() and how often a route can improve. */
enum { MAX_STEPS = 4 };

typedef struct tsp_clock_series {
  TSP_ARRAY(int64_t) readings; /* In nanoseconds: a row of `width` for each snapshot. */
  size_t width;
  tsp_clock *clocks[];
} clock_series;

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_clocks *clocks = tracker;
  tsp_draft *draft = &trackers->draft;
  *clocks = (tsp_clocks){draft->memory, draft, .version = 1};
  clocks->by_id.memory = clocks->series_by_hash.memory = draft->memory;
  clocks->trace_clock = tsp_clocks_get(clocks, TSP_CLOCK_BOOTTIME, 0);
}

static const tsp_tracker_type type = {sizeof(tsp_clocks), .init = init};

tsp_clocks *tsp_clocks_of(tsp_trackers *trackers) {
  return tsp_tracker_of(trackers, &type);
}

tsp_clock *tsp_clocks_get(tsp_clocks *clocks, uint32_t id, uint32_t scope) {
  tsp_clock *clock = tsp_map_get_pointer(&clocks->by_id, id, scope);
  if (clock) return clock;
  clock = TSP_NEW(clocks->memory, tsp_clock);
  *clock = (tsp_clock){.id = id, .scope = scope};
  tsp_map_set_pointer(&clocks->by_id, id, scope, clock);
  return clock;
}

/* Offers the clocks of `series` a route through `via`. The shortest wins, then the lowest id. */
static void extend_routes(tsp_clocks *clocks, clock_series *series, tsp_clock *via) {
  if (!tsp_clocks_reach(clocks, via) || via->steps == MAX_STEPS) return;
  unsigned steps = via->steps + 1;
  for (size_t i = 0; i < series->width; i++) {
    tsp_clock *clock = series->clocks[i];
    if (clock == clocks->trace_clock || clock->went_back) continue;
    bool shorter = !clock->route || steps < clock->steps;
    if (!shorter && (steps > clock->steps || via->id >= clock->next->id)) continue;
    clock->route = series;
    clock->next = via;
    clock->steps = steps;
    via->on_route = true;
    for (size_t j = 0; shorter && j < clock->series.count; j++)
      extend_routes(clocks, clock->series.items[j], clock);
  }
}

/* Takes away the routes that lead through `via`, and lists the clocks that had them. */
typedef TSP_ARRAY(tsp_clock *) clock_list;
static void cut_routes(tsp_clocks *clocks, tsp_clock *via, clock_list *cut) {
  via->route = NULL;
  via->steps = 0;
  for (size_t i = 0; via->on_route && i < via->series.count; i++) {
    clock_series *series = via->series.items[i];
    for (size_t j = 0; j < series->width; j++) {
      tsp_clock *clock = series->clocks[j];
      if (!clock->route || clock->next != via) continue;
      *TSP_PUSH(clocks->memory, cut) = clock;
      cut_routes(clocks, clock, cut);
    }
  }
  via->on_route = false;
}

static void find_routes(tsp_clocks *clocks, clock_series *series) {
  for (size_t i = 0; i < series->width; i++) extend_routes(clocks, series, series->clocks[i]);
}

/* Routes anew the clocks that went through `via`, which has changed its role. */
static void reroute(tsp_clocks *clocks, tsp_clock *via) {
  clock_list cut = {0};
  *TSP_PUSH(clocks->memory, &cut) = via;
  cut_routes(clocks, via, &cut);
  for (size_t i = 0; i < cut.count; i++)
    for (size_t j = 0; j < cut.items[i]->series.count; j++)
      find_routes(clocks, cut.items[i]->series.items[j]);
  tsp_release(clocks->memory, cut.items);
  clocks->version++;
}

bool tsp_clocks_choose(tsp_clocks *clocks, tsp_clock *clock) {
  if (clocks->in_use) return false;
  tsp_clock *old = clocks->trace_clock;
  if (clock == old) return true;
  clocks->trace_clock = clock;
  reroute(clocks, old);
  reroute(clocks, clock);
  return true;
}

static size_t column_of(const clock_series *series, const tsp_clock *clock) {
  size_t column = 0;
  while (series->clocks[column] != clock) column++;
  return column;
}

/* `bound` less `offset`, held within the range of a time. */
static int64_t shift_bound(int64_t bound, int64_t offset) {
  int64_t shifted = 0;
  if (__builtin_sub_overflow(bound, offset, &shifted)) return offset > 0 ? INT64_MIN : INT64_MAX;
  return shifted;
}

tsp_clock_window tsp_clocks_window(const tsp_clocks *clocks, const tsp_clock *clock, int64_t ns) {
  tsp_clock_window window = {INT64_MIN, INT64_MAX, 0};
  for (; clock != clocks->trace_clock; clock = clock->next) {
    const clock_series *series = clock->route;
    size_t width = series->width, rows = series->readings.count / width;
    const int64_t *from = series->readings.items + column_of(series, clock);
    const int64_t *to = series->readings.items + column_of(series, clock->next);
    int64_t now = (int64_t)((uint64_t)ns + (uint64_t)window.offset);
    size_t row = 0;
    for (size_t end = rows; end - row > 1;) {
      size_t middle = row + (end - row) / 2;
      *(from[middle * width] <= now ? &row : &end) = middle;
    }
    if (row > 0) {
      int64_t first = shift_bound(from[row * width], window.offset);
      window.first = TSP_MAX(window.first, first);
    }
    if (row + 1 < rows) {
      int64_t last = shift_bound(from[(row + 1) * width] - 1, window.offset);
      window.last = TSP_MIN(window.last, last);
    }
    window.offset = (int64_t)((uint64_t)window.offset + (uint64_t)to[row * width] -
                              (uint64_t)from[row * width]);
  }
  return window;
}

static int64_t reading_ns(const tsp_clock_reading *reading) {
  return (int64_t)(reading->value * reading->unit_ns);
}

/* Names a list of clocks by 128 bits. */
static void hash_clocks(const tsp_clock_reading *readings, size_t count, uint64_t hash[2]) {
  hash[0] = hash[1] = count;
  for (size_t i = 0; i < count; i++) {
    uint64_t key = (uint64_t)readings[i].clock->scope << 32 | readings[i].clock->id;
    hash[0] = hash[0] * 0x9e3779b97f4a7c15U + tsp_hash_pair(key, hash[1]);
    hash[1] = (hash[1] ^ key) * 0xd6e8feb86659fd93U + (hash[0] >> 29);
  }
}

static bool has_clocks(const clock_series *series, const tsp_clock_reading *readings,
                       size_t count) {
  if (!series || series->width != count) return false;
  for (size_t i = 0; i < count; i++)
    if (series->clocks[i] != readings[i].clock) return false;
  return true;
}

static bool goes_back(const clock_series *series, const tsp_clock_reading *readings, size_t i) {
  size_t taken = series ? series->readings.count : 0;
  return taken && reading_ns(&readings[i]) < series->readings.items[taken - series->width + i];
}

static bool is_consistent(const tsp_clocks *clocks, const clock_series *series,
                          const tsp_clock_reading *readings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const tsp_clock_reading *reading = &readings[i];
    const tsp_clock *clock = reading->clock;
    if (reading->incremental && clock->scope == 0) return false;
    if (clock->unit_ns &&
        (clock->unit_ns != reading->unit_ns || clock->incremental != reading->incremental))
      return false;
    if (clock == clocks->trace_clock && (reading->unit_ns != 1 || goes_back(series, readings, i)))
      return false;
    for (size_t j = 0; j < i; j++)
      if (readings[j].clock == clock) return false;
  }
  return true;
}

static clock_series *add_series(tsp_clocks *clocks, const tsp_clock_reading *readings,
                                size_t count) {
  clock_series *series = tsp_alloc(clocks->memory, sizeof *series + count * sizeof(tsp_clock *));
  series->width = count;
  for (size_t i = 0; i < count; i++) {
    tsp_clock *clock = series->clocks[i] = readings[i].clock;
    *TSP_PUSH(clocks->memory, &clock->series) = series;
  }
  find_routes(clocks, series);
  return series;
}

static void add_row(tsp_draft *draft, int64_t ts, uint32_t id, int64_t ns, uint32_t snapshot_id) {
  static const char *const names[] = {
      NULL,       "REALTIME", "REALTIME_COARSE", "MONOTONIC", "MONOTONIC_COARSE", "MONOTONIC_RAW",
      "BOOTTIME",
  };
  const char *name = id < TSP_COUNT_OF(names) ? names[id] : NULL;
  tsp_builder *table = &draft->tables[TSP_TABLE_clock_snapshot];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_clock_snapshot_ts, ts);
  tsp_builder_set(table, row, TSP_COL_clock_snapshot_clock_id, id);
  tsp_builder_set_string(table, row, TSP_COL_clock_snapshot_clock_name,
                         tsp_intern_text(&draft->scribe.strings, name));
  tsp_builder_set(table, row, TSP_COL_clock_snapshot_clock_value, ns);
  tsp_builder_set(table, row, TSP_COL_clock_snapshot_snapshot_id, snapshot_id);
  tsp_builder_set(table, row, TSP_COL_clock_snapshot_machine_id, tsp_draft_machine(draft));
}

void tsp_clocks_add_wall_row(tsp_draft *draft, int64_t ts, int64_t wall_ns) {
  add_row(draft, ts, TSP_CLOCK_REALTIME, wall_ns, 0);
}

static void add_rows(tsp_clocks *clocks, const tsp_clock_reading *readings, size_t count,
                     uint32_t snapshot_id) {
  tsp_cell trace_time = TSP_NULL;
  for (size_t i = 0; i < count; i++)
    if (readings[i].clock == clocks->trace_clock) trace_time = reading_ns(&readings[i]);

  for (size_t i = 0; i < count; i++) {
    const tsp_clock *clock = readings[i].clock;
    int64_t ns = reading_ns(&readings[i]);
    tsp_cell ts = trace_time;
    if (clock->route)
      ts = (int64_t)((uint64_t)ns + (uint64_t)tsp_clocks_window(clocks, clock, ns).offset);
    if (ts != TSP_NULL) add_row(clocks->draft, ts, clock->id, ns, snapshot_id);
  }
}

bool tsp_clocks_add_snapshot(tsp_clocks *clocks, const tsp_clock_reading *readings, size_t count) {
  uint32_t snapshot_id = clocks->snapshot_count++;
  uint64_t hash[2];
  hash_clocks(readings, count, hash);
  clock_series *series = tsp_map_get_pointer(&clocks->series_by_hash, hash[0], hash[1]);
  if (!has_clocks(series, readings, count)) series = NULL;
  if (!is_consistent(clocks, series, readings, count)) return false;
  if (!series) {
    series = add_series(clocks, readings, count);
    tsp_map_set_pointer(&clocks->series_by_hash, hash[0], hash[1], series);
  }

  for (size_t i = 0; i < count; i++) {
    tsp_clock *clock = readings[i].clock;
    clock->unit_ns = readings[i].unit_ns;
    clock->incremental = readings[i].incremental;
    clock->last_ns = (uint64_t)reading_ns(&readings[i]);
    if (clock->went_back || !goes_back(series, readings, i)) continue;
    clock->went_back = true;
    reroute(clocks, clock);
  }
  for (size_t i = 0; i < count; i++)
    *TSP_PUSH(clocks->memory, &series->readings) = reading_ns(&readings[i]);
  clocks->version++;
  add_rows(clocks, readings, count, snapshot_id);
  return true;
}

void tsp_clocks_describe(tsp_trackers *trackers, int64_t ts) {
  static const uint32_t ids[] = {[TSP_TIME_WALL] = TSP_CLOCK_REALTIME,
                                 [TSP_TIME_BOOTTIME] = TSP_CLOCK_BOOTTIME,
                                 [TSP_TIME_MONOTONIC] = TSP_CLOCK_MONOTONIC,
                                 [TSP_TIME_MONOTONIC_RAW] = TSP_CLOCK_MONOTONIC_RAW};
  tsp_clocks *clocks = tsp_tracker_find(trackers, &type);
  tsp_origin *origin = trackers->origin;
  if (!clocks || clocks->snapshot_count == 0 || origin->base != TSP_TIME_UNKNOWN) return;
  for (tsp_time_base base = TSP_TIME_WALL; base < TSP_COUNT_OF(ids); base++) {
    const tsp_clock *clock = tsp_clocks_get(clocks, ids[base], 0);
    if (clock == clocks->trace_clock) origin->base = base;
    if (!clock->route) continue;
    /* The first offset gives a reading near `ts`, and that the offset which holds there. */
    int64_t offset = tsp_clocks_window(clocks, clock, 0).offset;
    offset = tsp_clocks_window(clocks, clock, tsp_saturated_difference(ts, offset)).offset;
    tsp_origin_anchor(origin, base, tsp_saturated_difference(0, offset), "its clock snapshots");
  }
}
