/* compare.c: comparisons, IN, LIKE and GLOB, by SQLite's rules of affinity. See compile.h.
 *
 * A constant is converted once. Where the rules would convert the values of a column between text
 * and numbers, there is no operation for it. */
#include "core/direct/plan/compile.h"
#include "core/direct/plan/select.h"
#include "core/direct/plan/spell.h"
#include "core/sql/intermediates.h"

static tsp_affinity joint_affinity(tsp_affinity a, tsp_affinity b) {
  return a == TSP_AFFINITY_UNKNOWN || b == TSP_AFFINITY_UNKNOWN ? TSP_AFFINITY_UNKNOWN
                                                                : TSP_MIN(a, b);
}

static bool needs_no_conversion(tsp_compiler *self, tsp_affinity affinity, bool has_numbers,
                                bool has_text) {
  bool converts = has_numbers && has_text;
  if (affinity < TSP_AFFINITY_NONE)
    converts = affinity == TSP_AFFINITY_TEXT ? has_numbers : has_text;
  return affinity == TSP_AFFINITY_NONE || !converts ||
         tsp_decline(self->planner, "text is compared with numbers");
}

static bool compile_side(tsp_compiler *self, tsp_term *term, tsp_affinity affinity,
                         tsp_variant *out) {
  if (!tsp_term_is_constant(term))
    return tsp_compile(self, term, out) &&
           needs_no_conversion(self, affinity, tsp_variant_has_numbers(*out),
                               out->parts[TSP_STRING]);
  tsp_value value;
  return tsp_constant_value(self->planner, term, affinity, &value) &&
         tsp_compile_value(self, value, out);
}

static tsp_comparison mirrored(tsp_comparison comparison) {
  static const tsp_comparison mirrors[] = {TSP_EQ, TSP_NE, TSP_GT, TSP_LE, TSP_LT, TSP_GE};
  return mirrors[comparison];
}

static const tsp_node *compare_texts(tsp_graph *graph, tsp_comparison comparison, const tsp_node *a,
                                     const tsp_node *b) {
  if (comparison > TSP_NE)
    return tsp_node_compare(graph, comparison, tsp_node_apply(graph, TSP_OP_ORDER_TEXT, a, b),
                            tsp_node_constant(graph, TSP_INTEGER, 0));
  if (b->operation == TSP_OP_CONSTANT) {
    b = tsp_node_constant(graph, TSP_INTEGER,
                          tsp_node_find_text(graph, a, tsp_node_text(graph, b, b->constant)));
  } else if (a->strings != b->strings) {
    a = tsp_node_in_graph_strings(graph, a);
    b = tsp_node_in_graph_strings(graph, b);
  }
  return tsp_node_compare(graph, comparison, a, b);
}

/* Rounding an integer keeps its order with a real, unless it may become equal to that. */
static const tsp_node *compare_with_real(tsp_graph *graph, tsp_comparison comparison,
                                         const tsp_node *integer, const tsp_node *real) {
  bool is_constant = real->operation == TSP_OP_CONSTANT;
  double value = tsp_cell_real(real->constant);
  if (is_constant && fabs(value) < 0x1p63 && value == floor(value))
    return tsp_node_compare(graph, comparison, integer,
                            tsp_node_constant(graph, TSP_INTEGER, (tsp_cell)value));
  tsp_operation conversion =
      is_constant && fabs(value) != 0x1p63 ? TSP_OP_TO_REAL : TSP_OP_TO_EXACT_REAL;
  return tsp_node_compare(graph, comparison, tsp_node_apply(graph, conversion, integer, NULL),
                          tsp_node_apply(graph, TSP_OP_UNSIGN_ZERO, real, NULL));
}

static const tsp_node *compare_nodes(tsp_graph *graph, tsp_comparison comparison, const tsp_node *a,
                                     const tsp_node *b) {
  bool is_backward = a->type == b->type
                         ? a->operation == TSP_OP_CONSTANT && b->operation != TSP_OP_CONSTANT
                         : a->type > b->type;
  if (is_backward) return compare_nodes(graph, mirrored(comparison), b, a);
  if (a->type == TSP_STRING) return compare_texts(graph, comparison, a, b);
  if (b->type == TSP_STRING) { /* Any number is less than any text. */
    bool holds = comparison == TSP_NE || comparison == TSP_LT || comparison == TSP_LE;
    const tsp_node *either_is_null =
        tsp_node_apply(graph, TSP_OP_IS_NULL, tsp_node_compare(graph, TSP_EQ, a, b), NULL);
    return tsp_node_choose(graph, either_is_null, NULL,
                           tsp_node_constant(graph, TSP_INTEGER, holds));
  }
  if (b->type == TSP_INTEGER) return tsp_node_compare(graph, comparison, a, b);
  if (a->type == TSP_INTEGER) return compare_with_real(graph, comparison, a, b);
  return tsp_node_compare(graph, comparison, tsp_node_apply(graph, TSP_OP_UNSIGN_ZERO, a, NULL),
                          tsp_node_apply(graph, TSP_OP_UNSIGN_ZERO, b, NULL));
}

/* NULL if the result always is. */
static const tsp_node *compare_variants(tsp_graph *graph, tsp_comparison comparison, tsp_variant a,
                                        tsp_variant b) {
  const tsp_node *result = NULL;
  for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
    for (size_t j = 0; a.parts[i] && j < TSP_VARIANT_PARTS; j++)
      if (b.parts[j])
        result = tsp_node_coalesce(graph, result,
                                   compare_nodes(graph, comparison, a.parts[i], b.parts[j]));
  return result;
}

static const tsp_node *or_null(tsp_graph *graph, const tsp_node *node) {
  return node ? node : tsp_node_constant(graph, TSP_INTEGER, TSP_NULL);
}

const tsp_node *tsp_compile_comparison(tsp_compiler *self, tsp_comparison comparison,
                                       tsp_term *left, tsp_term *right) {
  tsp_graph *graph = &self->graph;
  tsp_affinity affinity = joint_affinity(left->affinity, right->affinity);
  tsp_variant a;
  tsp_variant b;
  if (!compile_side(self, left, affinity, &a) || !compile_side(self, right, affinity, &b))
    return NULL;
  if (affinity == TSP_AFFINITY_UNKNOWN &&
      !needs_no_conversion(self, affinity, tsp_variant_has_numbers(a) || tsp_variant_has_numbers(b),
                           a.parts[TSP_STRING] || b.parts[TSP_STRING]))
    return NULL;
  if (comparison < TSP_IS) return or_null(graph, compare_variants(graph, comparison, a, b));
  const tsp_node *same = tsp_variant_is_null(graph, a);
  if (tsp_variant_has_numbers(b) || b.parts[TSP_STRING])
    same =
        tsp_node_coalesce(graph, compare_variants(graph, TSP_EQ, a, b),
                          tsp_node_apply(graph, TSP_OP_AND, same, tsp_variant_is_null(graph, b)));
  return comparison == TSP_IS ? same : tsp_node_apply(graph, TSP_OP_NOT, same, NULL);
}

typedef TSP_ARRAY(tsp_value) value_list;

static bool list_subquery(tsp_compiler *self, tsp_term *subquery, tsp_affinity affinity,
                          value_list *out) {
  tsp_planner *planner = self->planner;
  if (!tsp_select_store(planner, subquery->select, UINT64_MAX)) return false;
  const tsp_table *table =
      tsp_intermediate_find(planner->catalog, (int64_t)subquery->select->stored - 1)->table;
  const tsp_column *column = &table->columns[0];
  for (tsp_row row = 0; row < table->row_count; row++) {
    tsp_cell cell = tsp_column_get(column, row);
    *TSP_PUSH(self->graph.memory, out) =
        tsp_vector_get(&(tsp_vector){&cell, column->type, table->strings, NULL}, 0);
  }
  return column->max == TSP_NULL || needs_no_conversion(self, affinity, column->type != TSP_STRING,
                                                        column->type == TSP_STRING);
}

/* The cell of that node which equals a value, or NULL if none does. */
static tsp_cell cell_equal_to(const tsp_graph *graph, const tsp_node *node, tsp_value value) {
  if ((node->type == TSP_STRING) != (value.type == TSP_VALUE_TEXT)) return TSP_NULL;
  if (value.type == TSP_VALUE_TEXT)
    return tsp_string_cell(tsp_node_find_text(graph, node, value.bytes));
  if (value.type == TSP_VALUE_INTEGER) {
    double real = (double)value.integer;
    if (node->type == TSP_INTEGER) return value.integer;
    return (__int128)real == value.integer ? tsp_real_cell(real) : TSP_NULL;
  }
  if (value.type != TSP_VALUE_REAL) return TSP_NULL;
  if (node->type == TSP_REAL) return tsp_real_cell(value.real + 0.0);
  return fabs(value.real) < 0x1p63 && value.real == floor(value.real) ? (tsp_cell)value.real
                                                                      : TSP_NULL;
}

static const tsp_node *test_membership(tsp_graph *graph, const tsp_node *subject,
                                       const value_list *values) {
  if (subject->type == TSP_REAL) subject = tsp_node_apply(graph, TSP_OP_UNSIGN_ZERO, subject, NULL);
  tsp_cell *members = tsp_alloc(graph->memory, values->count * sizeof *members);
  size_t count = 0;
  tsp_span span = {INT64_MAX, TSP_NULL};
  tsp_cell otherwise = 0;
  for (size_t i = 0; i < values->count; i++) {
    if (values->items[i].type == TSP_VALUE_NULL) otherwise = TSP_NULL;
    tsp_cell cell = cell_equal_to(graph, subject, values->items[i]);
    if (cell == TSP_NULL) continue;
    members[count++] = cell;
    span = (tsp_span){TSP_MIN(span.low, cell), TSP_MAX(span.high, cell)};
  }
  tsp_cell_map *map = tsp_cell_map_new(graph->memory, span.low, span.high, count, otherwise);
  for (size_t i = 0; i < count; i++) tsp_cell_map_set(map, members[i], 1);
  tsp_node *node = tsp_node_map(graph, subject, map, TSP_INTEGER);
  node->members = members;
  node->member_count = count;
  return node;
}

const tsp_node *tsp_compile_membership(tsp_compiler *self, tsp_term *term) {
  tsp_graph *graph = &self->graph;
  tsp_term **operands = term->operands.items;
  bool is_select = term->expr->kind == TSP_EXPR_IN_SELECT;
  tsp_affinity affinity =
      joint_affinity(operands[0]->affinity, is_select ? operands[1]->affinity : TSP_AFFINITY_NONE);
  tsp_variant subject;
  value_list values = {0};
  if (!compile_side(self, operands[0], affinity, &subject) ||
      (is_select && !list_subquery(self, operands[1], affinity, &values)))
    return NULL;
  for (size_t i = 1; !is_select && i < term->operands.count; i++)
    if (!tsp_constant_value(self->planner, operands[i], affinity, TSP_PUSH(graph->memory, &values)))
      return NULL;
  if (values.count == 0) return tsp_node_constant(graph, TSP_INTEGER, 0);
  for (size_t i = 0; affinity == TSP_AFFINITY_UNKNOWN && i < values.count; i++) {
    bool is_text = values.items[i].type == TSP_VALUE_TEXT;
    if (!needs_no_conversion(self, affinity, !is_text || tsp_variant_has_numbers(subject),
                             is_text || subject.parts[TSP_STRING]))
      return NULL;
  }
  const tsp_node *result = NULL;
  for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
    if (subject.parts[i])
      result = tsp_node_coalesce(graph, result, test_membership(graph, subject.parts[i], &values));
  return or_null(graph, result);
}

/* A pragma can change that. */
static bool like_ignores_case(tsp_planner *planner) {
  sqlite3_stmt *probe = tsp_planner_prepare(planner, "SELECT 'a' LIKE 'A'");
  bool ignores = probe && sqlite3_step(probe) == SQLITE_ROW && sqlite3_column_int(probe, 0);
  sqlite3_reset(probe);
  return ignores;
}

const tsp_node *tsp_compile_match(tsp_compiler *self, tsp_term *term) {
  tsp_graph *graph = &self->graph;
  bool is_glob = tsp_same_name(term->expr->name, "GLOB");
  if (term->operands.count > 2 || (!is_glob && !(tsp_same_name(term->expr->name, "LIKE") &&
                                                 like_ignores_case(self->planner)))) {
    tsp_decline(self->planner, "REGEXP, or LIKE with an escape or with case");
    return NULL;
  }
  tsp_variant subject;
  tsp_value text;
  if (!tsp_compile(self, term->operands.items[0], &subject) ||
      !tsp_constant_value(self->planner, term->operands.items[1], TSP_AFFINITY_NONE, &text))
    return NULL;
  if (tsp_variant_has_numbers(subject) || text.type != TSP_VALUE_TEXT ||
      text.bytes.size > TSP_MAX_PATTERN_BYTES) {
    tsp_decline(self->planner, "a pattern, or what it is matched with, is not text");
    return NULL;
  }
  const tsp_node *strings = subject.parts[TSP_STRING];
  if (!strings) return or_null(graph, NULL);
  tsp_pattern *pattern = TSP_NEW(graph->memory, tsp_pattern);
  *pattern =
      (tsp_pattern){text.bytes.data, is_glob, tsp_alloc(graph->memory, (size_t)strings->max + 1)};
  return tsp_node_of(graph, (tsp_node){TSP_OP_MATCH, TSP_INTEGER, {strings}, .pattern = pattern});
}
