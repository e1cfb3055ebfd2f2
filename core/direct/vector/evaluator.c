/* Loops have no branches where they can do without, so that they become vector instructions. A NULL
 * cell read as a real is a NaN, and a NaN is stored as NULL, so reals need no test for it. */
#include "core/direct/vector/evaluator.h"

#include <sqlite3.h>

#include "core/direct/vector/extraction.h"
#include "core/sql/scan/scan.h"

typedef struct tsp_node_vector {
  tsp_cell *cells;
  uint64_t batch;
} node_vector;

typedef struct job {
  const tsp_cell *a, *b, *c;
  tsp_cell *out;
  size_t count;
} job;

/* Defines a loop that gives `result` from the cells `a` and `b`. */
#define KERNEL(name, result)                            \
  TSP_VECTORIZED static void name(job work) {           \
    const tsp_cell *restrict as = work.a;               \
    const tsp_cell *restrict bs = work.b ? work.b : as; \
    tsp_cell *restrict out = work.out;                  \
    for (size_t i = 0; i < work.count; i++) {           \
      const tsp_cell a = as[i];                         \
      const tsp_cell b = bs[i];                         \
      (void)b;                                          \
      out[i] = (result);                                \
    }                                                   \
  }
#define STRICT(name, result) KERNEL(name, ((a == TSP_NULL) | (b == TSP_NULL)) ? TSP_NULL : (result))
#define WRAPPING(operator) ((tsp_cell)((uint64_t)a operator(uint64_t) b))
#define OF_REALS(operator) tsp_real_cell(tsp_cell_real(a) operator tsp_cell_real(b))

static inline tsp_cell truncated(double real) {
  if (real >= 0x1p63) return INT64_MAX;
  return real > -0x1p63 ? (tsp_cell)real : TSP_NULL;
}

static inline tsp_cell exact_integer(double real) {
  return real > -0x1p63 && real < 0x1p63 && (double)(tsp_cell)real == real ? (tsp_cell)real
                                                                           : TSP_NULL;
}

static inline double rounded(double real) {
  return fabs(real) <= 0x1p52 ? (double)(tsp_cell)(real + (real < 0 ? -0.5 : 0.5)) : real;
}

static inline bool is_false(tsp_cell cell) {
  return cell == 0;
}

STRICT(add, WRAPPING(+))
STRICT(subtract, WRAPPING(-))
STRICT(multiply, WRAPPING(*))
STRICT(divide, b == 0 ? TSP_NULL : a / b)
STRICT(take_remainder, b == 0 ? TSP_NULL : a % b)
STRICT(and_bits, a &b)
STRICT(or_bits, a | b)
KERNEL(add_reals, OF_REALS(+))
KERNEL(subtract_reals, OF_REALS(-))
KERNEL(multiply_reals, OF_REALS(*))
KERNEL(divide_reals, tsp_cell_real(b) == 0 ? TSP_NULL : OF_REALS(/))
STRICT(to_real, tsp_real_cell((double)a))
KERNEL(to_integer, truncated(tsp_cell_real(a)))
KERNEL(to_exact_integer, exact_integer(tsp_cell_real(a)))
KERNEL(round_real, tsp_real_cell(rounded(tsp_cell_real(a))))
KERNEL(unsign_zero, a == -1 ? 0 : a)
STRICT(equal, a == b)
STRICT(unequal, a != b)
STRICT(less, a < b)
STRICT(not_less, a >= b)
STRICT(greater, a > b)
STRICT(not_greater, a <= b)
STRICT(negate, a == 0)
KERNEL(is_null, a == TSP_NULL)
KERNEL(both, (is_false(a) | is_false(b)) ? 0 : ((a == TSP_NULL) | (b == TSP_NULL)) ? TSP_NULL : 1)
KERNEL(either, (tsp_is_true(a) | tsp_is_true(b)) ? 1 : a | b)
KERNEL(coalesce, a == TSP_NULL ? b : a)

TSP_VECTORIZED static void choose(job work) {
  const tsp_cell *restrict conditions = work.a;
  const tsp_cell *restrict thens = work.b;
  const tsp_cell *restrict others = work.c;
  for (size_t i = 0; i < work.count; i++) {
    tsp_cell then = thens[i];
    tsp_cell otherwise = others[i];
    work.out[i] = tsp_is_true(conditions[i]) ? then : otherwise;
  }
}

TSP_VECTORIZED static void keep_within(job work, uint64_t end) {
  for (size_t i = 0; i < work.count; i++)
    work.out[i] = (uint64_t)work.a[i] < end ? work.a[i] : TSP_NULL;
}

TSP_VECTORIZED static void widen_rows(const tsp_row *rows, size_t count, tsp_cell *out) {
  for (size_t i = 0; i < count; i++) out[i] = rows[i];
}

typedef void kernel(job work);

static kernel *kernel_of(const tsp_node *node) {
  static kernel *const of_reals[] = {add_reals, subtract_reals, multiply_reals, divide_reals};
  static kernel *const comparisons[] = {equal, unequal, less, not_less, greater, not_greater};
  static kernel *const others[] = {
      [TSP_OP_ADD] = add,
      [TSP_OP_SUBTRACT] = subtract,
      [TSP_OP_MULTIPLY] = multiply,
      [TSP_OP_DIVIDE] = divide,
      [TSP_OP_REMAINDER] = take_remainder,
      [TSP_OP_BIT_AND] = and_bits,
      [TSP_OP_BIT_OR] = or_bits,
      [TSP_OP_TO_REAL] = to_real,
      [TSP_OP_TO_EXACT_REAL] = to_real,
      [TSP_OP_TO_INTEGER] = to_integer,
      [TSP_OP_TO_EXACT_INTEGER] = to_exact_integer,
      [TSP_OP_ROUND] = round_real,
      [TSP_OP_UNSIGN_ZERO] = unsign_zero,
      [TSP_OP_NOT] = negate,
      [TSP_OP_IS_NULL] = is_null,
      [TSP_OP_AND] = both,
      [TSP_OP_OR] = either,
      [TSP_OP_CHOOSE] = choose,
      [TSP_OP_COALESCE] = coalesce,
  };
  if (node->operation == TSP_OP_COMPARE) return comparisons[node->constant];
  bool is_real = node->type == TSP_REAL && node->operation <= TSP_OP_DIVIDE;
  return is_real ? of_reals[node->operation - TSP_OP_ADD] : others[node->operation];
}

/* Whether a checked node's results are what SQLite's would be. */
static bool is_right(tsp_operation operation, job work) {
  bool wrong = false;
  for (size_t i = 0; i < work.count; i++) {
    tsp_cell a = work.a[i];
    tsp_cell b = work.b ? work.b[i] : 0;
    if (a == TSP_NULL || b == TSP_NULL) continue;
    tsp_cell result = 0;
    wrong |= work.out[i] == TSP_NULL;
    if (operation == TSP_OP_ADD) wrong |= __builtin_add_overflow(a, b, &result);
    if (operation == TSP_OP_SUBTRACT) wrong |= __builtin_sub_overflow(a, b, &result);
    if (operation == TSP_OP_MULTIPLY) wrong |= __builtin_mul_overflow(a, b, &result);
    if (operation == TSP_OP_TO_EXACT_REAL) wrong |= exact_integer((double)a) != a;
  }
  return !wrong;
}

static void read_column(const tsp_evaluator *self, const tsp_column *column, tsp_cell *out) {
  if (self->ascending)
    tsp_scan_gather(column, self->rows, self->count, out);
  else
    for (size_t i = 0; i < self->count; i++) out[i] = tsp_column_get(column, self->rows[i]);
}

static void fetch(const tsp_column *column, job work) {
  for (size_t i = 0; i < work.count; i++)
    work.out[i] = work.a[i] == TSP_NULL ? TSP_NULL : tsp_column_get(column, (tsp_row)work.a[i]);
}

static void match(tsp_evaluator *self, const tsp_node *node, job work) {
  const tsp_pattern *pattern = node->pattern;
  size_t pattern_size = strlen(pattern->text);
  static const tsp_cell results[] = {TSP_NULL, 0, 1};
  for (size_t i = 0; i < work.count; i++) {
    tsp_strid id = tsp_cell_string(work.a[i]);
    uint8_t verdict = atomic_load_explicit(&pattern->verdicts[id], memory_order_relaxed);
    if (TSP_UNLIKELY(!verdict) && id) {
      tsp_str text = tsp_node_text(self->graph, node->operands[0], id);
      self->failed |= !tsp_pulse_work(self->pulse, text.size * pattern_size);
      if (!self->failed)
        verdict = 1 + ((pattern->is_glob ? sqlite3_strglob(pattern->text, text.data)
                                         : sqlite3_strlike(pattern->text, text.data, 0)) == 0);
      atomic_store_explicit(&pattern->verdicts[id], verdict, memory_order_relaxed);
    }
    work.out[i] = results[verdict];
  }
}

static void order_texts(const tsp_graph *graph, const tsp_node *node, job work) {
  for (size_t i = 0; i < work.count; i++) {
    int order = tsp_str_compare(tsp_node_text(graph, node->operands[0], work.a[i]),
                                tsp_node_text(graph, node->operands[1], work.b[i]));
    work.out[i] =
        work.a[i] == TSP_NULL || work.b[i] == TSP_NULL ? TSP_NULL : (order > 0) - (order < 0);
  }
}

static void run(tsp_evaluator *self, const tsp_node *node, job work) {
  switch (node->operation) {
    case TSP_OP_ROW: widen_rows(self->rows, work.count, work.out); break;
    case TSP_OP_COLUMN: read_column(self, node->column, work.out); break;
    case TSP_OP_FETCH: fetch(node->column, work); break;
    case TSP_OP_WITHIN: keep_within(work, (uint64_t)node->constant); break;
    case TSP_OP_MAP: tsp_cell_map_apply(node->map, work.a, work.count, work.out); break;
    case TSP_OP_ARG:
      self->failed |= !tsp_extract_args(&self->graph->trace->args, (tsp_strid)node->constant,
                                        node->type, work.a, work.count, work.out);
      break;
    case TSP_OP_MATCH: match(self, node, work); break;
    case TSP_OP_ORDER_TEXT: order_texts(self->graph, node, work); break;
    default:
      kernel_of(node)(work);
      if (!node->is_checked || is_right(node->operation, work)) break;
      self->failed = true;
      /* Until the run stops, later nodes still rely on this one's bounds. */
      for (size_t i = 0; i < work.count; i++) work.out[i] = node->min;
  }
}

const tsp_cell *tsp_evaluate(tsp_evaluator *self, const tsp_node *node) {
  node_vector *vector = TSP_REACH(self->memory, &self->vectors, node->index);
  tsp_cell *cells = vector->cells;
  if (!cells) {
    cells = vector->cells = tsp_alloc(self->memory, TSP_BLOCK_ROWS * sizeof *cells);
    for (size_t i = 0; node->operation == TSP_OP_CONSTANT && i < TSP_BLOCK_ROWS; i++)
      cells[i] = node->constant;
  }
  if (node->operation == TSP_OP_CONSTANT || vector->batch == self->batch) return cells;
  vector->batch = self->batch;
  const tsp_cell *operands[3] = {NULL};
  for (size_t i = 0; i < 3 && node->operands[i]; i++)
    operands[i] = tsp_evaluate(self, node->operands[i]);
  run(self, node, (job){operands[0], operands[1], operands[2], cells, self->count});
  return cells;
}
