#include "core/direct/plan/windows.h"

#include "core/direct/plan/spell.h"

/* How a row differs from the one before it. */
enum { SAME, IN_ORDER, IN_PARTITION };

/* The rows in one window's order. */
typedef struct sequence {
  tsp_sort_terms terms;
  size_t partition_terms;
  tsp_rows rows;
  uint8_t *changes;
} sequence;

typedef struct windower {
  tsp_flow *flow;
  tsp_graph *graph;
  tsp_evaluator evaluator;
  TSP_ARRAY(sequence) sequences;
} windower;

static tsp_cell *evaluate_all(windower *self, const tsp_rows *rows, const tsp_node *node) {
  tsp_cell *cells = tsp_alloc(self->graph->memory, rows->count * sizeof *cells);
  for (size_t first = 0; first < rows->count; first += TSP_BLOCK_ROWS) {
    size_t count = TSP_MIN(rows->count - first, TSP_BLOCK_ROWS);
    tsp_evaluator_start(&self->evaluator, rows->items + first, count, false);
    memcpy(cells + first, tsp_evaluate(&self->evaluator, node), count * sizeof *cells);
  }
  return cells;
}

static bool are_alike(const sequence *a, const sequence *b) {
  bool alike = a->terms.count == b->terms.count && a->partition_terms == b->partition_terms;
  for (size_t t = 0; alike && t < a->terms.count; t++)
    alike = a->terms.items[t].node == b->terms.items[t].node &&
            a->terms.items[t].descending == b->terms.items[t].descending;
  return alike;
}

static const sequence *sequence_of(windower *self, const tsp_term *window) {
  const tsp_expr *expr = window->expr;
  sequence wanted = {.partition_terms = 0};
  for (size_t i = expr->argument_count; i < window->operands.count; i++) {
    const tsp_expr *written = expr->operands.items[i];
    tsp_ordering ordering = {window->operands.items[i], written->descending, written->nulls_high};
    if (!tsp_compile_ordering(&self->flow->compiler, ordering, &wanted.terms)) return NULL;
    if (i < expr->argument_count + expr->partition_count)
      wanted.partition_terms = wanted.terms.count;
  }
  for (size_t i = 0; i < self->sequences.count; i++)
    if (are_alike(&self->sequences.items[i], &wanted)) return &self->sequences.items[i];
  if (!tsp_flow_sorted(self->flow, &wanted.terms, UINT64_MAX, &wanted.rows)) return NULL;
  wanted.changes = tsp_alloc(self->graph->memory, wanted.rows.count + 1);
  for (size_t t = wanted.terms.count; t-- > 0;) {
    tsp_cell *keys = evaluate_all(self, &wanted.rows, wanted.terms.items[t].node);
    for (size_t i = 1; i < wanted.rows.count; i++)
      if (keys[i] != keys[i - 1])
        wanted.changes[i] = t < wanted.partition_terms ? IN_PARTITION : IN_ORDER;
    tsp_release(self->graph->memory, keys);
  }
  wanted.changes[0] = wanted.changes[wanted.rows.count] = IN_PARTITION;
  *TSP_PUSH(self->graph->memory, &self->sequences) = wanted;
  return &self->sequences.items[self->sequences.count - 1];
}

/* A node that gives each row its cell. It releases the cells. */
static const tsp_node *map_rows(windower *self, const tsp_rows *rows, tsp_cell *cells,
                                const tsp_node *like) {
  const tsp_compiler *compiler = &self->flow->compiler;
  const tsp_node *row = compiler->rows[compiler->scanned->number];
  tsp_cell_map *map =
      tsp_cell_map_new(self->graph->memory, row->min, row->max, rows->count, TSP_NULL);
  for (size_t i = 0; i < rows->count; i++) tsp_cell_map_set(map, rows->items[i], cells[i]);
  tsp_release(self->graph->memory, cells);
  return tsp_node_of(
      self->graph, (tsp_node){TSP_OP_MAP, like->type, {row}, .map = map, .strings = like->strings});
}

static const tsp_node *number_rows(windower *self, const sequence *order, const char *function) {
  bool counts_ties = tsp_same_name(function, "row_number");
  bool leaves_gaps = !tsp_same_name(function, "dense_rank");
  tsp_cell *cells = tsp_alloc(self->graph->memory, order->rows.count * sizeof *cells);
  for (size_t i = 0, first = 0, rank = 0; i < order->rows.count; i++) {
    if (order->changes[i] == IN_PARTITION) first = i, rank = 0;
    if (order->changes[i] != SAME || counts_ties) rank = leaves_gaps ? i - first + 1 : rank + 1;
    cells[i] = (tsp_cell)rank;
  }
  return map_rows(self, &order->rows, cells, &(tsp_node){.type = TSP_INTEGER});
}

/* The node's value `distance` rows later or earlier in the partition, or NULL. */
static const tsp_node *shift(windower *self, const sequence *order, const tsp_node *node,
                             uint64_t distance, bool is_lead) {
  tsp_cell *cells = evaluate_all(self, &order->rows, node);
  for (size_t first = 0, end = 0; first < order->rows.count; first = end) {
    for (end = first + 1; order->changes[end] != IN_PARTITION;) end++;
    size_t gap = TSP_MIN(distance, end - first);
    size_t moved = end - first - gap;
    memmove(cells + first + (is_lead ? 0 : gap), cells + first + (is_lead ? gap : 0),
            moved * sizeof *cells);
    for (size_t i = 0; i < gap; i++) cells[first + (is_lead ? moved : 0) + i] = TSP_NULL;
  }
  return map_rows(self, &order->rows, cells, node);
}

static bool compile_neighbour(windower *self, tsp_term *window, bool is_lead, tsp_variant *out) {
  tsp_compiler *compiler = &self->flow->compiler;
  tsp_term **arguments = window->operands.items;
  size_t count = window->expr->argument_count;
  tsp_value distance = {TSP_VALUE_INTEGER, .integer = 1};
  tsp_variant fallback = {{NULL}};
  if (!tsp_compile(compiler, arguments[0], out) ||
      (count > 2 && !tsp_compile(compiler, arguments[2], &fallback)) ||
      (count > 1 &&
       !tsp_constant_value(compiler->planner, arguments[1], TSP_AFFINITY_NONE, &distance)))
    return false;
  if (distance.type != TSP_VALUE_INTEGER || distance.integer < 0)
    return tsp_decline(compiler->planner, "a distance is not a whole number");
  const sequence *order = sequence_of(self, window);
  if (!order) return false;
  const tsp_node *exists = tsp_node_constant(self->graph, TSP_INTEGER, 1);
  if (count > 2) exists = shift(self, order, exists, (uint64_t)distance.integer, is_lead);
  for (size_t i = 0; i < TSP_VARIANT_PARTS; i++) {
    if (out->parts[i])
      out->parts[i] = shift(self, order, out->parts[i], (uint64_t)distance.integer, is_lead);
    if (count > 2)
      out->parts[i] = tsp_node_choose(self->graph, exists, out->parts[i], fallback.parts[i]);
  }
  return true;
}

static bool compile_within(void *context, tsp_term *term) {
  windower *self = context;
  tsp_compiler *compiler = &self->flow->compiler;
  if (!term->has_window || tsp_map_get_pointer(&compiler->variants, (uintptr_t)term, 0))
    return true;
  if (!tsp_term_is(term, TSP_EXPR_WINDOW)) {
    for (size_t i = 0; i < term->operands.count; i++)
      if (!compile_within(self, term->operands.items[i])) return false;
    return true;
  }
  const char *name = term->expr->name;
  bool is_lead = tsp_same_name(name, "lead");
  bool numbers = tsp_same_name(name, "row_number") || tsp_same_name(name, "rank") ||
                 tsp_same_name(name, "dense_rank");
  if (!term->expr->is_plain_window || !(numbers || is_lead || tsp_same_name(name, "lag")))
    return tsp_decline(compiler->planner, "the window function %s", name);
  tsp_variant result = {{NULL}};
  const sequence *order = numbers ? sequence_of(self, term) : NULL;
  if (numbers ? !order : !compile_neighbour(self, term, is_lead, &result)) return false;
  if (numbers) result.parts[TSP_INTEGER] = number_rows(self, order, name);
  tsp_compiler_define(compiler, term, result);
  return tsp_flow_check(self->flow, &self->evaluator);
}

bool tsp_compile_windows(tsp_flow *flow, const tsp_bound *bound, tsp_rows *out) {
  tsp_graph *graph = &flow->compiler.graph;
  windower self = {flow, graph, .evaluator = tsp_flow_evaluator(flow)};
  if (!tsp_bound_visit(bound, compile_within, &self)) return false;
  if (!self.sequences.count) return tsp_flow_sorted(flow, &(tsp_sort_terms){0}, UINT64_MAX, out);
  *out = self.sequences.items[0].rows;
  return true;
}
