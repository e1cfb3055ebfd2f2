/* parameters.h: the values that a caller gives for the `?`, `?2`, `:name`, `@name` and `$name` of
 * its statements. */
#pragma once

#include <sqlite3.h>

#include "core/sql/result.h"

typedef struct tsp_named_value {
  const char *name; /* Without its first sign. */
  tsp_value value;
} tsp_named_value;

/* All is borrowed until the statement is over. */
typedef struct tsp_parameters {
  const tsp_value *positional;
  size_t positional_count;
  const tsp_named_value *named; /* In the byte order of their names. */
  size_t named_count;
} tsp_parameters;

/* The value of a statement's parameter, or NULL if none was given. `number` counts from 1 as
 * SQLite does, and `spelling` is as SQLite gives it: NULL for a bare `?`. */
const tsp_value *tsp_parameters_find(const tsp_parameters *parameters, size_t number,
                                     const char *spelling);

/* Fails if a parameter has no value. Without `parameters`, all stay NULL. */
tsp_status tsp_parameters_bind(const tsp_parameters *parameters, sqlite3_stmt *statement,
                               tsp_error *err);
