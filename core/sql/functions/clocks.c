/* clocks.c: the functions that show a timestamp, or move it to another clock. */
#include <stdlib.h>
#include <time.h>

#include "core/sql/functions.h"
#include "core/store/lookup.h"
#include "core/track/clocks.h"

#define NS_PER_SECOND INT64_C(1000000000)

enum { WALL_CLOCK = 1 }; /* As clock_snapshot numbers it. */

typedef struct reading {
  int64_t ts, value;
  tsp_row row;
} reading;

typedef TSP_ARRAY(reading) timeline;

static int compare_readings(const void *first, const void *second) {
  const reading *a = first;
  const reading *b = second;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  return a->row < b->row ? -1 : 1;
}

/* The clock's snapshots in order of time, and only the first of any moment. */
static timeline *read_timeline(tsp_catalog *catalog, int64_t clock) {
  const tsp_table *snapshots = &catalog->trace->tables[TSP_TABLE_clock_snapshot];
  timeline *line = TSP_NEW(catalog->memory, timeline);
  for (tsp_row row = 0; row < snapshots->row_count; row++)
    if (tsp_table_cell(snapshots, TSP_COL_clock_snapshot_clock_id, row) == clock)
      *TSP_PUSH(catalog->memory, line) =
          (reading){tsp_table_cell(snapshots, TSP_COL_clock_snapshot_ts, row),
                    tsp_table_cell(snapshots, TSP_COL_clock_snapshot_clock_value, row), row};
  if (!line->count) return line;
  qsort(line->items, line->count, sizeof *line->items, compare_readings);
  size_t kept = 1;
  for (size_t i = 1; i < line->count; i++)
    if (line->items[i].ts != line->items[kept - 1].ts) line->items[kept++] = line->items[i];
  line->count = kept;
  return line;
}

/* A clock runs on from its last snapshot, but stops at the next one's value: it may have stood
 * still during a suspend. False if the trace never read the clock. */
static bool convert(const tsp_call *call, int64_t clock, int64_t *out) {
  if (!*call->state) *call->state = read_timeline(call->catalog, clock);
  const timeline *line = *call->state;
  if (!line->count) return false;
  int64_t ts = sqlite3_value_int64(call->argv[0]);
  size_t next = 0;
  for (size_t end = line->count; next < end;) {
    size_t middle = next + (end - next) / 2;
    if (line->items[middle].ts <= ts)
      next = middle + 1;
    else
      end = middle;
  }
  *out = line->items[0].value;
  if (next == 0) return true;
  const reading *last = &line->items[next - 1];
  *out = (int64_t)((uint64_t)last->value + (uint64_t)ts - (uint64_t)last->ts);
  if (next < line->count && ts != last->ts) *out = TSP_MIN(*out, line->items[next].value);
  return true;
}

static tsp_status return_converted(const tsp_call *call, int64_t clock) {
  int64_t value = 0;
  if (convert(call, clock, &value)) sqlite3_result_int64(call->context, value);
  return TSP_OK;
}

static tsp_status to_monotonic(const tsp_call *call, tsp_error *err) {
  (void)err;
  return return_converted(call, TSP_CLOCK_MONOTONIC);
}

static tsp_status to_realtime(const tsp_call *call, tsp_error *err) {
  (void)err;
  return return_converted(call, WALL_CLOCK);
}

static tsp_status abs_time_str(const tsp_call *call, tsp_error *err) {
  (void)err;
  int64_t ns = 0;
  if (!convert(call, WALL_CLOCK, &ns)) return TSP_OK;
  bool borrows = ns % NS_PER_SECOND < 0;
  time_t seconds = ns / NS_PER_SECOND - borrows;
  struct tm date;
  if (!gmtime_r(&seconds, &date)) return TSP_OK;
  char text[64];
  sqlite3_snprintf(sizeof text, text, "%04d-%02d-%02dT%02d:%02d:%02d.%09d", date.tm_year + 1900,
                   date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                   (int)(ns % NS_PER_SECOND + borrows * NS_PER_SECOND));
  tsp_call_return_text(call, tsp_str_of(text));
  return TSP_OK;
}

static tsp_status to_timecode(const tsp_call *call, tsp_error *err) {
  (void)err;
  int64_t ts = sqlite3_value_int64(call->argv[0]);
  int64_t seconds = ts / NS_PER_SECOND;
  int ns = (int)(ts % NS_PER_SECOND);
  char text[64];
  sqlite3_snprintf(sizeof text, text, "%02d:%02d:%02d %03d %03d %03d", (int)(seconds / 3600),
                   (int)(seconds / 60 % 60), (int)(seconds % 60), ns / 1000000, ns / 1000 % 1000,
                   ns % 1000);
  tsp_call_return_text(call, tsp_str_of(text));
  return TSP_OK;
}

const tsp_function tsp_clock_functions[] = {
    {"to_monotonic", 1, .run = to_monotonic, .types = "i"},
    {"to_realtime", 1, .run = to_realtime, .types = "i"},
    {"abs_time_str", 1, .run = abs_time_str, .types = "i"},
    {"to_timecode", 1, .run = to_timecode, .types = "i"},
    {0},
};
