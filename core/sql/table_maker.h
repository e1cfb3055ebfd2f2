/* table_maker.h: a sink that stores the rows it is given as a columnar table.
 *
 * A column takes its type from its values. Integers mixed with reals become reals; any other mix is
 * an error. The table has one more column, `_auto_id`, which numbers the rows.
 *
 * All calls, the sink's included, may unwind (see memory.h). */
#pragma once

#include "core/sql/result.h"
#include "core/store/builder.h"

typedef struct tsp_table_maker {
  tsp_sink sink; /* Has only `rows`. */
  bool failed;   /* The values were at fault. */
  bool is_exact; /* Set it to refuse any mix of types, and what only opaque columns hold. */
  tsp_table_def *def;
  tsp_column_def *columns;
  struct tsp_column_state *states;
  size_t column_count;
  tsp_pool *strings;
  tsp_builder builder;
} tsp_table_maker;

/* The table goes into `memory`, with copies of the names. `scratch` is needed until it is finished.
 */
void tsp_table_maker_init(tsp_table_maker *maker, const char *name, const char *const *column_names,
                          size_t column_count, tsp_memory *memory, tsp_memory *scratch);

/* Before any row: has a column start out as that type. */
void tsp_table_maker_declare(tsp_table_maker *maker, size_t column, tsp_type type);

tsp_table *tsp_table_maker_finish(tsp_table_maker *maker);
