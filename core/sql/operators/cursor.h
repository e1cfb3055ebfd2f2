/* cursor.h: what the virtual tables of all operators share. Each computes a row set in xFilter,
 * and this cursor then steps through it, or through the rows that match a join's key. */
#pragma once

#include "core/sql/operators/rowset.h"
#include "core/sql/pulse.h"

/* An operator's own cursor starts with this. */
typedef struct tsp_rowset_cursor {
  sqlite3_vtab_cursor base;
  tsp_rowset *rows;
  tsp_row_chain chain; /* Starts at the current row. */
} tsp_rowset_cursor;

int tsp_rowset_cursor_next(sqlite3_vtab_cursor *cursor);
int tsp_rowset_cursor_eof(sqlite3_vtab_cursor *cursor);
int tsp_rowset_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column);
int tsp_rowset_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *out);

/* For the initialiser of an sqlite3_module. */
#define TSP_ROWSET_CURSOR_METHODS                                 \
  .xNext = tsp_rowset_cursor_next, .xEof = tsp_rowset_cursor_eof, \
  .xColumn = tsp_rowset_cursor_column

/* Whether `colUsed` of xBestIndex includes a column. */
static inline bool tsp_column_is_used(uint64_t used, size_t column) {
  return used >> TSP_MIN(column, 63) & 1;
}

/* For xConnect: declares the table that the text describes, and releases the text. */
int tsp_operator_declare(sqlite3 *db, sqlite3_str *text);

/* For xBestIndex: makes the value of a hidden column argument number `argument` of xFilter, counted
 * from 1. False if this plan does not supply it. */
bool tsp_operator_take_argument(sqlite3_index_info *info, int column, int argument);

/* For xBestIndex, when a call lacks an argument. SQLite also plans each arm of an OR without the
 * arguments, so the plan cannot be refused: it becomes a last resort, with no text and with
 * `argument` as its number, and xFilter must fail if it is chosen. */
static inline int tsp_operator_plan_without_argument(sqlite3_index_info *info, int argument) {
  info->estimatedCost = 1e30;
  info->idxNum = argument;
  return SQLITE_OK;
}

/* For xBestIndex: sets the costs and `idxNum`. If a join equates one of the first `column_count`
 * columns with a key, that becomes argument number `argument` of xFilter, counted from 1. Otherwise
 * it takes on an order by one column, unless `orderByConsumed` is set. */
void tsp_rowset_plan_lookup(sqlite3_index_info *info, int column_count, int argument);

/* For xFilter: starts on the rows for that plan. `key` is where its argument would be. */
int tsp_rowset_cursor_start(tsp_rowset_cursor *cursor, tsp_rowset *rows, int plan,
                            sqlite3_value **key);

/* Runs work that may unwind (see memory.h), and returns its result in SQLite's terms. The words of
 * a failure replace `*message`. */
int tsp_operator_run(tsp_status (*work)(void *context, tsp_error *err), void *context,
                     char **message);

/* Counts rows that an operator has handled, and fails if the statement is to stop. */
static inline tsp_status tsp_operator_pulse(tsp_pulse *pulse, size_t rows) {
  enum { WORK_PER_ROW = 8 };
  return tsp_pulse_work(pulse, rows * WORK_PER_ROW) ? TSP_OK : TSP_CANCELLED;
}
