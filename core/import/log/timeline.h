/* timeline.h: turns a log's stamps into times, supplying the zone and the year that they lack.
 *
 * Stamps must be given in the order of the input, since each depends on those before it: the year
 * turns, and an hour comes twice when summer time ends. Threads: one at a time. */
#pragma once

#include "core/base/time_zone.h"
#include "core/import/format.h"
#include "core/import/log/stamp.h"

typedef struct tsp_log_timeline {
  const tsp_import *import;
  const tsp_time_zone *zone; /* NULL without --timezone. */
  /* The log's messages may show how far its stamps are ahead of UTC, which overrides the zone. */
  bool has_shown_offset;
  int32_t shown_offset;
  bool guessed_zone, guessed_year;

  int first_year, year, month, day; /* Of the stamps that state no year; 0 before the first. */
  int64_t minute;                   /* The local one that `offsets` are for. */
  int32_t offsets[2];
  int64_t previous; /* In seconds since 1970. */
} tsp_log_timeline;

/* Fails if --timezone names no zone. */
tsp_status tsp_log_timeline_init(tsp_log_timeline *timeline, const tsp_import *import,
                                 tsp_error *err);

/* Gives a date its year, if it has none. False for the 29th of February in a year without one. */
bool tsp_log_timeline_date(tsp_log_timeline *timeline, tsp_stamp *stamp);

/* Nanoseconds since 1970 or since boot. A date must have its year. */
int64_t tsp_log_timeline_time(tsp_log_timeline *timeline, const tsp_stamp *stamp);

/* What has been guessed so far, as an origin's `assumption`, or NULL. */
const char *tsp_log_timeline_assumption(const tsp_log_timeline *timeline);
