/* hashes.c: the hashes whose values equal Perfetto's. */
#include <inttypes.h>
#include <stdio.h>

#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "core/store/lookup.h"

#define FNV_START 0xcbf29ce484222325U

static uint64_t fnv1a(uint64_t hash, uint8_t byte) {
  return (hash ^ byte) * 0x100000001b3U;
}

static uint64_t add_text(uint64_t hash, const char *text) {
  for (const char *at = text; at && *at; at++) hash = fnv1a(hash, (uint8_t)*at);
  return hash;
}

/* FNV-1a over the arguments' bytes, an integer's lowest first. People store these values. */
static tsp_status hash(const tsp_call *call, tsp_error *err) {
  uint64_t result = FNV_START;
  for (int i = 0; i < call->argc; i++) {
    tsp_value value = tsp_sqlite_value(call->argv[i]);
    if (value.type == TSP_VALUE_INTEGER) {
      for (int shift = 0; shift < 64; shift += 8)
        result = fnv1a(result, (uint8_t)((uint64_t)value.integer >> shift));
    } else if (value.type == TSP_VALUE_TEXT) {
      result = add_text(result, value.bytes.data);
    } else {
      return tsp_fail(err, TSP_BAD_INPUT, "hash: argument %d must be an integer or text%s", i + 1,
                      value.type == TSP_VALUE_NULL ? ", not NULL" : "");
    }
  }
  sqlite3_result_int64(call->context, (int64_t)result);
  return TSP_OK;
}

static uint64_t add_column(uint64_t hash, const tsp_trace *trace, size_t column, tsp_row slice) {
  tsp_cell text = tsp_table_cell(&trace->tables[TSP_TABLE_slice], column, slice);
  if (text == TSP_NULL) return hash;
  return add_text(hash, tsp_pool_text(&trace->strings, (uint32_t)text).data);
}

/* Adds the hash of a slice's "category|name", in decimal. */
static uint64_t add_slice(uint64_t hash, const tsp_trace *trace, tsp_row slice) {
  uint64_t own = add_column(FNV_START, trace, TSP_COL_slice_category, slice);
  own = add_column(fnv1a(own, '|'), trace, TSP_COL_slice_name, slice);
  char digits[sizeof "-9223372036854775808"];
  (void)snprintf(digits, sizeof digits, "%" PRId64, (int64_t)own);
  return add_text(hash, digits);
}

/* Over the slice, then its ancestors from the root, with bars between. NULL for an unknown id. */
static tsp_status slice_stack_id(const tsp_call *call, tsp_error *err) {
  (void)err;
  tsp_catalog *catalog = call->catalog;
  const tsp_table *slices = &catalog->trace->tables[TSP_TABLE_slice];
  uint64_t slice = (uint64_t)sqlite3_value_int64(call->argv[0]);
  if (slice >= slices->row_count) return TSP_OK;
  if (!*call->state) *call->state = TSP_NEW(catalog->memory, tsp_row_array);
  tsp_row_array *lineage = *call->state;
  tsp_table_lineage(slices, TSP_COL_slice_parent_id, (tsp_row)slice, catalog->memory, lineage);
  uint64_t result = add_slice(FNV_START, catalog->trace, (tsp_row)slice);
  for (size_t i = lineage->count - 1; i > 0; i--)
    result = add_slice(fnv1a(result, '|'), catalog->trace, lineage->items[i]);
  sqlite3_result_int64(call->context, (int64_t)result);
  return tsp_pulse_work(&catalog->pulse, lineage->count) ? TSP_OK : TSP_CANCELLED;
}

const tsp_function tsp_hash_functions[] = {
    {"hash", -1, .run = hash},
    {"__slice_stack_id", 1, .run = slice_stack_id, .types = "i"},
    {0},
};
