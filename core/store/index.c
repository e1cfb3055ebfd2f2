/* index.c: an index is the table's rows, sorted by cell and then by row.
 *
 * A cell's key is 0 for NULL and otherwise counts from 1 at the column's minimum. Where keys are
 * dense, as ids are, one counting sort orders the rows, and its counts stay on as a directory from
 * key to rows. Other columns are radix sorted, and searched by bisection. */
#include "core/store/index.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SCANS_WORTH_AN_INDEX = 6, RADIX_BITS = 11, SAMPLE_ROWS = 512 };

struct tsp_index {
  const tsp_column *column;
  tsp_row *rows;
  tsp_row *starts; /* For dense keys: key k has rows[starts[k]] up to rows[starts[k + 1]]. */
};

struct tsp_index_slot {
  tsp_index index;
  atomic_bool claimed, ready;
  atomic_size_t scanned_rows;
  _Atomic double rows_per_value; /* 0 until it is estimated. */
};

/* NULL when memory has run out. */
static struct tsp_index_slot *slot_of(tsp_table *table, size_t column) {
  struct tsp_index_slot *slots = atomic_load(&table->indexes);
  if (TSP_UNLIKELY(!slots)) {
    tsp_memory *memory = table->columns[column].heap->memory;
    struct tsp_index_slot *fresh = tsp_try_alloc(memory, table->def->column_count * sizeof *fresh);
    if (!fresh) return NULL;
    if (atomic_compare_exchange_strong(&table->indexes, &slots, fresh))
      slots = fresh;
    else
      tsp_release(memory, fresh);
  }
  const tsp_column_def *def = &table->def->columns[column];
  return &slots[def->source == TSP_SOURCE_COPY ? def->of[0] : column];
}

static uint64_t key_of(const tsp_column *column, tsp_cell cell) {
  return cell == TSP_NULL ? 0 : (uint64_t)cell - (uint64_t)column->min + 1;
}

/* Turns counts into the position at which each run starts. */
static void accumulate(tsp_row *counts, size_t size) {
  tsp_row total = 0;
  for (size_t i = 0; i < size; i++) {
    tsp_row count = counts[i];
    counts[i] = total;
    total += count;
  }
}

static bool sort_dense(tsp_index *index, tsp_memory *memory, size_t key_count) {
  const tsp_column *column = index->column;
  index->starts = tsp_try_alloc(memory, (key_count + 1) * sizeof(tsp_row));
  if (!index->starts) return false;
  tsp_row *next = index->starts + 1; /* Once filled, each key's end is the next key's start. */
  tsp_cell cells[TSP_BLOCK_ROWS];
  for (int placing = 0; placing < 2; placing++) {
    for (size_t first = 0; first < column->row_count; first += TSP_BLOCK_ROWS) {
      size_t count = TSP_MIN(TSP_BLOCK_ROWS, column->row_count - first);
      tsp_column_read(column, (tsp_row)first, count, cells);
      for (size_t i = 0; i < count; i++) {
        tsp_row position = next[key_of(column, cells[i])]++;
        if (placing) index->rows[position] = (tsp_row)(first + i);
      }
    }
    if (!placing) accumulate(next, key_count);
  }
  return true;
}

static inline uint64_t sort_key_of(const tsp_sort_key *key, tsp_row row) {
  const tsp_column *column = key->column;
  tsp_cell cell = tsp_column_get(column, row);
  if (key->ranks) return key->ranks[tsp_cell_string(cell)];
  if (cell == 0 && key->zeros_tie && column->type == TSP_REAL && column->min < 0)
    cell = tsp_real_cell(-0.0);
  return key_of(column, cell);
}

void tsp_index_sort_rows(const tsp_sort_key *key, tsp_row *rows, tsp_row *spare, size_t count) {
  enum { DIGITS = 1 << RADIX_BITS, MAX_PASSES = (64 + RADIX_BITS - 1) / RADIX_BITS };
  uint64_t highest = key->ranks ? key->highest_rank : key_of(key->column, key->column->max);
  uint64_t flip = key->descending ? UINT64_MAX : 0;
  size_t passes = 0;
  while (passes < MAX_PASSES && highest >> (passes * RADIX_BITS)) passes++;
  tsp_row next[MAX_PASSES][DIGITS];
  memset(next, 0, passes * sizeof next[0]);
  for (size_t i = 0; i < count; i++) {
    uint64_t value = sort_key_of(key, rows[i]) ^ flip;
    for (size_t pass = 0; pass < passes; pass++, value >>= RADIX_BITS) next[pass][value % DIGITS]++;
  }
  for (size_t pass = 0; pass < passes; pass++) {
    accumulate(next[pass], DIGITS);
    for (size_t i = 0; i < count; i++) {
      uint64_t value = sort_key_of(key, rows[i]) ^ flip;
      spare[next[pass][(value >> (pass * RADIX_BITS)) % DIGITS]++] = rows[i];
    }
    memcpy(rows, spare, count * sizeof *rows);
  }
}

static bool sort_sparse(tsp_index *index, tsp_memory *memory) {
  const tsp_column *column = index->column;
  tsp_row *spare = tsp_try_alloc(memory, column->row_count * sizeof(tsp_row));
  if (!spare) return false;
  for (tsp_row row = 0; row < column->row_count; row++) index->rows[row] = row;
  tsp_index_sort_rows(&(tsp_sort_key){.column = column}, index->rows, spare, column->row_count);
  tsp_release(memory, spare);
  return true;
}

static bool build(tsp_index *index, const tsp_column *column) {
  tsp_memory *memory = column->heap->memory;
  *index = (tsp_index){column, tsp_try_alloc(memory, column->row_count * sizeof(tsp_row)), NULL};
  if (!index->rows) return false;
  uint64_t highest_key = key_of(column, column->max);
  bool dense = highest_key <= 2 * (uint64_t)column->row_count + (1U << RADIX_BITS);
  if (dense ? sort_dense(index, memory, highest_key + 1) : sort_sparse(index, memory)) return true;
  tsp_release(memory, index->rows);
  return false;
}

const tsp_index *tsp_index_demand(tsp_table *table, size_t column, size_t scan_rows) {
  struct tsp_index_slot *slot = slot_of(table, column);
  if (!slot) return NULL;
  if (atomic_load(&slot->ready)) return &slot->index;
  size_t scanned = atomic_fetch_add(&slot->scanned_rows, scan_rows);
  if (scanned < (size_t)SCANS_WORTH_AN_INDEX * table->row_count) return NULL;
  if (atomic_exchange(&slot->claimed, true)) return NULL;
  if (!build(&slot->index, &table->columns[column])) {
    atomic_store(&slot->scanned_rows, 0);
    atomic_store(&slot->claimed, false);
    return NULL;
  }
  atomic_store(&slot->ready, true);
  return &slot->index;
}

/* How many rows have a cell that is at most `cell`. */
static size_t count_up_to(const tsp_index *index, tsp_cell cell) {
  size_t low = 0;
  size_t high = index->column->row_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (tsp_column_get(index->column, index->rows[middle]) <= cell)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

tsp_row_list tsp_index_find(const tsp_index *index, tsp_cell cell) {
  const tsp_column *column = index->column;
  if (cell != TSP_NULL && (cell < column->min || cell > column->max))
    return (tsp_row_list){index->rows, 0};
  if (index->starts) {
    const tsp_row *start = &index->starts[key_of(column, cell)];
    return (tsp_row_list){index->rows + start[0], start[1] - start[0]};
  }
  size_t first = cell == TSP_NULL ? 0 : count_up_to(index, cell - 1);
  return (tsp_row_list){index->rows + first, count_up_to(index, cell) - first};
}

static int compare_cells(const void *a, const void *b) {
  tsp_cell left = *(const tsp_cell *)a;
  tsp_cell right = *(const tsp_cell *)b;
  return (left > right) - (left < right);
}

void tsp_index_sort_cells(tsp_cell *cells, size_t count) {
  if (count) qsort(cells, count, sizeof *cells, compare_cells);
}

/* Samples the column, and infers the values that the sample missed from those that it met only once
 * or twice (Chao's estimator). */
static double estimate_rows_per_value(const tsp_column *column) {
  tsp_cell sample[SAMPLE_ROWS];
  size_t tried = TSP_MIN(SAMPLE_ROWS, column->row_count);
  size_t count = 0;
  for (size_t i = 0; i < tried; i++) {
    size_t jitter = i * i % (column->row_count / tried); /* Traces are periodic. */
    sample[count] = tsp_column_get(column, (tsp_row)(i * column->row_count / tried + jitter));
    count += sample[count] != TSP_NULL;
  }
  if (count == 0) return 1;
  tsp_index_sort_cells(sample, count);

  double values = 0;
  double once = 0;
  double twice = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && sample[end] == sample[first]) end++;
    values++;
    once += end - first == 1;
    twice += end - first == 2;
  }
  if (values == (double)count) return 1;
  if (tried < column->row_count) values += once * (once - 1) / (2 * (twice + 1));
  values = fmin(values, (double)key_of(column, column->max));
  return fmax(1, (double)column->row_count * (double)count / (double)tried / values);
}

double tsp_index_rows_per_value(tsp_table *table, size_t column) {
  struct tsp_index_slot *slot = slot_of(table, column);
  double estimate = slot ? atomic_load(&slot->rows_per_value) : 0;
  if (estimate == 0) estimate = estimate_rows_per_value(&table->columns[column]);
  if (slot) atomic_store(&slot->rows_per_value, estimate);
  return estimate;
}
