/* calendar.h: arithmetic on Gregorian dates, for years from 1. Months and days count from 1. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TSP_DAY_SECONDS = 86400 };

static inline bool tsp_is_leap_year(int year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int tsp_month_days(int year, int month) {
  static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return days[month - 1] + (month == 2 && tsp_is_leap_year(year));
}

/* Days since 1970 began. A day past the end of its month runs on into the next. */
static inline int64_t tsp_days_of_date(int year, int month, int day) {
  enum { DAYS_BEFORE_1970 = 719162 };
  static const uint16_t before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  int64_t past = year - 1;
  return past * 365 + past / 4 - past / 100 + past / 400 - DAYS_BEFORE_1970 + before[month - 1] +
         (month > 2 && tsp_is_leap_year(year)) + day - 1;
}

/* The year of a time in seconds since 1970, which must be within 10,000 years of it. */
static inline int tsp_year_of(int64_t seconds) {
  enum { MEAN_YEAR_SECONDS = 31556952 };
  int year = 1971 + (int)(seconds / MEAN_YEAR_SECONDS);
  while (tsp_days_of_date(year, 1, 1) * TSP_DAY_SECONDS > seconds) year--;
  return year;
}
