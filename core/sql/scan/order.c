/* order.c: a stable radix sort for each term, from the last to the first. Strings are first ranked,
 * so their text is compared only among the distinct ones. */
#include "core/sql/scan/order.h"

#include <stdlib.h>

#include "core/base/array.h"
#include "core/store/index.h"

typedef struct named_text {
  tsp_str text;
  tsp_strid id;
} named_text;

static int compare_texts(const void *a, const void *b) {
  return tsp_str_compare(((const named_text *)a)->text, ((const named_text *)b)->text);
}

/* Gives the key a rank, from 1, for each string that the rows hold. */
static void rank_strings(tsp_sort_key *key, const tsp_pool *strings, const tsp_row *rows,
                         size_t count, tsp_memory *memory) {
  key->ranks =
      tsp_alloc(memory, ((size_t)tsp_cell_string(key->column->max) + 1) * sizeof(uint32_t));
  TSP_ARRAY(named_text) distinct = {0};
  for (size_t i = 0; i < count; i++) {
    tsp_strid id = tsp_cell_string(tsp_column_get(key->column, rows[i]));
    if (id == 0 || key->ranks[id]) continue;
    key->ranks[id] = 1;
    *TSP_PUSH(memory, &distinct) = (named_text){tsp_pool_text(strings, id), id};
  }
  if (distinct.count) qsort(distinct.items, distinct.count, sizeof(named_text), compare_texts);
  for (size_t i = 0; i < distinct.count; i++) key->ranks[distinct.items[i].id] = (uint32_t)i + 1;
  key->highest_rank = (uint32_t)distinct.count;
  tsp_release(memory, distinct.items);
}

void tsp_order_rows(const tsp_table *table, const tsp_order_term *terms, size_t term_count,
                    tsp_row *rows, size_t count, tsp_memory *memory) {
  if (count < 2) return;
  tsp_row *spare = tsp_alloc(memory, count * sizeof *spare);
  bool untouched = true;
  for (size_t i = term_count; i-- > 0;) {
    tsp_sort_key key = {&table->columns[terms[i].column], terms[i].descending, .zeros_tie = true};
    untouched &= key.column->sorted && !key.descending;
    if (untouched) continue;
    if (key.column->type == TSP_STRING) rank_strings(&key, table->strings, rows, count, memory);
    tsp_index_sort_rows(&key, rows, spare, count);
    tsp_release(memory, key.ranks);
  }
  tsp_release(memory, spare);
}
