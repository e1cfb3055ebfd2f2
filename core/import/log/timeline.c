#include "core/import/log/timeline.h"

#include <time.h>

#include "core/base/calendar.h"

tsp_status tsp_log_timeline_init(tsp_log_timeline *timeline, const tsp_import *import,
                                 tsp_error *err) {
  *timeline = (tsp_log_timeline){import, .minute = INT64_MIN};
  const char *name = import->options->timezone;
  return name ? tsp_time_zone_open(import->memory, name, &timeline->zone, err) : TSP_OK;
}

static bool exists_in(int year, const tsp_stamp *stamp) {
  return stamp->day <= tsp_month_days(year, stamp->month);
}

/* The latest year in which the date is not after the file was written, in any zone. */
static int guess_year(const tsp_import *import, const tsp_stamp *stamp) {
  int64_t written = import->modified > 0 ? import->modified : (int64_t)time(NULL);
  written =
      TSP_MIN(written, tsp_days_of_date(TSP_LAST_YEAR, 1, 1) * TSP_DAY_SECONDS) + TSP_DAY_SECONDS;
  int year = tsp_year_of(written);
  while (!exists_in(year, stamp) ||
         tsp_days_of_date(year, stamp->month, stamp->day) * TSP_DAY_SECONDS > written)
    year--;
  return year;
}

/* A leap of over half a year is a step across New Year. But a device that boots thinking that it is
 * January and then sets its clock has not gone back a year. */
static int year_step(const tsp_log_timeline *timeline, const tsp_stamp *stamp) {
  if (timeline->month - stamp->month > 6) return 1;
  if (stamp->month - timeline->month <= 6) return 0;
  bool is_straggler =
      stamp->month == 12 && stamp->day == 31 && timeline->month == 1 && timeline->day == 1;
  return timeline->year > timeline->first_year || is_straggler ? -1 : 0;
}

bool tsp_log_timeline_date(tsp_log_timeline *timeline, tsp_stamp *stamp) {
  if (stamp->kind != TSP_STAMP_DATE || stamp->has_year) return true;
  if (timeline->year) {
    timeline->year += year_step(timeline, stamp);
  } else {
    int given = (int)timeline->import->options->year;
    timeline->guessed_year = !given;
    timeline->first_year = timeline->year = given ? given : guess_year(timeline->import, stamp);
  }
  timeline->year = TSP_MAX(TSP_FIRST_YEAR, TSP_MIN(timeline->year, TSP_LAST_YEAR));
  timeline->month = stamp->month;
  timeline->day = stamp->day;
  stamp->year = (uint16_t)timeline->year;
  stamp->has_year = true;
  return exists_in(timeline->year, stamp);
}

static int32_t offset_of(tsp_log_timeline *timeline, int64_t local) {
  enum { MOST_DISORDER_SECONDS = 60 };
  if (timeline->has_shown_offset) return timeline->shown_offset;
  if (!timeline->zone) {
    timeline->guessed_zone = true;
    return 0;
  }
  if (local / 60 != timeline->minute) {
    timeline->minute = local / 60;
    tsp_time_zone_offsets_of_local(timeline->zone, local, timeline->offsets);
  }
  bool is_second_pass = local - timeline->offsets[0] < timeline->previous - MOST_DISORDER_SECONDS;
  return timeline->offsets[is_second_pass];
}

int64_t tsp_log_timeline_time(tsp_log_timeline *timeline, const tsp_stamp *stamp) {
  if (stamp->kind != TSP_STAMP_DATE) return stamp->ns;
  int64_t midnight = tsp_days_of_date(stamp->year, stamp->month, stamp->day) * TSP_DAY_SECONDS;
  int64_t local = midnight + stamp->ns / TSP_SECOND_NS;
  int32_t offset = stamp->has_zone ? stamp->zone : offset_of(timeline, local);
  timeline->previous = local - offset;
  return (midnight - offset) * TSP_SECOND_NS + stamp->ns;
}

const char *tsp_log_timeline_assumption(const tsp_log_timeline *timeline) {
#define NO_ZONE "its stamps state no zone, and were taken to be UTC. Use --timezone ZONE"
#define NO_YEAR "its stamps state no year, so that came from the file's date. Use --year YEAR"
#define NEITHER                                                                              \
  "its stamps state no zone or year: they were taken to be UTC, and the year came from the " \
  "file's date. Use --timezone ZONE and --year YEAR"
  if (timeline->guessed_zone) return timeline->guessed_year ? NEITHER : NO_ZONE;
  return timeline->guessed_year ? NO_YEAR : NULL;
}
