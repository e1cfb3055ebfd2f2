/* newer_scalars.c: scalar functions that SQLite gained or mended after the oldest version that we
 * run on. */
#include <stdio.h>
#include <stdlib.h>

#include "core/sql/functions.h"
#include "core/sql/values.h"

static void join(sqlite3_context *context, tsp_str separator, int count, sqlite3_value **values) {
  sqlite3_str *text = sqlite3_str_new(sqlite3_context_db_handle(context));
  bool first = true;
  for (int i = 0; i < count; i++) {
    if (sqlite3_value_type(values[i]) == SQLITE_NULL) continue;
    tsp_str piece = tsp_sqlite_text(values[i]);
    if (!first) sqlite3_str_append(text, separator.data, (int)separator.size);
    sqlite3_str_append(text, piece.data, (int)piece.size);
    first = false;
  }
  tsp_sqlite_result_built(context, text);
}

static void concat(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (argc < 1)
    sqlite3_result_error(context, "wrong number of arguments to function concat()", -1);
  else
    join(context, TSP_STR(""), argc, argv);
}

static void concat_ws(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (argc < 2)
    sqlite3_result_error(context, "wrong number of arguments to function concat_ws()", -1);
  else if (sqlite3_value_type(argv[0]) != SQLITE_NULL)
    join(context, tsp_sqlite_text(argv[0]), argc - 1, argv + 1);
}

static void octet_length(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  if (sqlite3_value_type(argv[0]) != SQLITE_NULL)
    sqlite3_result_int(context, sqlite3_value_bytes(argv[0]));
}

/* Pairs of a condition and a value, then perhaps a value for when no condition holds. */
static void choose(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (argc < 2) {
    sqlite3_result_error(context, "wrong number of arguments to function if()", -1);
    return;
  }
  int i = 0;
  while (i + 1 < argc && sqlite3_value_double(argv[i]) == 0) i += 2;
  if (i < argc) sqlite3_result_value(context, argv[TSP_MIN(i + 1, argc - 1)]);
}

/* Rounds the real's exact value, with halves going away from zero. Older versions of SQLite round
 * up what is just below a half, as 2.675 is. */
static void round_to_digits(sqlite3_context *context, int argc, sqlite3_value **argv) {
  enum { MAX_DIGITS = 30 };
  (void)argc;
  if (sqlite3_value_type(argv[0]) == SQLITE_NULL || sqlite3_value_type(argv[1]) == SQLITE_NULL)
    return;
  int digits = (int)TSP_MAX(0, TSP_MIN(sqlite3_value_int64(argv[1]), MAX_DIGITS));
  double real = sqlite3_value_double(argv[0]);
  if (digits == 0) {
    real = round(real);
  } else if (fabs(real) < 0x1p52) {
    bool is_half = fmod(ldexp(fabs(real), digits + 1), 2) == 1; /* printf would go to even. */
    char text[64];
    (void)snprintf(text, sizeof text, "%.*f", digits, is_half ? nextafter(real, real * 2) : real);
    real = strtod(text, NULL);
  }
  sqlite3_result_double(context, real + 0.0); /* Never -0.0. */
}

/* SQLite's own iif() of three arguments is left in place: it evaluates only the branch taken. */
const tsp_function tsp_newer_scalars[] = {
    {"concat", -1, 3044000, .call = concat},
    {"concat_ws", -1, 3044000, .call = concat_ws},
    {"octet_length", 1, 3043000, .call = octet_length},
    {"round", 2, 3046000, .call = round_to_digits},
    {"if", -1, 3049000, .call = choose},
    {"iif", 2, 3048000, .call = choose},
    {"iif", 4, 3049000, .call = choose},
    {"iif", 5, 3049000, .call = choose},
    {"iif", 6, 3049000, .call = choose},
    {"iif", 7, 3049000, .call = choose},
    {0},
};
