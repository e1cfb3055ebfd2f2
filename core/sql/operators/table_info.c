/* table_info.c: perfetto_table_info(name), which describes the columns of a columnar table in
 * Perfetto's terms. */
#include "core/sql/operators/table_function.h"
#include "core/sql/values.h"

enum { INFO_ID, INFO_TABLE_NAME, INFO_NAME, INFO_COL_TYPE, INFO_NULLABLE, INFO_SORTED };
enum { SORTED_AS_ID = 0, SORTED = 2, UNSORTED = 3 };

static bool counts_rows(const tsp_column *column) {
  if (column->type != TSP_INTEGER || !column->sorted) return false;
  for (tsp_row row = 0; row < column->row_count; row++)
    if (tsp_column_get(column, row) != row) return false;
  return true;
}

/* The narrowest that holds the column's values. */
static const char *type_name(const tsp_column *column) {
  if (column->type != TSP_INTEGER) return column->type == TSP_REAL ? "double" : "string";
  if (column->max == TSP_NULL || (column->min >= 0 && column->max <= UINT32_MAX)) return "uint32";
  return column->min >= INT32_MIN && column->max <= INT32_MAX ? "int32" : "int64";
}

static tsp_status table_info(tsp_table_call *call, tsp_error *err) {
  const char *name = tsp_sqlite_text(call->argv[0]).data;
  const tsp_relation *relation = tsp_catalog_resolve_any(call->catalog, name);
  if (!relation) return tsp_fail(err, TSP_BAD_INPUT, "Perfetto table '%s' not found", name);
  for (size_t i = 0; i < relation->column_count + relation->is_made; i++) {
    const tsp_column *column = &relation->table->columns[i];
    bool is_id = counts_rows(column);
    int order = column->sorted ? SORTED : UNSORTED;
    tsp_row row = tsp_rowset_add(&call->rows, 1);
    tsp_rowset_put(&call->rows, INFO_ID, row, tsp_integer_item(row));
    tsp_table_call_put_text(call, INFO_TABLE_NAME, row, name);
    tsp_table_call_put_text(call, INFO_NAME, row, relation->table->def->columns[i].name);
    tsp_table_call_put_text(call, INFO_COL_TYPE, row, is_id ? "id" : type_name(column));
    tsp_rowset_put(&call->rows, INFO_NULLABLE, row, tsp_integer_item(column->has_nulls));
    tsp_rowset_put(&call->rows, INFO_SORTED, row, tsp_integer_item(is_id ? SORTED_AS_ID : order));
  }
  return TSP_OK;
}

const tsp_table_function tsp_schema_functions[] = {
    {"perfetto_table_info", "t",
     .own_columns = "id INT, table_name TEXT, name TEXT, col_type TEXT, nullable INT, sorted INT",
     .fill = table_info},
    {0},
};
