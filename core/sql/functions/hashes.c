/* hashes.c: the hashes whose values equal Perfetto's. */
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

/* A parent is stored before its children, so each slice's hash goes on from one that is known. */
static uint64_t *hash_stacks(const tsp_catalog *catalog) {
  const tsp_table *slices = &catalog->trace->tables[TSP_TABLE_slice];
  uint64_t *hashes = tsp_alloc(catalog->memory, slices->row_count * sizeof *hashes);
  for (tsp_row row = 0; row < slices->row_count; row++) {
    tsp_row parent = tsp_table_follow(slices, TSP_COL_slice_parent_id, row, slices);
    uint64_t value = parent == TSP_NO_ROW ? FNV_START : fnv1a(hashes[parent], '|');
    value = add_column(value, catalog->trace, TSP_COL_slice_category, row);
    hashes[row] = add_column(fnv1a(value, '|'), catalog->trace, TSP_COL_slice_name, row);
  }
  return hashes;
}

/* The hash of "category|name|category|name", from the root to a slice. NULL for an unknown id. */
static tsp_status slice_stack_id(const tsp_call *call, tsp_error *err) {
  (void)err;
  uint64_t slice = (uint64_t)sqlite3_value_int64(call->argv[0]);
  if (slice >= call->catalog->trace->tables[TSP_TABLE_slice].row_count) return TSP_OK;
  if (!*call->state) *call->state = hash_stacks(call->catalog);
  const uint64_t *hashes = *call->state;
  sqlite3_result_int64(call->context, (int64_t)hashes[slice]);
  return TSP_OK;
}

const tsp_function tsp_hash_functions[] = {
    {"hash", -1, .run = hash},
    {"__slice_stack_id", 1, .run = slice_stack_id, .types = "i"},
    {0},
};
