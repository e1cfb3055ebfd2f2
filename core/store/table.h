/* table.h: how a table is declared, and a finished table.
 *
 * The storage, the SQL schema and the reference docs all come from the one declaration.
 * Threads: a finished table is immutable, so any number of readers. */
#pragma once

#include "core/store/column.h"

typedef enum tsp_column_source {
  TSP_SOURCE_STORED,
  TSP_SOURCE_ROW,   /* The row's own number. */
  TSP_SOURCE_COPY,  /* Another name for column `of[0]`. */
  TSP_SOURCE_SUM,   /* Column `of[0]` plus column `of[1]`, which are both stored. */
  TSP_SOURCE_INPUT, /* The capture that the row came from. */
} tsp_column_source;

typedef struct tsp_column_def {
  const char *name;
  tsp_type type;
  tsp_column_source source;
  uint16_t of[2];
  const char *doc;
} tsp_column_def;

typedef struct tsp_table_def {
  const char *name;
  const char *doc;
  const tsp_column_def *columns;
  size_t column_count;
} tsp_table_def;

typedef struct tsp_table {
  const tsp_table_def *def;
  const tsp_pool *strings; /* What the cells of its string columns name. */
  tsp_row row_count;
  const tsp_column *columns;                /* One for each of the declaration's. */
  _Atomic(struct tsp_index_slot *) indexes; /* NULL at first. See index.h. */
} tsp_table;
