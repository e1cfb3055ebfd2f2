/* A stable radix sort for each term, from the last to the first, on as many bits as its values
 * differ in. Strings are first ranked, so their text is compared only among the distinct ones. */
#include "core/direct/vector/sort.h"

#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, STRETCH = 1 << 14, WORK_PER_ITEM = 8 };

typedef struct sorter {
  tsp_evaluator *evaluator;
  size_t count;
  tsp_cell *keys;          /* By position. */
  uint64_t *items, *spare; /* 32 bits of a key above a position. */
} sorter;

static bool goes_on(const sorter *self, size_t work) {
  return tsp_pulse_work(self->evaluator->pulse, work * WORK_PER_ITEM);
}

/* Counts `i` up to `count`, unless the pulse says to stop first. */
#define FOR_EACH(self, i, count)                                               \
  for (size_t i = 0, end = 0;                                                  \
       i == end && end < (count) && goes_on(self, TSP_MIN((count), STRETCH));) \
    for (end = TSP_MIN(end + STRETCH, (count)); i < end; i++)

typedef struct named_text {
  tsp_str text;
  tsp_cell id;
} named_text;

static int compare_texts(const void *a, const void *b) {
  return tsp_str_compare(((const named_text *)a)->text, ((const named_text *)b)->text);
}

/* qsort() cannot be stopped, so it is given a stretch at a time, and those are merged. */
static void sort_texts(const sorter *self, named_text *texts, size_t count) {
  for (size_t first = 0; first < count && goes_on(self, 16 * TSP_MIN(count, STRETCH));
       first += STRETCH)
    qsort(texts + first, TSP_MIN(count - first, STRETCH), sizeof *texts, compare_texts);
  if (count <= STRETCH) return;
  named_text *left = tsp_alloc(self->evaluator->memory, count * sizeof *left);
  for (size_t width = STRETCH; width < count; width *= 2) {
    for (size_t first = 0; first + width < count && goes_on(self, 0); first += 2 * width) {
      named_text *out = texts + first;
      named_text *right = out + width;
      const named_text *beyond = texts + TSP_MIN(first + 2 * width, count);
      memcpy(left, out, width * sizeof *left);
      FOR_EACH(self, i, width) {
        while (right < beyond && compare_texts(right, &left[i]) < 0) *out++ = *right++;
        *out++ = left[i];
      }
    }
  }
  tsp_release(self->evaluator->memory, left);
}

static void rank_strings(sorter *self, const tsp_node *node) {
  tsp_memory *memory = self->evaluator->memory;
  tsp_cell_map *ranks = tsp_cell_map_new(memory, node->min, node->max, self->count, TSP_NULL);
  TSP_ARRAY(named_text) distinct = {0};
  FOR_EACH(self, i, self->count) {
    tsp_cell id = self->keys[i];
    if (id == TSP_NULL || tsp_cell_map_get(ranks, id) != TSP_NULL) continue;
    tsp_cell_map_set(ranks, id, 0);
    *TSP_PUSH(memory, &distinct) =
        (named_text){tsp_node_text(self->evaluator->graph, node, id), id};
  }
  sort_texts(self, distinct.items, distinct.count);
  FOR_EACH(self, i, distinct.count) tsp_cell_map_set(ranks, distinct.items[i].id, (tsp_cell)i);
  tsp_cell_map_apply(ranks, self->keys, self->count, self->keys);
  tsp_release(memory, distinct.items);
  tsp_release(memory, ranks->dense);
  tsp_map_clear(&ranks->sparse);
  tsp_release(memory, ranks);
}

static void sort_by_digit(sorter *self, unsigned shift) {
  uint32_t starts[DIGITS] = {0};
  uint64_t *from = self->items;
  FOR_EACH(self, i, self->count) starts[from[i] >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
    total += starts[digit];
    starts[digit] = total - starts[digit];
  }
  FOR_EACH(self, i, self->count) self->spare[starts[from[i] >> shift & (DIGITS - 1)]++] = from[i];
  if (!goes_on(self, 0)) return;
  self->items = self->spare;
  self->spare = from;
}

static bool is_in_order(const sorter *self) {
  FOR_EACH(self, i, self->count - 1)
    if ((uint64_t)self->keys[(uint32_t)self->items[i + 1]] <
        (uint64_t)self->keys[(uint32_t)self->items[i]])
      return false;
  return true;
}

static void sort_by_keys(sorter *self, bool descending) {
  tsp_cell low = INT64_MAX;
  tsp_cell high = TSP_NULL;
  FOR_EACH(self, i, self->count) {
    low = TSP_MIN(low, self->keys[i] == TSP_NULL ? INT64_MAX : self->keys[i]);
    high = TSP_MAX(high, self->keys[i]);
  }
  if (high == TSP_NULL) return;
  uint64_t range = (uint64_t)high - (uint64_t)low + 1; /* NULL becomes 0. */
  FOR_EACH(self, i, self->count) {
    uint64_t key = self->keys[i] == TSP_NULL ? 0 : (uint64_t)self->keys[i] - (uint64_t)low + 1;
    self->keys[i] = (tsp_cell)(descending ? range - key : key);
  }
  if (is_in_order(self)) return;
  for (unsigned half = 0; half < 64 && range >> half; half += 32) {
    FOR_EACH(self, i, self->count) {
      uint32_t position = (uint32_t)self->items[i];
      self->items[i] = (uint64_t)self->keys[position] >> half << 32 | position;
    }
    for (unsigned bit = 0; bit < 32 && range >> half >> bit; bit += DIGIT_BITS)
      sort_by_digit(self, 32 + bit);
  }
}

uint32_t *tsp_sort_positions(tsp_evaluator *evaluator, const tsp_sort_terms *terms,
                             const tsp_row *rows, size_t count) {
  tsp_memory *memory = evaluator->memory;
  sorter self = {evaluator, count, tsp_alloc(memory, count * sizeof(tsp_cell)),
                 tsp_alloc(memory, count * sizeof(uint64_t)),
                 tsp_alloc(memory, count * sizeof(uint64_t))};
  bool ascending = true;
  FOR_EACH(&self, i, count) {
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
  FOR_EACH(&self, i, count) positions[i] = (uint32_t)self.items[i];
  tsp_release(memory, self.items);
  return positions;
}

void tsp_sort_rows(tsp_evaluator *evaluator, const tsp_sort_terms *terms, tsp_row *rows,
                   size_t count) {
  uint32_t *sorted = tsp_sort_positions(evaluator, terms, rows, count);
  FOR_EACH(&(sorter){.evaluator = evaluator}, i, count) sorted[i] = rows[sorted[i]];
  if (count && evaluator->pulse->status == TSP_OK) memcpy(rows, sorted, count * sizeof *rows);
  tsp_release(evaluator->memory, sorted);
}
