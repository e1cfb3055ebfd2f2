/* producer.h: lets the direct path take the rows of a span join or an interval intersection as a
 * columnar table, instead of through SQLite's cursor. The operators are in core/sql/operators.
 *
 * All calls may unwind (see memory.h). Threads: those of the session. */
#pragma once

#include "core/sql/catalog.h"

/* `column op constant`, which the query requires of every row that it uses. */
typedef struct tsp_producer_hint {
  size_t column;
  unsigned char op; /* SQLITE_INDEX_CONSTRAINT_EQ and so on. */
  tsp_value constant;
} tsp_producer_hint;

typedef struct tsp_producer_request {
  const bool *wanted; /* For each column. The others may be left all NULL. */
  /* Optional. They may spare work, but the caller must still apply them. */
  const tsp_producer_hint *hints;
  size_t hint_count;
} tsp_producer_request;

typedef struct tsp_producer tsp_producer;
struct tsp_producer {
  const char *const *column_names;
  const char *const *column_types; /* As declared to SQLite, or empty: they give the affinities. */
  size_t column_count;
  /* Computes the rows in the order that SQLite would get them, as a table in `memory` that has
   * exactly these columns, each typed by its values. `*out` is NULL if there can be no such table,
   * as when a column mixes types or an input is at fault: the statement is then for SQLite to run.
   * Ticks go to the catalog's pulse. It runs queries of its own, through execution.h. */
  tsp_status (*make)(const tsp_producer *self, const tsp_producer_request *request,
                     tsp_memory *memory, tsp_table **out, tsp_error *err);
};

/* The producer that a table's name means in a query now, or NULL. It lasts as long as `memory`. */
const tsp_producer *tsp_producer_find(tsp_catalog *catalog, const char *name, tsp_memory *memory);

/* The same for a function in a FROM clause. `call` runs from its name to its closing parenthesis.
 * `with` is the WITH clause whose tables the arguments may name, from that word to its last
 * parenthesis, or empty. Both are borrowed. */
const tsp_producer *tsp_producer_find_call(tsp_catalog *catalog, tsp_str call, tsp_str with,
                                           tsp_memory *memory);
