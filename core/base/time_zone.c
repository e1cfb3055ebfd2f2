/* A zone file lists changes of offset, and ends with a POSIX TZ rule for the times after them. */
#include "core/base/time_zone.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/buffer.h"
#include "core/base/calendar.h"
#include "core/base/macros.h"
#include "core/base/str.h"

enum { HOUR = 3600, HEADER_BYTES = 44, TYPE_BYTES = 6, MOST_FILE_BYTES = 64 << 10 };

/* Such as the last Sunday of March at 02:00. Week 5 is the last, and Sunday is 0. */
typedef struct yearly_change {
  int month, week, weekday;
  int32_t time;
} yearly_change;

struct tsp_time_zone {
  /* In the file: for each change a time and the index of a type, which starts with its offset. */
  const uint8_t *times, *type_indexes, *types;
  size_t change_count;
  bool has_rule, has_summer;
  int32_t standard, summer;
  yearly_change summer_start, summer_end;
};

static uint32_t big_endian_32(const uint8_t *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static int64_t change_time(const tsp_time_zone *zone, size_t index) {
  const uint8_t *at = zone->times + 8 * index;
  return (int64_t)((uint64_t)big_endian_32(at) << 32 | big_endian_32(at + 4));
}

static bool take(const char **text, char c) {
  if (**text != c) return false;
  ++*text;
  return true;
}

static bool take_number(const char **text, int most_digits, int *out) {
  int count = 0;
  for (*out = 0; count < most_digits && isdigit((unsigned char)**text); count++)
    *out = *out * 10 + *(*text)++ - '0';
  return count > 0;
}

/* [+-]h[:mm[:ss]] */
static bool take_time(const char **text, int32_t *out) {
  int sign = !take(text, '+') && take(text, '-') ? -1 : 1;
  int hours = 0, minutes = 0, seconds = 0;
  if (!take_number(text, 3, &hours)) return false;
  if (take(text, ':') && take_number(text, 2, &minutes) && take(text, ':'))
    take_number(text, 2, &seconds);
  *out = sign * (hours * HOUR + minutes * 60 + seconds);
  return true;
}

static bool take_abbreviation(const char **text) {
  const char *start = *text;
  if (take(text, '<')) {
    *text += strcspn(*text, ">");
    return take(text, '>');
  }
  while (isalpha((unsigned char)**text)) ++*text;
  return *text > start;
}

/* ,Mm.w.d[/time] */
static bool take_change(const char **text, yearly_change *out) {
  out->time = 2 * HOUR;
  return take(text, ',') && take(text, 'M') && take_number(text, 2, &out->month) &&
         out->month >= 1 && out->month <= 12 && take(text, '.') &&
         take_number(text, 1, &out->week) && take(text, '.') &&
         take_number(text, 1, &out->weekday) && (!take(text, '/') || take_time(text, &out->time));
}

/* Such as CET-1CEST,M3.5.0,M10.5.0/3, where offsets count westwards. */
static bool read_rule(const char *text, tsp_time_zone *zone) {
  int32_t west = 0;
  if (!take_abbreviation(&text) || !take_time(&text, &west)) return false;
  zone->standard = -west;
  zone->has_summer = take_abbreviation(&text);
  if (!zone->has_summer) return true;
  zone->summer = take_time(&text, &west) ? -west : zone->standard + HOUR;
  return take_change(&text, &zone->summer_start) && take_change(&text, &zone->summer_end);
}

/* The size of a header and its data, or 0 if `size` bytes do not hold them. */
static size_t block_size(const uint8_t *header, size_t size, size_t time_bytes) {
  if (size < HEADER_BYTES || memcmp(header, "TZif", 4) != 0) return 0;
  const size_t item_bytes[] = {1, 1, time_bytes + 4, time_bytes + 1, TYPE_BYTES, 1};
  uint64_t total = HEADER_BYTES;
  for (size_t i = 0; i < TSP_COUNT_OF(item_bytes); i++)
    total += (uint64_t)big_endian_32(header + 20 + 4 * i) * item_bytes[i];
  return total <= size ? (size_t)total : 0;
}

/* A NUL follows the bytes. The first block, of 32-bit times, is only for old readers. */
static bool read_zone(const uint8_t *bytes, size_t size, tsp_time_zone *zone) {
  size_t first = block_size(bytes, size, 4);
  size_t second = first ? block_size(bytes + first, size - first, 8) : 0;
  if (!second) return false;
  const uint8_t *header = bytes + first;
  size_t type_count = big_endian_32(header + 36);
  zone->change_count = big_endian_32(header + 32);
  zone->times = header + HEADER_BYTES;
  zone->type_indexes = zone->times + 8 * zone->change_count;
  zone->types = zone->type_indexes + zone->change_count;
  for (size_t i = 0; i < zone->change_count; i++)
    if (zone->type_indexes[i] >= type_count) return false;
  const char *footer = (const char *)header + second;
  zone->has_rule = take(&footer, '\n') && read_rule(footer, zone);
  return type_count > 0;
}

const char *tsp_time_zone_path(tsp_memory *memory, const char *name) {
  const char *folder = getenv("TZDIR");
  tsp_buffer path = {.memory = memory};
  tsp_buffer_printf(&path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
  return (const char *)path.data;
}

static bool read_named(tsp_memory *memory, const char *name, tsp_time_zone *zone) {
  if (!isalpha((unsigned char)*name) || strchr(name, '.')) return false;
  uint8_t *bytes = tsp_alloc(memory, MOST_FILE_BYTES + 1);
  FILE *file = fopen(tsp_time_zone_path(memory, name), "rb");
  if (!file) return false;
  size_t size = fread(bytes, 1, MOST_FILE_BYTES, file);
  fclose(file);
  return read_zone(bytes, size, zone);
}

/* UTC, or a sign and then HH:MM, HHMM or HH. */
static bool read_fixed(const char *name, tsp_time_zone *zone) {
  zone->has_rule = true;
  if (strcasecmp(name, "UTC") == 0 || strcmp(name, "Z") == 0) return true;
  int sign = *name == '-' ? -1 : 1, hours = 0, minutes = 0;
  if (!(take(&name, '+') || take(&name, '-')) || !take_number(&name, 2, &hours)) return false;
  if (take(&name, ':') || *name) {
    if (strlen(name) != 2 || !take_number(&name, 2, &minutes)) return false;
  }
  zone->standard = sign * (hours * HOUR + minutes * 60);
  return !*name && hours < 24 && minutes < 60;
}

tsp_status tsp_time_zone_open(tsp_memory *memory, const char *name, const tsp_time_zone **out,
                              tsp_error *err) {
  tsp_time_zone *zone = TSP_NEW(memory, tsp_time_zone);
  if (!read_fixed(name, zone) && !read_named(memory, name, zone))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "--timezone: unknown zone '%s'. Give a name from the system's tzdata, such as "
                    "Asia/Tokyo, or UTC, or an offset such as +09:00",
                    name);
  *out = zone;
  return TSP_OK;
}

/* As the zone's clocks show it just before. */
static int64_t local_time_of(const yearly_change *change, int year) {
  enum { THURSDAY = 4 }; /* 1970 began on one. */
  int64_t first = tsp_days_of_date(year, change->month, 1);
  int64_t day = ((change->weekday - THURSDAY - first) % 7 + 7) % 7 + 7LL * (change->week - 1);
  if (day >= tsp_month_days(year, change->month)) day -= 7;
  return (first + day) * TSP_DAY_SECONDS + change->time;
}

static int32_t offset_by_rule(const tsp_time_zone *zone, int64_t utc) {
  if (!zone->has_summer) return zone->standard;
  int year = tsp_year_of(utc + zone->standard);
  int64_t start = local_time_of(&zone->summer_start, year) - zone->standard;
  int64_t end = local_time_of(&zone->summer_end, year) - zone->summer;
  bool is_summer = start < end ? utc >= start && utc < end : utc >= start || utc < end;
  return is_summer ? zone->summer : zone->standard;
}

int32_t tsp_time_zone_offset(const tsp_time_zone *zone, int64_t utc) {
  size_t passed = 0;
  for (size_t end = zone->change_count; passed < end;) {
    size_t middle = passed + (end - passed) / 2;
    if (change_time(zone, middle) <= utc)
      passed = middle + 1;
    else
      end = middle;
  }
  if (passed == zone->change_count && zone->has_rule) return offset_by_rule(zone, utc);
  size_t type = passed ? zone->type_indexes[passed - 1] : 0;
  return (int32_t)big_endian_32(zone->types + TYPE_BYTES * type);
}

void tsp_time_zone_offsets_of_local(const tsp_time_zone *zone, int64_t local, int32_t offsets[2]) {
  int32_t before = tsp_time_zone_offset(zone, local - TSP_DAY_SECONDS);
  int32_t after = tsp_time_zone_offset(zone, local + TSP_DAY_SECONDS);
  bool fits_before = tsp_time_zone_offset(zone, local - before) == before;
  bool fits_after = tsp_time_zone_offset(zone, local - after) == after;
  offsets[0] = fits_after && !fits_before ? after : before;
  offsets[1] = fits_after ? after : before;
}
