/* schema.h: the tables that every trace has.
 *
 * Each is declared once, in tables/, as a list of columns:
 *
 *   X(T, name, TYPE, source, "what it holds")
 *
 * where TYPE is INTEGER, REAL or STRING, and the source is STORED, ROW, COPY(T, column) or
 * SUM(T, column, column). From that come the enumerators TSP_TABLE_slice and TSP_COL_slice_ts, the
 * storage, the SQL schema and the reference docs. */
#pragma once

#include "core/store/table.h"
#include "core/store/tables/android.h"
#include "core/store/tables/events.h"
#include "core/store/tables/io.h"
#include "core/store/tables/logs.h"
#include "core/store/tables/profiles.h"
#include "core/store/tables/system.h"
#include "core/store/tables/trace.h"
#include "core/store/tables/tracks.h"

#define TSP_TABLES(X)   \
  TSP_EVENT_TABLES(X)   \
  TSP_TRACK_TABLES(X)   \
  TSP_SYSTEM_TABLES(X)  \
  TSP_IO_TABLES(X)      \
  TSP_PROFILE_TABLES(X) \
  TSP_ANDROID_TABLES(X) \
  TSP_LOG_TABLES(X)     \
  TSP_TRACE_TABLES(X)

#define TSP_AS_TABLE_ID(table, columns, doc) TSP_TABLE_##table,
typedef enum tsp_table_id { TSP_TABLES(TSP_AS_TABLE_ID) TSP_TABLE_COUNT } tsp_table_id;

#define TSP_AS_COLUMN_ID(table, column, type, source, doc) TSP_COL_##table##_##column,
#define TSP_AS_COLUMN_IDS(table, columns, doc) enum { columns(TSP_AS_COLUMN_ID, table) };
TSP_TABLES(TSP_AS_COLUMN_IDS)

/* Every table has this after its declared columns. SQL hides it from `*`. */
#define TSP_INPUT_COLUMN "input_id"

extern const tsp_table_def tsp_schema[TSP_TABLE_COUNT];
