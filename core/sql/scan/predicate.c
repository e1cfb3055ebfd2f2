/* predicate.c: see predicate.h. */
#include "core/sql/scan/predicate.h"

#include <sqlite3.h>
#include <stdlib.h>

enum { VERDICT_SLOTS = 1 << 13 };

struct tsp_verdict {
  uint64_t generation;
  tsp_strid string;
  bool passes;
};

/* Room for a step past either end of the cells. */
typedef __int128 wide_cell;
#define LOWEST ((wide_cell)TSP_NULL + 1)
#define HIGHEST ((wide_cell)INT64_MAX)

/* Where a value falls among a column's cells: the lowest cell that is not less than it, and the
 * highest that is not greater. They cross when no cell equals it. */
typedef struct place {
  wide_cell low, high;
} place;

static const place below_all = {LOWEST, LOWEST - 1};
static const place above_all = {HIGHEST + 1, HIGHEST};

static place place_among_integers(tsp_value value) {
  if (value.type == TSP_VALUE_INTEGER) return (place){value.integer, value.integer};
  double real = fmax(-0x1p64, fmin(0x1p64, value.real));
  return (place){(wide_cell)ceil(real), (wide_cell)floor(real)};
}

static place place_among_reals(tsp_value value) {
  double real = value.type == TSP_VALUE_REAL ? value.real : (double)value.integer;
  if (real == 0) return (place){tsp_real_cell(-0.0), tsp_real_cell(0.0)};
  wide_cell cell = tsp_real_cell(real);
  if (value.type == TSP_VALUE_REAL) return (place){cell, cell};
  wide_cell rounding = (wide_cell)real - value.integer;
  return (place){cell + (rounding < 0), cell - (rounding > 0)};
}

/* Ids are not in the order of their text, so the place of text tells equality only. */
static place place_of(const tsp_predicate *predicate, tsp_value value) {
  bool is_number = value.type == TSP_VALUE_INTEGER || value.type == TSP_VALUE_REAL;
  if (predicate->type != TSP_STRING) {
    if (!is_number) return above_all;
    return predicate->type == TSP_INTEGER ? place_among_integers(value) : place_among_reals(value);
  }
  if (is_number) return below_all;
  tsp_strid id = value.type == TSP_VALUE_TEXT ? tsp_pool_find(predicate->strings, value.bytes) : 0;
  return id ? (place){id, id} : above_all;
}

static void add_null(tsp_predicate *predicate) {
  *TSP_PUSH(predicate->memory, &predicate->spans) = (tsp_span){TSP_NULL, TSP_NULL};
}

static void add_span(tsp_predicate *predicate, wide_cell low, wide_cell high) {
  low = TSP_MAX(low, LOWEST);
  high = TSP_MIN(high, HIGHEST);
  if (low <= high)
    *TSP_PUSH(predicate->memory, &predicate->spans) = (tsp_span){(tsp_cell)low, (tsp_cell)high};
}

static void compare_by_text(tsp_predicate *predicate, tsp_comparison comparison, tsp_str text) {
  add_span(predicate, LOWEST, HIGHEST);
  if (!predicate->verdicts)
    predicate->verdicts = tsp_alloc(predicate->memory, VERDICT_SLOTS * sizeof(struct tsp_verdict));
  predicate->by_text = true;
  /* The inner loop of a join sets the same comparison for each outer row. */
  if (predicate->generation && comparison == predicate->comparison &&
      tsp_str_equal(text, tsp_buffer_str(&predicate->text)))
    return;
  predicate->generation++;
  predicate->comparison = comparison;
  predicate->text.memory = predicate->memory;
  predicate->text.size = 0;
  tsp_buffer_append(&predicate->text, text);
  *tsp_buffer_reserve(&predicate->text, 1) = '\0';
}

void tsp_predicate_compare(tsp_predicate *predicate, tsp_comparison comparison, tsp_value value) {
  tsp_predicate_begin_list(predicate);
  if (value.type == TSP_VALUE_NULL) {
    if (comparison == TSP_IS) add_null(predicate);
    if (comparison == TSP_IS_NOT) add_span(predicate, LOWEST, HIGHEST);
    return;
  }
  bool by_identity = comparison == TSP_EQ || comparison == TSP_NE || comparison == TSP_IS ||
                     comparison == TSP_IS_NOT;
  if (predicate->type == TSP_STRING && value.type == TSP_VALUE_TEXT && !by_identity) {
    compare_by_text(predicate, comparison, value.bytes);
    return;
  }
  place at = place_of(predicate, value);
  if (comparison == TSP_IS_NOT) add_null(predicate);
  switch (comparison) {
    case TSP_EQ:
    case TSP_IS: add_span(predicate, at.low, at.high); break;
    case TSP_NE:
    case TSP_IS_NOT:
      add_span(predicate, LOWEST, at.low - 1);
      add_span(predicate, at.high + 1, HIGHEST);
      break;
    case TSP_LT: add_span(predicate, LOWEST, at.low - 1); break;
    case TSP_LE: add_span(predicate, LOWEST, at.high); break;
    case TSP_GT: add_span(predicate, at.high + 1, HIGHEST); break;
    case TSP_GE: add_span(predicate, at.low, HIGHEST); break;
    case TSP_GLOB: break; /* A blob matches nothing. */
    case TSP_NOT_GLOB: add_span(predicate, LOWEST, HIGHEST); break;
  }
}

void tsp_predicate_begin_list(tsp_predicate *predicate) {
  predicate->spans.count = 0;
  predicate->by_text = false;
}

void tsp_predicate_add(tsp_predicate *predicate, tsp_value value) {
  if (value.type == TSP_VALUE_NULL) return;
  place at = place_of(predicate, value);
  add_span(predicate, at.low, at.high);
}

static int compare_spans(const void *a, const void *b) {
  tsp_cell left = ((const tsp_span *)a)->low;
  tsp_cell right = ((const tsp_span *)b)->low;
  return (left > right) - (left < right);
}

void tsp_predicate_end_list(tsp_predicate *predicate) {
  tsp_span *spans = predicate->spans.items;
  if (predicate->spans.count < 2) return;
  qsort(spans, predicate->spans.count, sizeof *spans, compare_spans);
  size_t kept = 1;
  for (size_t i = 1; i < predicate->spans.count; i++)
    if (spans[i].low != spans[kept - 1].low) spans[kept++] = spans[i];
  predicate->spans.count = kept;
}

/* The first span that does not end below `cell`, or NULL. */
static const tsp_span *span_from(const tsp_predicate *predicate, tsp_cell cell) {
  const tsp_span *span = predicate->spans.items;
  size_t count = predicate->spans.count;
  if (count == 0 || span[count - 1].high < cell) return NULL;
  while (count > 1) {
    size_t half = count / 2;
    span += span[half - 1].high < cell ? half : 0;
    count -= half;
  }
  return span;
}

static bool in_spans(const tsp_predicate *predicate, tsp_cell cell) {
  const tsp_span *span = span_from(predicate, cell);
  return span && span->low <= cell;
}

static bool text_passes(const tsp_predicate *predicate, tsp_str text) {
  tsp_str operand = tsp_buffer_str(&predicate->text);
  switch (predicate->comparison) {
    case TSP_LT: return tsp_str_compare(text, operand) < 0;
    case TSP_LE: return tsp_str_compare(text, operand) <= 0;
    case TSP_GT: return tsp_str_compare(text, operand) > 0;
    case TSP_GE: return tsp_str_compare(text, operand) >= 0;
    case TSP_GLOB: return sqlite3_strglob(operand.data, text.data) == 0;
    default: return sqlite3_strglob(operand.data, text.data) != 0;
  }
}

static inline bool string_passes(tsp_predicate *predicate, tsp_strid id) {
  struct tsp_verdict *verdict = &predicate->verdicts[id % VERDICT_SLOTS];
  if (verdict->string != id || verdict->generation != predicate->generation) {
    bool passes = id && text_passes(predicate, tsp_pool_text(predicate->strings, id));
    *verdict = (struct tsp_verdict){predicate->generation, id, passes};
  }
  return verdict->passes;
}

bool tsp_predicate_passes(tsp_predicate *predicate, tsp_cell cell) {
  return predicate->by_text ? string_passes(predicate, tsp_cell_string(cell))
                            : in_spans(predicate, cell);
}

TSP_VECTORIZED static void mark_span(tsp_span span, const tsp_cell *restrict cells, size_t count,
                                     uint8_t *restrict marks) {
  uint64_t width = (uint64_t)span.high - (uint64_t)span.low;
  for (size_t i = 0; i < count; i++) marks[i] |= (uint64_t)cells[i] - (uint64_t)span.low <= width;
}

void tsp_predicate_mark(tsp_predicate *predicate, const tsp_cell *cells, size_t count,
                        uint8_t *marks) {
  enum { FEW_SPANS = 8 }; /* A vector pass for each beats a search for each cell. */
  if (predicate->by_text || predicate->spans.count > FEW_SPANS) {
    for (size_t i = 0; i < count; i++) marks[i] = tsp_predicate_passes(predicate, cells[i]);
    return;
  }
  memset(marks, 0, count);
  for (size_t i = 0; i < predicate->spans.count; i++)
    mark_span(predicate->spans.items[i], cells, count, marks);
}

tsp_coverage tsp_predicate_cover(const tsp_predicate *predicate, const tsp_block *block) {
  const tsp_span *span = span_from(predicate, block->min);
  tsp_coverage values = TSP_PASS_SOME;
  if (!span || span->low > block->max)
    values = TSP_PASS_NONE;
  else if (span->low <= block->min && span->high >= block->max && !predicate->by_text)
    values = TSP_PASS_ALL;
  if (!block->has_nulls) return values;
  tsp_coverage nulls = in_spans(predicate, TSP_NULL) ? TSP_PASS_ALL : TSP_PASS_NONE;
  return nulls == values ? values : TSP_PASS_SOME;
}
