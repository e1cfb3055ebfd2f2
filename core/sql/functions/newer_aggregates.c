/* newer_aggregates.c: string_agg and the percentiles, which SQLite gained after the oldest version
 * that we run on. SQLite zeroes the state of each at first, and always calls `final` last. */
#include <stdlib.h>

#include "core/sql/functions.h"
#include "core/sql/values.h"

typedef struct storage {
  void *data;
  size_t capacity; /* In bytes. */
} storage;

static bool reserve(sqlite3_context *context, storage *room, size_t size) {
  if (size <= room->capacity) return true;
  void *data = sqlite3_realloc64(room->data, 2 * size);
  if (data)
    *room = (storage){data, 2 * size};
  else
    sqlite3_result_error_nomem(context);
  return data != NULL;
}

static void *state_of(sqlite3_context *context, size_t size) {
  void *state = sqlite3_aggregate_context(context, (int)size);
  if (!state) sqlite3_result_error_nomem(context);
  return state;
}

/* A queue of pieces. Each is its two sizes, the separator that goes before it, and its text. */
typedef struct pieces {
  storage room;
  size_t first, end;
} pieces;

typedef struct piece_sizes {
  int separator, text;
} piece_sizes;

static void string_agg_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  pieces *state = state_of(context, sizeof *state);
  if (!state || sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
  tsp_str text = tsp_sqlite_text(argv[0]);
  tsp_str separator = tsp_sqlite_text(argv[1]);
  piece_sizes sizes = {(int)separator.size, (int)text.size};
  size_t end = state->end + sizeof sizes + separator.size + text.size;
  if (!reserve(context, &state->room, end)) return;
  char *at = (char *)state->room.data + state->end;
  memcpy(at, &sizes, sizeof sizes);
  memcpy(at + sizeof sizes, separator.data, separator.size);
  memcpy(at + sizeof sizes + separator.size, text.data, text.size);
  state->end = end;
}

/* The piece at `*at`, with its separator unless it is the first. Moves `*at` past it. */
static tsp_str take_piece(const pieces *state, size_t *at) {
  const char *data = (const char *)state->room.data + *at;
  piece_sizes sizes;
  memcpy(&sizes, data, sizeof sizes);
  tsp_str piece = {data + sizeof sizes, (size_t)sizes.separator + (size_t)sizes.text};
  size_t skipped = *at == state->first ? (size_t)sizes.separator : 0;
  *at += sizeof sizes + piece.size;
  return tsp_str_skip(piece, skipped);
}

static void string_agg_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  pieces *state = state_of(context, sizeof *state);
  if (!state || sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
  take_piece(state, &state->first);
  if (state->first < state->end / 2) return;
  char *data = state->room.data;
  state->end -= state->first;
  memmove(data, data + state->first, state->end);
  state->first = 0;
}

static void string_agg_value(sqlite3_context *context) {
  const pieces *state = sqlite3_aggregate_context(context, 0);
  if (!state || state->first == state->end) return;
  sqlite3_str *text = sqlite3_str_new(sqlite3_context_db_handle(context));
  for (size_t at = state->first; at < state->end;) {
    tsp_str piece = take_piece(state, &at);
    sqlite3_str_append(text, piece.data, (int)piece.size);
  }
  tsp_sqlite_result_built(context, text);
}

static void string_agg_final(sqlite3_context *context) {
  string_agg_value(context);
  pieces *state = sqlite3_aggregate_context(context, 0);
  if (state) sqlite3_free(state->room.data);
}

typedef struct sample {
  storage room; /* Of doubles. */
  size_t count;
  bool sorted; /* Once a window has asked for a value, the order is kept up. */
  bool has_fraction, discrete;
  double fraction;
} sample;

static bool is_number(int type) {
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static size_t count_below(const sample *state, double value) {
  const double *values = state->room.data;
  size_t low = 0;
  for (size_t high = state->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (values[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static int compare_reals(const void *a, const void *b) {
  double left = *(const double *)a;
  double right = *(const double *)b;
  return (left > right) - (left < right);
}

static void sort_sample(sample *state) {
  if (!state->sorted && state->count)
    qsort(state->room.data, state->count, sizeof(double), compare_reals);
  state->sorted = true;
}

/* The cause, if a row cannot join the sample. */
static const char *check_row(const sample *state, sqlite3_value *value, double fraction) {
  int type = sqlite3_value_type(value);
  if (!(fraction >= 0 && fraction <= 1))
    return "the fraction must be from 0 to 100 for percentile(), and from 0 to 1 for "
           "percentile_cont() and percentile_disc()";
  if (state->has_fraction && fraction != state->fraction)
    return "the fraction of a percentile must be the same for all rows";
  if (type != SQLITE_NULL && !(is_number(type) && isfinite(sqlite3_value_double(value))))
    return "the input to a median or percentile must be finite numbers";
  return NULL;
}

static void add_to_sample(sqlite3_context *context, sqlite3_value *value, double fraction,
                          bool discrete) {
  sample *state = state_of(context, sizeof *state);
  if (!state) return;
  const char *problem = check_row(state, value, fraction);
  if (problem) {
    sqlite3_result_error(context, problem, -1);
    return;
  }
  state->has_fraction = true;
  state->fraction = fraction;
  state->discrete = discrete;
  if (sqlite3_value_type(value) == SQLITE_NULL ||
      !reserve(context, &state->room, (state->count + 1) * sizeof(double)))
    return;
  double *values = state->room.data;
  double number = sqlite3_value_double(value);
  size_t at = state->sorted ? count_below(state, number) : state->count;
  memmove(values + at + 1, values + at, (state->count++ - at) * sizeof *values);
  values[at] = number;
}

static double number_or_nan(sqlite3_value *value) {
  return is_number(sqlite3_value_numeric_type(value)) ? sqlite3_value_double(value) : NAN;
}

static void median_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  add_to_sample(context, argv[0], 0.5, false);
}

static void percentile_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  add_to_sample(context, argv[0], number_or_nan(argv[1]) / 100, false);
}

static void continuous_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  add_to_sample(context, argv[0], number_or_nan(argv[1]), false);
}

static void discrete_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  add_to_sample(context, argv[0], number_or_nan(argv[1]), true);
}

static void sample_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  sample *state = state_of(context, sizeof *state);
  if (!state || sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
  sort_sample(state);
  double *values = state->room.data;
  size_t at = count_below(state, sqlite3_value_double(argv[0]));
  if (at < state->count)
    memmove(values + at, values + at + 1, (--state->count - at) * sizeof *values);
}

static void sample_value(sqlite3_context *context) {
  sample *state = sqlite3_aggregate_context(context, 0);
  if (!state || state->count == 0) return;
  sort_sample(state);
  const double *values = state->room.data;
  double position = state->fraction * (double)(state->count - 1);
  size_t below = (size_t)position;
  double beyond = state->discrete ? 0 : position - (double)below;
  double next = values[TSP_MIN(below + 1, state->count - 1)];
  sqlite3_result_double(context, values[below] + (next - values[below]) * beyond);
}

static void sample_final(sqlite3_context *context) {
  sample_value(context);
  sample *state = sqlite3_aggregate_context(context, 0);
  if (state) sqlite3_free(state->room.data);
}

/* The percentiles are optional in SQLite, so no version promises them. */
const tsp_function tsp_newer_aggregates[] = {
    {"string_agg", 2, 3044000, .step = string_agg_step, .inverse = string_agg_inverse,
     .value = string_agg_value, .final = string_agg_final},
    {"median", 1, .step = median_step, .inverse = sample_inverse, .value = sample_value,
     .final = sample_final},
    {"percentile", 2, .step = percentile_step, .inverse = sample_inverse, .value = sample_value,
     .final = sample_final},
    {"percentile_cont", 2, .step = continuous_step, .inverse = sample_inverse,
     .value = sample_value, .final = sample_final},
    {"percentile_disc", 2, .step = discrete_step, .inverse = sample_inverse, .value = sample_value,
     .final = sample_final},
    {0},
};
