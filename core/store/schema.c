#include "core/store/schema.h"

#define FROM_STORED    \
  TSP_SOURCE_STORED, { \
    0                  \
  }
#define FROM_ROW    \
  TSP_SOURCE_ROW, { \
    0               \
  }
#define FROM_COPY(table, column) \
  TSP_SOURCE_COPY, {             \
    TSP_COL_##table##_##column   \
  }
#define FROM_SUM(table, a, b)                    \
  TSP_SOURCE_SUM, {                              \
    TSP_COL_##table##_##a, TSP_COL_##table##_##b \
  }

#define INPUT_COLUMN \
  { TSP_INPUT_COLUMN, TSP_INTEGER, TSP_SOURCE_INPUT, {0}, "Its row of trace_input" }

#define AS_COLUMN(table, column, type, source, doc) {#column, TSP_##type, FROM_##source, doc},
#define AS_COLUMNS(table, columns, doc) \
  static const tsp_column_def table##_columns[] = {columns(AS_COLUMN, table) INPUT_COLUMN};
TSP_TABLES(AS_COLUMNS)

#define AS_TABLE(table, columns, doc) {#table, doc, table##_columns, TSP_COUNT_OF(table##_columns)},
const tsp_table_def tsp_schema[TSP_TABLE_COUNT] = {TSP_TABLES(AS_TABLE)};
