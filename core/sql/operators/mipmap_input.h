/* mipmap_input.h: reads the arguments of a mipmap's CREATE VIRTUAL TABLE, and then its rows:
 *
 *   input [PARTITIONED column] [, table]
 *
 * With a `table` of the trace, the input only picks its rows by id, and they are used in place.
 * Without one, the input is copied, packed. All calls may unwind (see memory.h). */
#pragma once

#include "core/sql/catalog.h"
#include "core/sql/operators/mipmap.h"

typedef struct tsp_mipmap_definition {
  tsp_catalog *catalog;
  const char *module; /* Its name, for errors. */
  bool is_counter;
  const char *input;         /* As SQL: a name, or a SELECT in parentheses. */
  const char *partition;     /* Or NULL. */
  const tsp_relation *table; /* Or NULL. */
} tsp_mipmap_definition;

/* Needs the first three fields, and sets the others, in `memory`. */
tsp_status tsp_mipmap_parse(tsp_mipmap_definition *definition, const char *const *arguments,
                            int count, tsp_memory *memory, tsp_error *err);

/* Builds `out`, which needs its `memory`. Row r of its columns has the id `ids[r]`, or r if that is
 * left NULL. */
tsp_status tsp_mipmap_read(const tsp_mipmap_definition *definition, tsp_mipmap *out,
                           const tsp_column **ids, tsp_error *err);
