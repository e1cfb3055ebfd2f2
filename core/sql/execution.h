/* execution.h: runs one statement of SQLite's own dialect.
 *
 * SQLite prepares every statement, which settles its errors and its column names. The direct path
 * then gets the first chance to produce the rows, and SQLite runs whatever it declines.
 *
 * `sql` is a part of `text`, in which errors are located. All calls may unwind (see memory.h). */
#pragma once

#include "core/sql/catalog.h"
#include "core/sql/source.h"

typedef struct tsp_query {
  tsp_catalog *catalog;
  tsp_memory *memory; /* Owns the rest. */
  const tsp_text *text;
  tsp_str sql;
  tsp_str respelled;       /* As SQLite read it. */
  sqlite3_stmt *statement; /* NULL if there was only space. */
  const char **column_names;
  size_t column_count;
  bool explains_path; /* It began with EXPLAIN PATH, which `sql` no longer does. */
} tsp_query;

/* Needs the first four fields, and sets the others. */
tsp_status tsp_query_prepare(tsp_query *query, tsp_error *err);

/* Sends the rows to the sink, which has been begun. NULL discards them. Ticks go to the pulse. */
tsp_status tsp_query_run(const tsp_query *query, tsp_sink *sink, tsp_error *err);
