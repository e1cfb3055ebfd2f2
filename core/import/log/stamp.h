/* stamp.h: takes the times that logs print off a text. A call that returns false has taken nothing.
 *
 * These check only the shape; tsp_stamp_is_possible() checks the values. */
#pragma once

#include <stdint.h>

#include "core/base/str.h"

#define TSP_SECOND_NS 1000000000LL

/* Nanoseconds since 1970 fit in 64 bits until 2262. */
enum { TSP_FIRST_YEAR = 1969, TSP_LAST_YEAR = 2261 };

typedef enum tsp_stamp_kind {
  TSP_STAMP_UPTIME,
  TSP_STAMP_UNIX,
  TSP_STAMP_DATE,
} tsp_stamp_kind;

typedef struct tsp_stamp {
  int64_t ns;   /* In a date, since midnight. Negative if the time is impossible. */
  int32_t zone; /* Seconds ahead of UTC. */
  uint16_t year;
  uint8_t month, day;
  uint8_t kind, fraction_digits;
  bool has_year, has_zone;
} tsp_stamp;

/* 12.345, as a TSP_STAMP_UPTIME. */
bool tsp_take_seconds_stamp(tsp_str *text, tsp_stamp *out);

/* [2019-]05-09 20:02:30[.123][+09:00]. Also with slashes, a T, a comma, Z, or " +0900". */
bool tsp_take_numeric_stamp(tsp_str *text, tsp_stamp *out);

/* [Thu ]May  9 20:02:30[ 2019] */
bool tsp_take_ctime_stamp(tsp_str *text, tsp_stamp *out);

/* Thu, 09 May 2019 20:02:30 +0000 */
bool tsp_take_mail_stamp(tsp_str *text, tsp_stamp *out);

bool tsp_stamp_is_possible(const tsp_stamp *stamp);
