/* rowset.c: see rowset.h. */
#include "core/sql/operators/rowset.h"

#include <stdlib.h>

#include "core/base/map.h"
#include "core/sql/values.h"

struct tsp_lookup {
  tsp_map firsts; /* From a key to its first row, plus one. */
  tsp_row *next;
  bool has_numbers, has_bytes;
};

tsp_pool *tsp_rowset_bytes(tsp_rowset *set) {
  if (!set->bytes) {
    tsp_pool *bytes = TSP_NEW(set->memory, tsp_pool);
    tsp_pool_init(bytes, set->memory);
    set->bytes = bytes;
  }
  return set->bytes;
}

tsp_item tsp_rowset_keep(tsp_rowset *set, tsp_value value) {
  switch (value.type) {
    case TSP_VALUE_NULL: return (tsp_item){TSP_ITEM_NULL, 0};
    case TSP_VALUE_INTEGER: return tsp_integer_item(value.integer);
    case TSP_VALUE_REAL: return (tsp_item){TSP_ITEM_REAL, tsp_real_cell(value.real)};
    default:
      return (tsp_item){value.type == TSP_VALUE_TEXT ? TSP_ITEM_TEXT : TSP_ITEM_BLOB,
                        tsp_pool_intern(tsp_rowset_bytes(set), value.bytes)};
  }
}

void tsp_rowset_extend(tsp_rowset *set, size_t column, tsp_row row) {
  tsp_rowset_column *items = tsp_rowset_column_at(set, column);
  while (items->blocks.count <= row / TSP_BLOCK_ROWS) {
    tsp_item_block *block = TSP_NEW(set->memory, tsp_item_block);
    *TSP_PUSH(set->memory, &items->blocks) = block;
  }
}

tsp_value tsp_rowset_value(const tsp_rowset *set, size_t column, tsp_row row) {
  tsp_item item = tsp_rowset_get(set, column, row);
  switch (item.kind) {
    case TSP_ITEM_NULL: return (tsp_value){.type = TSP_VALUE_NULL};
    case TSP_ITEM_INTEGER: return (tsp_value){TSP_VALUE_INTEGER, .integer = item.cell};
    case TSP_ITEM_REAL: return (tsp_value){TSP_VALUE_REAL, .real = tsp_cell_real(item.cell)};
    default: {
      const tsp_pool *pool =
          item.kind == TSP_ITEM_STRING ? set->columns.items[column].strings : set->bytes;
      return (tsp_value){item.kind == TSP_ITEM_BLOB ? TSP_VALUE_BLOB : TSP_VALUE_TEXT,
                         .bytes = tsp_pool_text(pool, tsp_cell_string(item.cell))};
    }
  }
}

void tsp_rowset_result(const tsp_rowset *set, size_t column, tsp_row row,
                       sqlite3_context *context) {
  tsp_item item = tsp_rowset_get(set, column, row);
  if (item.kind == TSP_ITEM_INTEGER) {
    sqlite3_result_int64(context, item.cell);
  } else if (item.kind == TSP_ITEM_REAL) {
    sqlite3_result_double(context, tsp_cell_real(item.cell));
  } else if (item.kind == TSP_ITEM_STRING) {
    tsp_sqlite_result_cell(context, item.cell, TSP_STRING, set->columns.items[column].strings);
  } else if (item.kind != TSP_ITEM_NULL) {
    /* Copied, as SQLite may hold the value for longer than the set lives. */
    tsp_str bytes = tsp_pool_text(set->bytes, tsp_cell_string(item.cell));
    if (item.kind == TSP_ITEM_TEXT)
      sqlite3_result_text(context, bytes.data, (int)bytes.size, SQLITE_TRANSIENT);
    else
      sqlite3_result_blob(context, bytes.data, (int)bytes.size, SQLITE_TRANSIENT);
  }
}

static bool is_number(tsp_value value) {
  return value.type == TSP_VALUE_INTEGER || value.type == TSP_VALUE_REAL;
}

/* Equal values have equal keys. */
static uint64_t key_of(tsp_value value) {
  if (value.type == TSP_VALUE_INTEGER) return (uint64_t)value.integer;
  if (value.type != TSP_VALUE_REAL) return tsp_pool_hash(value.bytes);
  bool is_whole = value.real >= -0x1p63 && value.real < 0x1p63 && value.real == trunc(value.real);
  return (uint64_t)(is_whole ? (int64_t)value.real : tsp_real_cell(value.real));
}

static struct tsp_lookup *build_lookup(const tsp_rowset *set, size_t column) {
  struct tsp_lookup *lookup = TSP_NEW(set->memory, struct tsp_lookup);
  lookup->firsts.memory = set->memory;
  lookup->next = tsp_alloc(set->memory, set->count * sizeof(tsp_row));
  for (tsp_row row = set->count; row-- > 0;) {
    tsp_value value = tsp_rowset_value(set, column, row);
    if (value.type == TSP_VALUE_NULL) continue;
    *(is_number(value) ? &lookup->has_numbers : &lookup->has_bytes) = true;
    uint64_t key = key_of(value);
    lookup->next[row] = (tsp_row)(tsp_map_get(&lookup->firsts, key, 0) - 1);
    tsp_map_set(&lookup->firsts, key, 0, (uint64_t)row + 1);
  }
  return lookup;
}

tsp_row_chain tsp_rowset_find(tsp_rowset *set, size_t column, tsp_value value) {
  if (value.type == TSP_VALUE_NULL) return (tsp_row_chain){TSP_NO_ROW, NULL};
  tsp_rowset_column *items = tsp_rowset_column_at(set, column);
  if (!items->lookup) items->lookup = build_lookup(set, column);
  const struct tsp_lookup *lookup = items->lookup;
  /* Whether text equals a number depends on affinities, which only SQLite knows. */
  if (is_number(value) ? lookup->has_bytes : lookup->has_numbers) return (tsp_row_chain){0, NULL};
  return (tsp_row_chain){(tsp_row)(tsp_map_get(&lookup->firsts, key_of(value), 0) - 1),
                         lookup->next};
}

/* The rows that hold one item, chained in order. */
typedef struct run {
  tsp_value value;
  tsp_row first, last;
} run;

static int rank_of(tsp_value value) {
  return value.type == TSP_VALUE_REAL ? TSP_VALUE_INTEGER : (int)value.type;
}

static long double exact_number(tsp_value value) {
  return value.type == TSP_VALUE_REAL ? (long double)value.real : (long double)value.integer;
}

static int compare_runs(const void *first, const void *second) {
  tsp_value a = ((const run *)first)->value;
  tsp_value b = ((const run *)second)->value;
  if (rank_of(a) != rank_of(b) || a.type == TSP_VALUE_NULL) return rank_of(a) - rank_of(b);
  if (!is_number(a)) return tsp_str_compare(a.bytes, b.bytes);
  return (exact_number(a) > exact_number(b)) - (exact_number(a) < exact_number(b));
}

/* Only the distinct items are sorted, and in a GROUP BY those are few. */
tsp_row_chain tsp_rowset_order(tsp_rowset *set, size_t column) {
  tsp_rowset_column *items = tsp_rowset_column_at(set, column);
  if (items->order.next || !set->count) return items->order;
  tsp_row *next = tsp_alloc(set->memory, set->count * sizeof *next);
  TSP_ARRAY(run) runs = {0};
  tsp_map numbers = {.memory = set->memory}; /* Of runs, plus one. */
  for (tsp_row row = 0; row < set->count; row++) {
    tsp_item item = tsp_rowset_get(set, column, row);
    uint64_t cell = item.kind == TSP_ITEM_NULL ? 0 : (uint64_t)item.cell;
    size_t number = tsp_map_get(&numbers, cell, item.kind);
    if (number && runs.items) {
      run *same = &runs.items[number - 1];
      next[same->last] = row;
      same->last = row;
    } else {
      *TSP_PUSH(set->memory, &runs) = (run){tsp_rowset_value(set, column, row), row, row};
      tsp_map_set(&numbers, cell, item.kind, runs.count);
    }
  }
  tsp_map_clear(&numbers);
  if (runs.count) qsort(runs.items, runs.count, sizeof(run), compare_runs);
  items->order = (tsp_row_chain){TSP_NO_ROW, next};
  for (size_t i = runs.count; i-- > 0;) {
    next[runs.items[i].last] = items->order.first;
    items->order.first = runs.items[i].first;
  }
  tsp_release(set->memory, runs.items);
  return items->order;
}
