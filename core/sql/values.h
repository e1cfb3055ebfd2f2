/* values.h: values on their way out of SQLite and into it. */
#pragma once

#include <sqlite3.h>

#include "core/sql/result.h"

/* The value as text, whatever its type. Borrowed until the value changes. */
static inline tsp_str tsp_sqlite_text(sqlite3_value *value) {
  const char *text = (const char *)sqlite3_value_text(value);
  return text ? (tsp_str){text, (size_t)sqlite3_value_bytes(value)} : TSP_STR("");
}

/* Bytes are borrowed until the value changes. */
static inline tsp_value tsp_sqlite_value(sqlite3_value *value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return (tsp_value){TSP_VALUE_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT: return (tsp_value){TSP_VALUE_REAL, .real = sqlite3_value_double(value)};
    case SQLITE_TEXT: return (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_sqlite_text(value)};
    case SQLITE_BLOB: {
      const char *blob = sqlite3_value_blob(value);
      tsp_str bytes = {blob ? blob : "", blob ? (size_t)sqlite3_value_bytes(value) : 0};
      return (tsp_value){TSP_VALUE_BLOB, .bytes = bytes};
    }
    default: return (tsp_value){.type = TSP_VALUE_NULL};
  }
}

/* The value as a column of `type` sees it in a comparison, unless it comes from a column with
 * another affinity: text that spells a number is one to a numeric column, and a number is text to a
 * string column. Unwinds when memory runs out (see memory.h). */
static inline tsp_value tsp_sqlite_operand(sqlite3_value *value, tsp_type type) {
  tsp_value operand = tsp_sqlite_value(value);
  if (type == TSP_STRING) {
    if (operand.type == TSP_VALUE_INTEGER || operand.type == TSP_VALUE_REAL)
      operand = (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_sqlite_text(value)};
  } else if (operand.type == TSP_VALUE_TEXT) {
    sqlite3_value *copy = sqlite3_value_dup(value);
    if (!copy) tsp_out_of_memory();
    if (sqlite3_value_numeric_type(copy) != SQLITE_TEXT) operand = tsp_sqlite_value(copy);
    sqlite3_value_free(copy);
  }
  return operand;
}

static inline void tsp_sqlite_result_cell(sqlite3_context *context, tsp_cell cell, tsp_type type,
                                          const tsp_pool *strings) {
  if (cell == TSP_NULL) return; /* The result starts as NULL. */
  if (type == TSP_INTEGER) {
    sqlite3_result_int64(context, cell);
  } else if (type == TSP_REAL) {
    sqlite3_result_double(context, tsp_cell_real(cell));
  } else if (TSP_UNLIKELY(type == TSP_BOXED_INTEGER)) {
    sqlite3_result_int64(context, tsp_cell_unbox(cell, strings));
  } else if (TSP_UNLIKELY(type == TSP_BLOB)) {
    tsp_str bytes = tsp_pool_text(strings, tsp_cell_string(cell));
    sqlite3_result_blob(context, bytes.data, (int)bytes.size, SQLITE_STATIC);
  } else {
    /* Given a size, SQLite would copy the text later just to end it with a NUL. */
    tsp_str text = tsp_pool_text(strings, tsp_cell_string(cell));
    int size = strlen(text.data) == text.size ? -1 : (int)text.size;
    sqlite3_result_text(context, text.data, size, SQLITE_STATIC);
  }
}

/* Makes the text the result, and releases its builder. */
static inline void tsp_sqlite_result_built(sqlite3_context *context, sqlite3_str *builder) {
  int problem = sqlite3_str_errcode(builder);
  int size = sqlite3_str_length(builder);
  char *text = sqlite3_str_finish(builder);
  sqlite3_result_text(context, text ? text : "", text ? size : 0,
                      text ? sqlite3_free : SQLITE_STATIC);
  if (problem == SQLITE_TOOBIG) sqlite3_result_error_toobig(context);
  if (problem == SQLITE_NOMEM) sqlite3_result_error_nomem(context);
}

/* Text and blobs are borrowed until the parameter is bound again. Returns SQLite's result. */
static inline int tsp_sqlite_bind(sqlite3_stmt *statement, int number, tsp_value value) {
  tsp_str bytes = value.bytes;
  switch (value.type) {
    case TSP_VALUE_INTEGER: return sqlite3_bind_int64(statement, number, value.integer);
    case TSP_VALUE_REAL: return sqlite3_bind_double(statement, number, value.real);
    case TSP_VALUE_TEXT:
      return sqlite3_bind_text64(statement, number, bytes.size ? bytes.data : "", bytes.size,
                                 SQLITE_STATIC, SQLITE_UTF8);
    case TSP_VALUE_BLOB:
      return sqlite3_bind_blob64(statement, number, bytes.size ? bytes.data : "", bytes.size,
                                 SQLITE_STATIC);
    default: return sqlite3_bind_null(statement, number);
  }
}

/* Steps through a statement, and sends its rows unless `sink` is NULL. Returns the sink's failure,
 * and otherwise leaves SQLite's last result. May unwind (see memory.h). */
static inline tsp_status tsp_sqlite_send_rows(sqlite3_stmt *statement, tsp_sink *sink,
                                              tsp_memory *memory, int *result, tsp_error *err) {
  size_t count = sink ? (size_t)sqlite3_column_count(statement) : 0;
  tsp_value *values = tsp_alloc(memory, count * sizeof *values);
  tsp_vector *columns = tsp_alloc(memory, count * sizeof *columns);
  for (size_t i = 0; i < count; i++) columns[i].values = &values[i];
  while ((*result = sqlite3_step(statement)) == SQLITE_ROW) {
    for (size_t i = 0; i < count; i++)
      values[i] = tsp_sqlite_value(sqlite3_column_value(statement, (int)i));
    if (count) TSP_TRY(sink->rows(sink, columns, 1, err));
  }
  return TSP_OK;
}
