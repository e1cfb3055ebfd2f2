/* scan.c: see scan.h. */
#include "core/sql/scan/scan.h"

#include <stdlib.h>

#include "core/store/index.h"

enum {
  /* Batches start small and double, since a lookup in a join or EXISTS often wants only one row. */
  FIRST_BATCH_ROWS = 16,
  /* Reading this many rows in order costs about as much as seeking one. */
  ROWS_PER_SEEK = 16,
};

typedef struct row_range {
  size_t first, end;
} row_range;

/* The rows of a sorted column whose cells are in the span. */
static row_range rows_in(const tsp_table *table, size_t column, tsp_span span) {
  const tsp_column *cells = &table->columns[column];
  if (table->def->columns[column].source == TSP_SOURCE_ROW) {
    tsp_cell count = table->row_count;
    return (row_range){(size_t)TSP_MAX(0, TSP_MIN(span.low, count)),
                       (size_t)TSP_MAX(0, TSP_MIN(span.high, count - 1) + 1)};
  }
  return (row_range){
      span.low <= cells->min ? 0 : tsp_column_lower_bound(cells, span.low),
      span.high >= cells->max ? table->row_count : tsp_column_lower_bound(cells, span.high + 1)};
}

static void narrow_range(tsp_scan *scan, tsp_filter *term) {
  const tsp_predicate *predicate = &term->predicate;
  size_t count = predicate->spans.count;
  if (count == 0) scan->end = 0;
  if (count == 0 || !scan->table->columns[predicate->column].sorted) return;
  tsp_span hull = {predicate->spans.items[0].low, predicate->spans.items[count - 1].high};
  row_range range = rows_in(scan->table, predicate->column, hull);
  scan->first = TSP_MAX(scan->first, range.first);
  scan->end = TSP_MIN(scan->end, range.end);
  term->settled = count == 1;
}

static size_t count_rows_before(tsp_row_list list, size_t row) {
  size_t low = 0;
  while (low < list.count) {
    size_t middle = low + (list.count - low) / 2;
    if (list.rows[middle] < row)
      low = middle + 1;
    else
      list.count = middle;
  }
  return low;
}

/* The rows of the scan's range that hold `cell`. */
static tsp_row_list find_in_range(const tsp_scan *scan, const tsp_index *index, tsp_cell cell) {
  tsp_row_list list = tsp_index_find(index, cell);
  if (scan->end < scan->table->row_count) list.count = count_rows_before(list, scan->end);
  size_t skipped = scan->first ? count_rows_before(list, scan->first) : 0;
  return (tsp_row_list){list.rows + skipped, list.count - skipped};
}

/* A way to list the rows that pass one term without testing the others. */
typedef struct lookup {
  tsp_filter *term;
  const tsp_index *index; /* NULL for a sorted column. */
  size_t row_count;       /* At most. */
} lookup;

static bool names_single_cells(const tsp_predicate *predicate) {
  for (size_t i = 0; i < predicate->spans.count; i++)
    if (predicate->spans.items[i].low != predicate->spans.items[i].high) return false;
  return true;
}

/* False if the term has no lookup that beats scanning the range. */
static bool plan_lookup(tsp_scan *scan, tsp_filter *term, lookup *out) {
  const tsp_predicate *predicate = &term->predicate;
  size_t range = scan->end - scan->first;
  if (term->settled || !names_single_cells(predicate) || predicate->spans.count > range / 4)
    return false;
  *out = (lookup){.term = term};
  if (!scan->table->columns[predicate->column].sorted) {
    out->index = tsp_index_demand(scan->table, predicate->column, range);
    if (!out->index) return false;
  }
  for (size_t i = 0; i < predicate->spans.count; i++) {
    tsp_span span = predicate->spans.items[i];
    if (out->index) {
      out->row_count += find_in_range(scan, out->index, span.low).count;
    } else {
      row_range rows = rows_in(scan->table, predicate->column, span);
      out->row_count += rows.end - rows.first;
    }
  }
  bool needs_sorting = out->index && predicate->spans.count > 1;
  return out->row_count <= range / (needs_sorting ? 4 * ROWS_PER_SEEK : 2);
}

static int compare_rows(const void *a, const void *b) {
  tsp_row left = *(const tsp_row *)a;
  tsp_row right = *(const tsp_row *)b;
  return (left > right) - (left < right);
}

static tsp_row_list run_lookup(tsp_scan *scan, lookup plan) {
  const tsp_predicate *predicate = &plan.term->predicate;
  const tsp_span *spans = predicate->spans.items;
  if (plan.index && predicate->spans.count == 1)
    return find_in_range(scan, plan.index, spans[0].low);

  TSP_RESERVE(scan->memory, &scan->merged, plan.row_count + 1);
  tsp_row *rows = scan->merged.items;
  size_t count = 0;
  for (size_t i = 0; i < predicate->spans.count; i++) {
    if (plan.index) {
      tsp_row_list list = find_in_range(scan, plan.index, spans[i].low);
      memcpy(rows + count, list.rows, list.count * sizeof *rows);
      count += list.count;
    } else {
      row_range range = rows_in(scan->table, predicate->column, spans[i]);
      for (size_t row = TSP_MAX(range.first, scan->first); row < TSP_MIN(range.end, scan->end);)
        rows[count++] = (tsp_row)row++;
    }
  }
  if (plan.index) qsort(rows, count, sizeof *rows, compare_rows);
  return (tsp_row_list){rows, count};
}

static void use_best_lookup(tsp_scan *scan) {
  lookup best = {.row_count = SIZE_MAX};
  for (size_t i = 0; i < scan->term_count && best.row_count > FIRST_BATCH_ROWS; i++) {
    lookup plan;
    if (plan_lookup(scan, &scan->terms[i], &plan) && plan.row_count < best.row_count) best = plan;
  }
  if (!best.term) return;
  tsp_row_list list = run_lookup(scan, best);
  best.term->settled = true;
  scan->list = list.rows;
  scan->first = 0;
  scan->end = list.count;
}

void tsp_scan_start(tsp_scan *scan, tsp_table *table, tsp_filter *terms, size_t term_count,
                    bool backward) {
  scan->table = table;
  scan->terms = terms;
  scan->term_count = term_count;
  scan->backward = backward;
  scan->list = NULL;
  scan->first = 0;
  scan->end = table->row_count;
  scan->batch_size = FIRST_BATCH_ROWS;
  for (size_t i = 0; i < term_count && !tsp_scan_done(scan); i++) {
    terms[i].settled = false;
    narrow_range(scan, &terms[i]);
  }
  if (scan->first + FIRST_BATCH_ROWS < scan->end) use_best_lookup(scan);
}

void tsp_scan_gather(const tsp_column *column, const tsp_row *rows, size_t count, tsp_cell *out) {
  if (count == 0) return;
  size_t stretch = rows[count - 1] - rows[0] + 1;
  if (stretch == count) {
    tsp_column_read(column, rows[0], count, out);
  } else if (stretch <= TSP_MIN(TSP_BLOCK_ROWS, count * 6)) {
    tsp_cell cells[TSP_BLOCK_ROWS];
    tsp_column_read(column, rows[0], stretch, cells);
    for (size_t i = 0; i < count; i++) out[i] = cells[rows[i] - rows[0]];
  } else {
    for (size_t i = 0; i < count; i++) out[i] = tsp_column_get(column, rows[i]);
  }
}

static tsp_coverage cover(const tsp_table *table, const tsp_filter *term, size_t block) {
  return tsp_predicate_cover(&term->predicate,
                             &table->columns[term->predicate.column].blocks[block]);
}

#define MARK_CODES(name, type)                                                                   \
  TSP_VECTORIZED static void name(const type *restrict codes, size_t count, type low, type high, \
                                  uint8_t *restrict marks) {                                     \
    type width = high - low;                                                                     \
    for (size_t i = 0; i < count; i++) marks[i] = (type)(codes[i] - low) <= width;               \
  }
MARK_CODES(mark_8, uint8_t)
MARK_CODES(mark_16, uint16_t)
MARK_CODES(mark_32, uint32_t)

/* Tests consecutive rows of one block without unpacking them. False if that cannot be done. */
static bool mark_packed(const tsp_column *column, const tsp_predicate *predicate,
                        const tsp_row *rows, size_t count, uint8_t *marks) {
  const tsp_block *block = &column->blocks[rows[0] >> TSP_BLOCK_BITS];
  size_t first = rows[0] % TSP_BLOCK_ROWS;
  if (rows[count - 1] - rows[0] + 1 != count || first + count > TSP_BLOCK_ROWS ||
      predicate->by_text || predicate->spans.count != 1 ||
      block->encoding < TSP_ENCODING_OFFSETS_8 || block->encoding > TSP_ENCODING_OFFSETS_32)
    return false;
  tsp_span span = predicate->spans.items[0];
  if (span.low == TSP_NULL || span.low > block->max || span.high < block->min) return false;
  uint64_t low = (uint64_t)TSP_MAX(span.low, block->min) - (uint64_t)block->min;
  uint64_t high = (uint64_t)TSP_MIN(span.high, block->max) - (uint64_t)block->min;
  const void *codes = tsp_heap_at(column->heap, block->data);
  if (block->encoding == TSP_ENCODING_OFFSETS_8)
    mark_8((const uint8_t *)codes + first, count, low, high, marks);
  else if (block->encoding == TSP_ENCODING_OFFSETS_16)
    mark_16((const uint16_t *)codes + first, count, low, high, marks);
  else
    mark_32((const uint32_t *)codes + first, count, low, high, marks);
  return true;
}

static size_t keep_passing(tsp_scan *scan, tsp_filter *term, size_t count) {
  const tsp_column *column = &scan->table->columns[term->predicate.column];
  uint64_t eight = 0;
  uint8_t marks[TSP_BLOCK_ROWS + sizeof eight];
  if (count == 0) return 0;
  if (!mark_packed(column, &term->predicate, scan->rows, count, marks)) {
    tsp_cell scratch[TSP_BLOCK_ROWS];
    tsp_scan_gather(column, scan->rows, count, scratch);
    tsp_predicate_mark(&term->predicate, scratch, count, marks);
  }
  memset(marks + count, 0, sizeof eight);
  size_t kept = 0;
  for (size_t first = 0; first < count; first += sizeof eight) {
    memcpy(&eight, marks + first, sizeof eight);
    if (!eight) continue;
    for (size_t i = first; i < first + sizeof eight; i++) {
      scan->rows[kept] = scan->rows[i];
      kept += marks[i];
    }
  }
  return kept;
}

/* Takes up to `limit` rows or positions from the near end of what is left. */
static row_range take(tsp_scan *scan, size_t limit) {
  size_t count = TSP_MIN(limit, scan->end - scan->first);
  if (scan->backward) {
    scan->end -= count;
    return (row_range){scan->end, scan->end + count};
  }
  scan->first += count;
  return (row_range){scan->first - count, scan->first};
}

TSP_VECTORIZED static void number_rows(tsp_row *rows, tsp_row first, size_t count) {
  for (size_t i = 0; i < count; i++) rows[i] = first + (tsp_row)i;
}

static size_t next_from_range(tsp_scan *scan) {
  size_t row = scan->backward ? scan->end - 1 : scan->first;
  size_t block = row >> TSP_BLOCK_BITS;
  size_t offset = row % TSP_BLOCK_ROWS;
  size_t in_block = scan->backward ? offset + 1 : TSP_BLOCK_ROWS - offset;
  for (size_t i = 0; i < scan->term_count; i++) {
    if (!scan->terms[i].settled && cover(scan->table, &scan->terms[i], block) == TSP_PASS_NONE) {
      take(scan, in_block);
      return 0;
    }
  }
  row_range range = take(scan, TSP_MIN(in_block, scan->batch_size));
  size_t count = range.end - range.first;
  number_rows(scan->rows, (tsp_row)range.first, count);
  for (size_t i = 0; i < scan->term_count; i++)
    if (!scan->terms[i].settled && cover(scan->table, &scan->terms[i], block) != TSP_PASS_ALL)
      count = keep_passing(scan, &scan->terms[i], count);
  return count;
}

static size_t next_from_list(tsp_scan *scan) {
  row_range range = take(scan, scan->batch_size);
  size_t count = range.end - range.first;
  memcpy(scan->rows, scan->list + range.first, count * sizeof *scan->rows);
  for (size_t i = 0; i < scan->term_count; i++)
    if (!scan->terms[i].settled) count = keep_passing(scan, &scan->terms[i], count);
  return count;
}

size_t tsp_scan_next(tsp_scan *scan) {
  size_t count = scan->list ? next_from_list(scan) : next_from_range(scan);
  scan->batch_size = TSP_MIN(scan->batch_size * 2, TSP_BLOCK_ROWS);
  for (size_t i = 0; scan->backward && i < count / 2; i++) {
    tsp_row row = scan->rows[i];
    scan->rows[i] = scan->rows[count - 1 - i];
    scan->rows[count - 1 - i] = row;
  }
  return count;
}
