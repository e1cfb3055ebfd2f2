#include "server/cli/quantities.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

typedef struct unit {
  const char *name;
  int64_t size;
} unit;

tsp_status tsp_parse_count(const char *what, const char *text, unsigned max, unsigned *out,
                           tsp_error *err) {
  unsigned long long number = strtoull(text, NULL, 10);
  if (!*text || text[strspn(text, DIGITS)] || number > max)
    return tsp_fail(err, TSP_BAD_INPUT, "%s must be a number from 0 to %u, not '%s'", what, max,
                    text);
  *out = (unsigned)number;
  return TSP_OK;
}

/* Adds a decimal number with one of the units, which end with a NULL name, and moves past both. */
static bool add_quantity(const char **text, const unit *units, int64_t *total) {
  const char *digits = *text;
  size_t whole = strspn(digits, DIGITS);
  const char *fraction = digits + whole + (digits[whole] == '.');
  size_t places = strspn(fraction, DIGITS);
  const char *name = fraction + places;
  size_t name_size = strcspn(name, DIGITS ".");
  while (units->name &&
         (strlen(units->name) != name_size || strncasecmp(units->name, name, name_size) != 0))
    units++;
  if (!units->name || whole + places == 0) return false;
  *text = name + name_size;

  int64_t part = 0;
  for (size_t i = places; i-- > 0;) part = (part + (fraction[i] - '0') * units->size) / 10;
  int64_t number = 0;
  for (size_t i = 0; i < whole; i++)
    if (__builtin_mul_overflow(number, 10, &number) ||
        __builtin_add_overflow(number, digits[i] - '0', &number))
      return false;
  return !__builtin_mul_overflow(number, units->size, &number) &&
         !__builtin_add_overflow(number, part, &number) &&
         !__builtin_add_overflow(*total, number, total);
}

tsp_status tsp_parse_duration(const char *what, const char *text, int64_t *ns, tsp_error *err) {
  static const unit units[] = {
      {"ns", 1},
      {"us", 1000},
      {"µs", 1000},
      {"ms", 1000000},
      {"s", 1000000000},
      {"m", 60000000000},
      {"min", 60000000000},
      {"h", 3600000000000},
      {"d", 86400000000000},
      {NULL, 0},
  };
  const char *rest = text + (*text == '-' || *text == '+');
  *ns = 0;
  if (strcmp(rest, "0") == 0) return TSP_OK;
  do {
    if (!add_quantity(&rest, units, ns))
      return tsp_fail(err, TSP_BAD_INPUT,
                      "%s needs a time with a unit (ns, us, ms, s, m, h or d), such as -1.5s, "
                      "not '%s'",
                      what, text);
  } while (*rest);
  if (*text == '-') *ns = -*ns;
  return TSP_OK;
}

#define BINARY_UNIT(letter, bits)                         \
  {letter, 1LL << (bits)}, {letter "B", 1LL << (bits)}, { \
    letter "iB", 1LL << (bits)                            \
  }

tsp_status tsp_parse_size(const char *what, const char *text, uint64_t *bytes, tsp_error *err) {
  static const unit units[] = {
      {"", 1},
      {"B", 1},
      BINARY_UNIT("K", 10),
      BINARY_UNIT("M", 20),
      BINARY_UNIT("G", 30),
      BINARY_UNIT("T", 40),
      {NULL, 0},
  };
  int64_t size = 0;
  const char *rest = text;
  if (!add_quantity(&rest, units, &size) || *rest || size == 0)
    return tsp_fail(err, TSP_BAD_INPUT, "%s needs a size, such as 512M or 2G, not '%s'", what,
                    text);
  *bytes = (uint64_t)size;
  return TSP_OK;
}
