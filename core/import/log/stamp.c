#include "core/import/log/stamp.h"

#include "core/base/calendar.h"
#include "core/base/take.h"

enum { ANY_LEAP_YEAR = 2000 };
#define MOST_SECONDS 9000000000ULL

static TSP_ALWAYS_INLINE bool take_fixed(tsp_str *text, size_t digits, unsigned *out) {
  if (text->size < digits) return false;
  unsigned value = 0;
  for (size_t i = 0; i < digits; i++) {
    unsigned digit = (unsigned char)text->data[i] - (unsigned)'0';
    if (digit > 9) return false;
    value = value * 10 + digit;
  }
  *text = tsp_str_skip(*text, digits);
  *out = value;
  return true;
}

/* A point or a comma and then digits, if they are there. Returns nanoseconds. */
static TSP_ALWAYS_INLINE int64_t take_fraction(tsp_str *text, tsp_stamp *out) {
  static const int32_t units[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
  tsp_str rest = *text;
  if (!tsp_take_char(&rest, '.') && !tsp_take_char(&rest, ',')) return 0;
  int64_t ns = 0;
  size_t count = 0;
  for (unsigned digit = 0; take_fixed(&rest, 1, &digit); *text = rest)
    if (count < TSP_COUNT_OF(units)) ns += (int64_t)digit * units[count++];
  out->fraction_digits = (uint8_t)count;
  return ns;
}

bool tsp_take_seconds_stamp(tsp_str *text, tsp_stamp *out) {
  tsp_str rest = *text;
  uint64_t seconds = 0;
  *out = (tsp_stamp){.kind = TSP_STAMP_UPTIME};
  if (!tsp_take_digits(&rest, 10, &seconds)) return false;
  int64_t fraction = take_fraction(&rest, out);
  if (out->fraction_digits == 0) return false;
  out->ns = seconds < MOST_SECONDS ? (int64_t)seconds * TSP_SECOND_NS + fraction : -1;
  *text = rest;
  return true;
}

static TSP_ALWAYS_INLINE bool take_time_of_day(tsp_str *text, tsp_stamp *out) {
  unsigned hour = 0, minute = 0, second = 0;
  if (!take_fixed(text, 2, &hour) || !tsp_take_char(text, ':') || !take_fixed(text, 2, &minute) ||
      !tsp_take_char(text, ':') || !take_fixed(text, 2, &second))
    return false;
  out->ns = (hour * 3600 + minute * 60 + second) * TSP_SECOND_NS + take_fraction(text, out);
  if (hour > 23 || minute > 59 || second > 60) out->ns = -1;
  return true;
}

static TSP_ALWAYS_INLINE void take_zone(tsp_str *text, tsp_stamp *out) {
  out->has_zone = tsp_take_char(text, 'Z');
  if (out->has_zone) return;
  tsp_str rest = *text;
  unsigned hours = 0, minutes = 0;
  tsp_take_char(&rest, ' ');
  bool is_west = tsp_take_char(&rest, '-');
  if ((!is_west && !tsp_take_char(&rest, '+')) || !take_fixed(&rest, 2, &hours)) return;
  tsp_take_char(&rest, ':');
  if (!take_fixed(&rest, 2, &minutes)) return;
  if (hours > 23 || minutes > 59) out->ns = -1;
  out->zone = (int32_t)(hours * 3600 + minutes * 60) * (is_west ? -1 : 1);
  out->has_zone = true;
  *text = rest;
}

static TSP_ALWAYS_INLINE bool take_year(tsp_str *text, tsp_stamp *out) {
  unsigned year = 0;
  out->has_year = take_fixed(text, 4, &year);
  out->year = (uint16_t)year;
  return out->has_year;
}

static TSP_ALWAYS_INLINE bool take_date_separator(tsp_str *text) {
  return tsp_take_char(text, '-') || tsp_take_char(text, '/');
}

bool tsp_take_numeric_stamp(tsp_str *text, tsp_stamp *out) {
  tsp_str rest = *text;
  unsigned month = 0, day = 0;
  *out = (tsp_stamp){.kind = TSP_STAMP_DATE};
  if (take_year(&rest, out) && !take_date_separator(&rest)) return false;
  if (!take_fixed(&rest, 2, &month) || !take_date_separator(&rest) || !take_fixed(&rest, 2, &day) ||
      !(tsp_take_char(&rest, ' ') || tsp_take_char(&rest, 'T')) || !take_time_of_day(&rest, out))
    return false;
  take_zone(&rest, out);
  out->month = (uint8_t)month;
  out->day = (uint8_t)day;
  *text = rest;
  return true;
}

/* One of the three-letter `names` and the spaces after it. Returns its place from 1, or 0. */
static uint8_t take_name(tsp_str *text, tsp_str names) {
  for (size_t at = 0; text->size >= 3 && at < names.size; at += 3) {
    if (memcmp(text->data, names.data + at, 3) != 0) continue;
    *text = tsp_str_skip(*text, 3);
    tsp_take_char(text, ',');
    tsp_take_spaces(text);
    return (uint8_t)(at / 3 + 1);
  }
  return 0;
}

static void skip_weekday(tsp_str *text) {
  take_name(text, TSP_STR("MonTueWedThuFriSatSun"));
}

static bool take_month_name(tsp_str *text, tsp_stamp *out) {
  out->month = take_name(text, TSP_STR("JanFebMarAprMayJunJulAugSepOctNovDec"));
  return out->month != 0;
}

static bool take_day(tsp_str *text, tsp_stamp *out) {
  unsigned day = 0;
  if (!take_fixed(text, 2, &day) && !take_fixed(text, 1, &day)) return false;
  out->day = (uint8_t)day;
  return tsp_take_spaces(text);
}

bool tsp_take_ctime_stamp(tsp_str *text, tsp_stamp *out) {
  tsp_str rest = *text;
  *out = (tsp_stamp){.kind = TSP_STAMP_DATE};
  skip_weekday(&rest);
  if (!take_month_name(&rest, out) || !take_day(&rest, out) || !take_time_of_day(&rest, out))
    return false;
  *text = rest;
  if (tsp_take_spaces(&rest) && take_year(&rest, out)) *text = rest;
  return true;
}

bool tsp_take_mail_stamp(tsp_str *text, tsp_stamp *out) {
  tsp_str rest = *text;
  *out = (tsp_stamp){.kind = TSP_STAMP_DATE};
  skip_weekday(&rest);
  if (!take_day(&rest, out) || !take_month_name(&rest, out) || !take_year(&rest, out) ||
      !tsp_take_spaces(&rest) || !take_time_of_day(&rest, out))
    return false;
  take_zone(&rest, out);
  *text = rest;
  return true;
}

bool tsp_stamp_is_possible(const tsp_stamp *stamp) {
  if (stamp->ns < 0) return false;
  if (stamp->kind != TSP_STAMP_DATE) return true;
  int year = stamp->has_year ? stamp->year : ANY_LEAP_YEAR;
  return year >= TSP_FIRST_YEAR && year <= TSP_LAST_YEAR && stamp->month >= 1 &&
         stamp->month <= 12 && stamp->day >= 1 && stamp->day <= tsp_month_days(year, stamp->month);
}
