/* A stable radix sort for each term, from the last to the first, on as many bits as its values
 * differ in. Strings are first ranked, so their text is compared only among the distinct ones. */
#include "core/direct/vector/sort.h"

#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct sorter {
  tsp_evaluator *evaluator;
  tsp_pulse *pulse;
  size_t count;
  tsp_cell *keys;          /* By position. */
  uint64_t *items, *spare; /* 32 bits of a key above a position. */
} sorter;

static bool goes_on(const sorter *self, size_t work) {
  return !self->pulse || (tsp_pulse_work(self->pulse, work) && self->pulse->status == TSP_OK);
}

typedef struct named_text {
  tsp_str text;
  tsp_cell id;
} named_text;

static int compare_texts(const void *a, const void *b) {
  return tsp_str_compare(((const named_text *)a)->text, ((const named_text *)b)->text);
}

static void rank_strings(sorter *self, const tsp_node *node) {
  tsp_memory *memory = self->evaluator->memory;
  tsp_cell_map *ranks = tsp_cell_map_new(memory, node->min, node->max, self->count, TSP_NULL);
  TSP_ARRAY(named_text) distinct = {0};
  for (size_t i = 0; i < self->count; i++) {
    tsp_cell id = self->keys[i];
    if (id == TSP_NULL || tsp_cell_map_get(ranks, id) != TSP_NULL) continue;
    tsp_cell_map_set(ranks, id, 0);
    *TSP_PUSH(memory, &distinct) =
        (named_text){tsp_node_text(self->evaluator->graph, node, id), id};
  }
  if (distinct.count) qsort(distinct.items, distinct.count, sizeof(named_text), compare_texts);
  for (size_t i = 0; i < distinct.count; i++)
    tsp_cell_map_set(ranks, distinct.items[i].id, (tsp_cell)i);
  tsp_cell_map_apply(ranks, self->keys, self->count, self->keys);
  tsp_release(memory, distinct.items);
  tsp_release(memory, ranks->dense);
  tsp_map_clear(&ranks->sparse);
  tsp_release(memory, ranks);
}

static void sort_by_digit(sorter *self, unsigned shift) {
  uint32_t starts[DIGITS] = {0};
  uint64_t *from = self->items;
  for (size_t i = 0; i < self->count; i++) starts[from[i] >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
    total += starts[digit];
    starts[digit] = total - starts[digit];
  }
  for (size_t i = 0; i < self->count; i++)
    self->spare[starts[from[i] >> shift & (DIGITS - 1)]++] = from[i];
  self->items = self->spare;
  self->spare = from;
}

static bool is_in_order(const sorter *self) {
  for (size_t i = 1; i < self->count; i++)
    if ((uint64_t)self->keys[(uint32_t)self->items[i]] <
        (uint64_t)self->keys[(uint32_t)self->items[i - 1]])
      return false;
  return true;
}

static void sort_by_keys(sorter *self, bool descending) {
  tsp_cell low = INT64_MAX;
  tsp_cell high = TSP_NULL;
  for (size_t i = 0; i < self->count; i++) {
    low = TSP_MIN(low, self->keys[i] == TSP_NULL ? INT64_MAX : self->keys[i]);
    high = TSP_MAX(high, self->keys[i]);
  }
  if (high == TSP_NULL) return;
  uint64_t range = (uint64_t)high - (uint64_t)low + 1; /* NULL becomes 0. */
  for (size_t i = 0; i < self->count; i++) {
    uint64_t key = self->keys[i] == TSP_NULL ? 0 : (uint64_t)self->keys[i] - (uint64_t)low + 1;
    self->keys[i] = (tsp_cell)(descending ? range - key : key);
  }
  if (is_in_order(self)) return;
  for (unsigned half = 0; half < 64 && range >> half; half += 32) {
    for (size_t i = 0; i < self->count; i++) {
      uint32_t position = (uint32_t)self->items[i];
      self->items[i] = (uint64_t)self->keys[position] >> half << 32 | position;
    }
    for (unsigned bit = 0; bit < 32 && range >> half >> bit; bit += DIGIT_BITS)
      if (goes_on(self, self->count)) sort_by_digit(self, 32 + bit);
  }
}

uint32_t *tsp_sort_positions(tsp_evaluator *evaluator, const tsp_sort_terms *terms,
                             const tsp_row *rows, size_t count, tsp_pulse *pulse) {
  tsp_memory *memory = evaluator->memory;
  sorter self = {evaluator,
                 pulse,
                 count,
                 tsp_alloc(memory, count * sizeof(tsp_cell)),
                 tsp_alloc(memory, count * sizeof(uint64_t)),
                 tsp_alloc(memory, count * sizeof(uint64_t))};
  bool ascending = true;
  for (size_t i = 0; i < count; i++) {
    self.items[i] = i;
    self.keys[i] = rows[i];
    ascending &= i == 0 || rows[i] > rows[i - 1];
  }
  if (!ascending) sort_by_keys(&self, false);
  for (size_t t = terms->count; t-- > 0;) {
    const tsp_node *node = terms->items[t].node;
    for (size_t first = 0; first < count && goes_on(&self, TSP_BLOCK_ROWS);
         first += TSP_BLOCK_ROWS) {
      size_t part = TSP_MIN(count - first, TSP_BLOCK_ROWS);
      tsp_evaluator_start(evaluator, rows + first, part, ascending);
      memcpy(self.keys + first, tsp_evaluate(evaluator, node), part * sizeof(tsp_cell));
    }
    if (!goes_on(&self, 0)) break;
    if (node->type == TSP_STRING) rank_strings(&self, node);
    sort_by_keys(&self, terms->items[t].descending);
  }
  tsp_release(memory, self.keys);
  tsp_release(memory, self.spare);
  uint32_t *positions = tsp_alloc(memory, count * sizeof *positions);
  for (size_t i = 0; i < count; i++) positions[i] = (uint32_t)self.items[i];
  tsp_release(memory, self.items);
  return positions;
}

void tsp_sort_rows(tsp_evaluator *evaluator, const tsp_sort_terms *terms, tsp_row *rows,
                   size_t count, tsp_pulse *pulse) {
  uint32_t *sorted = tsp_sort_positions(evaluator, terms, rows, count, pulse);
  for (size_t i = 0; i < count; i++) sorted[i] = rows[sorted[i]];
  if (count) memcpy(rows, sorted, count * sizeof *rows);
  tsp_release(evaluator->memory, sorted);
}
