/* reduce.c: writes a SELECT's remainder, and fills the table that it reads. See select.h.
 *
 * That table has a column for each aggregate and for each field that is used outside of one. So
 *
 *   SELECT upper(name), sum(dur) / 1e6 AS ms FROM slice GROUP BY name ORDER BY ms
 *
 * leaves
 *
 *   SELECT upper(c0), c1 / 1e6 AS ms FROM __intermediate(0) ORDER BY 2 */
#include "core/direct/plan/aggregate.h"
#include "core/direct/plan/select.h"
#include "core/direct/plan/spell.h"
#include "core/sql/intermediates.h"

typedef struct column {
  tsp_variant field;
  size_t aggregate; /* Plus one, if it is not a field. */
} column;

typedef struct reducer {
  tsp_speller speller;
  tsp_flow *flow;
  tsp_grouping grouping;
  TSP_ARRAY(column) columns;
  const char *remainder;
} reducer;

static size_t column_of(reducer *self, column wanted) {
  for (size_t i = 0; i < self->columns.count; i++)
    if (memcmp(&self->columns.items[i], &wanted, sizeof wanted) == 0) return i;
  *TSP_PUSH(self->flow->compiler.graph.memory, &self->columns) = wanted;
  return self->columns.count - 1;
}

/* Returns its number plus one. */
static size_t add_aggregate(reducer *self, tsp_aggregate wanted) {
  for (size_t i = 0; !wanted.distinct.count && i < self->grouping.aggregates.count; i++) {
    const tsp_aggregate *known = &self->grouping.aggregates.items[i];
    if (known->accumulation == wanted.accumulation && known->node == wanted.node &&
        !known->distinct.count)
      return i + 1;
  }
  *TSP_PUSH(self->flow->compiler.graph.memory, &self->grouping.aggregates) = wanted;
  return self->grouping.aggregates.count;
}

static size_t aggregate_column(reducer *self, tsp_accumulation accumulation, const tsp_node *node) {
  if (!node && accumulation != TSP_COUNT)
    node = tsp_node_constant(&self->flow->compiler.graph, TSP_INTEGER, TSP_NULL);
  return column_of(self, (column){.aggregate = add_aggregate(
                                      self, (tsp_aggregate){accumulation, .node = node})});
}

static void spell_count(reducer *self, tsp_variant value) {
  tsp_graph *graph = &self->flow->compiler.graph;
  const tsp_node *node = value.parts[TSP_INTEGER];
  if (!node || value.parts[TSP_REAL] || value.parts[TSP_STRING])
    node = tsp_node_choose(graph, tsp_variant_is_null(graph, value), NULL,
                           tsp_node_constant(graph, TSP_INTEGER, 1));
  tsp_spell_slot(&self->speller, 'c',
                 aggregate_column(self, TSP_COUNT, node->has_nulls ? node : NULL),
                 TSP_AFFINITY_NONE);
}

static bool spell_distinct_count(reducer *self, tsp_variant value) {
  tsp_compiler *compiler = &self->flow->compiler;
  tsp_term *stand_in = tsp_null_term(compiler->graph.memory);
  tsp_compiler_define(compiler, stand_in, value);
  tsp_aggregate aggregate = {.accumulation = TSP_COUNT_DISTINCT};
  if (!tsp_compile_ordering(compiler, (tsp_ordering){.term = stand_in}, &aggregate.distinct))
    return false;
  tsp_spell_slot(&self->speller, 'c',
                 column_of(self, (column){.aggregate = add_aggregate(self, aggregate)}),
                 TSP_AFFINITY_NONE);
  return true;
}

/* Integers and reals are taken apart, and the remainder puts them together. */
static bool spell_summary(reducer *self, const char *name, tsp_accumulation accumulation,
                          tsp_variant value) {
  tsp_graph *graph = &self->flow->compiler.graph;
  bool picks = accumulation >= TSP_LEAST;
  if (value.parts[TSP_STRING] && (!picks || tsp_variant_has_numbers(value)))
    return tsp_decline(self->speller.planner, "%s() is given text among numbers", name);
  const tsp_node *node =
      value.parts[TSP_STRING] ? value.parts[TSP_STRING] : value.parts[TSP_INTEGER];
  if (value.parts[TSP_REAL]) node = tsp_variant_as_real(graph, value);
  if (picks && node)
    self->grouping.chooser = add_aggregate(self, (tsp_aggregate){accumulation, .node = node});
  if (!value.parts[TSP_INTEGER] || !value.parts[TSP_REAL] || accumulation == TSP_TOTAL ||
      accumulation == TSP_MEAN) {
    tsp_spell_slot(&self->speller, 'c', aggregate_column(self, accumulation, node),
                   TSP_AFFINITY_NONE);
    return true;
  }
  size_t integers = aggregate_column(self, accumulation, value.parts[TSP_INTEGER]);
  size_t reals = aggregate_column(self, accumulation, value.parts[TSP_REAL]);
  tsp_spell_text(&self->speller, "coalesce(%s(c%zu%sc%zu), c%zu, c%zu)", picks ? name : "",
                 integers, picks ? ", " : " + ", reals, integers, reals);
  return true;
}

static bool spell_aggregate(reducer *self, tsp_term *term) {
  static const char *const names[] = {
      [TSP_COUNT] = "count", [TSP_SUM] = "sum",   [TSP_TOTAL] = "total",
      [TSP_MEAN] = "avg",    [TSP_LEAST] = "min", [TSP_GREATEST] = "max"};
  tsp_compiler *compiler = &self->flow->compiler;
  tsp_graph *graph = &compiler->graph;
  const tsp_expr *expr = term->expr;
  tsp_accumulation accumulation = TSP_COUNT;
  while (accumulation < TSP_COUNT_OF(names) && !tsp_same_name(expr->name, names[accumulation]))
    accumulation++;
  if (accumulation == TSP_COUNT_OF(names) || (expr->is_distinct && accumulation != TSP_COUNT))
    return tsp_decline(compiler->planner, "the aggregate %s(%s)", expr->name,
                       expr->is_distinct ? "DISTINCT" : "");
  tsp_variant value = {{tsp_node_constant(graph, TSP_INTEGER, 1)}};
  if (term->operands.count > expr->has_filter &&
      !tsp_compile(compiler, term->operands.items[0], &value))
    return false;
  if (expr->has_filter) {
    const tsp_node *test =
        tsp_compile_test(compiler, term->operands.items[term->operands.count - 1]);
    if (!test) return false;
    for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
      value.parts[i] = tsp_node_choose(graph, test, value.parts[i], NULL);
  }
  if (accumulation != TSP_COUNT)
    return spell_summary(self, names[accumulation], accumulation, value);
  if (expr->is_distinct) return spell_distinct_count(self, value);
  spell_count(self, value);
  return true;
}

static bool spell_leaf(tsp_speller *speller, tsp_term *term) {
  reducer *self = TSP_CONTAINER_OF(speller, reducer, speller);
  if (term->is_aggregate) return spell_aggregate(self, term);
  column field = {.aggregate = 0};
  if (!tsp_compile(&self->flow->compiler, term, &field.field)) return false;
  tsp_spell_slot(speller, 'c', column_of(self, field), term->affinity);
  return true;
}

static bool spell_outputs(tsp_speller *speller, const tsp_bound *bound) {
  tsp_spell_text(speller, "SELECT %s",
                 bound->is_aggregate && bound->syntax->is_distinct ? "DISTINCT " : "");
  for (size_t i = 0; i < bound->outputs.count; i++) {
    tsp_spell_text(speller, "%s", i ? ", " : "");
    if (!tsp_spell(speller, bound->outputs.items[i].term)) return false;
    tsp_spell_text(speller, " AS \"");
    for (const char *at = bound->outputs.items[i].name; *at; at++)
      tsp_spell_text(speller, *at == '"' ? "\"%c" : "%c", *at);
    tsp_spell_text(speller, "\"");
  }
  return true;
}

static bool spell_ordering(tsp_speller *speller, const tsp_bound *bound, tsp_ordering ordering) {
  size_t output = 0;
  while (output < bound->outputs.count && bound->outputs.items[output].term != ordering.term)
    output++;
  if (output < bound->outputs.count)
    tsp_spell_text(speller, "%zu", output + 1);
  else if (!tsp_spell(speller, ordering.term))
    return false;
  tsp_spell_text(speller, ordering.descending ? " DESC" : " ASC");
  if (ordering.nulls_high)
    tsp_spell_text(speller, ordering.descending ? " NULLS FIRST" : " NULLS LAST");
  return true;
}

static bool spell_clause(tsp_speller *speller, const char *keyword, tsp_term *term) {
  if (term) tsp_spell_text(speller, " %s ", keyword);
  return !term || tsp_spell(speller, term);
}

static bool spell_last_clauses(tsp_speller *speller, const tsp_bound *bound) {
  if (!spell_clause(speller, "WHERE", bound->having)) return false;
  for (size_t i = 0; i < bound->order.count; i++) {
    tsp_spell_text(speller, i ? ", " : " ORDER BY ");
    if (!spell_ordering(speller, bound, bound->order.items[i])) return false;
  }
  return spell_clause(speller, "LIMIT", bound->limit) &&
         spell_clause(speller, "OFFSET", bound->offset);
}

/* `positions` gives the groups in order, or is NULL if they are so already. */
static bool fill(reducer *self, const uint32_t *positions, tsp_table_maker *maker) {
  const tsp_grouping *grouping = &self->grouping;
  tsp_graph *graph = &self->flow->compiler.graph;
  tsp_planner *planner = self->speller.planner;
  size_t width = self->columns.count;
  tsp_evaluator batch = tsp_flow_evaluator(self->flow);
  tsp_vector *vectors = tsp_alloc(graph->memory, width * sizeof *vectors);
  tsp_value **room = tsp_alloc(graph->memory, width * sizeof(tsp_value *));
  size_t most = TSP_MIN(grouping->count, TSP_BLOCK_ROWS);
  tsp_cell *results = tsp_alloc(graph->memory, width * most * sizeof *results);
  for (size_t first = 0; first < grouping->count; first += most) {
    size_t count = TSP_MIN(grouping->count - first, most);
    size_t groups[TSP_BLOCK_ROWS];
    tsp_row rows[TSP_BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
      groups[i] = positions ? positions[first + i] : first + i;
      rows[i] = grouping->rows[groups[i]];
    }
    tsp_evaluator_start(&batch, rows, count, false);
    for (size_t c = 0; c < width; c++) {
      column of = self->columns.items[c];
      const tsp_cell *cells[TSP_VARIANT_PARTS] = {NULL};
      if (rows[0] == TSP_NO_ROW) of.field = (tsp_variant){{NULL}};
      for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
        if (of.field.parts[i]) cells[i] = tsp_evaluate(&batch, of.field.parts[i]);
      if (of.aggregate) {
        const tsp_aggregate *aggregate = &grouping->aggregates.items[of.aggregate - 1];
        tsp_type type = tsp_aggregate_type(aggregate);
        for (size_t i = 0; i < count; i++)
          results[c * most + i] = grouping->results[of.aggregate - 1][groups[i]];
        cells[type] = results + c * most;
        of.field.parts[type] =
            type == TSP_STRING ? aggregate->node : tsp_node_constant(graph, type, 0);
      }
      vectors[c] = tsp_vector_of(graph, of.field, cells, count, &room[c]);
    }
    tsp_pulse_work(&planner->catalog->pulse, 8 * count * width);
    if (!tsp_flow_check(self->flow, &batch) ||
        !tsp_planner_check(planner, maker->sink.rows(&maker->sink, vectors, count, planner->err)))
      return false;
  }
  return true;
}

/* SQLite gives groups in the order of their keys, and distinct rows as they first appear. */
static bool find_groups(reducer *self, const tsp_bound *bound, uint32_t **positions) {
  tsp_flow *flow = self->flow;
  tsp_grouping *grouping = &self->grouping;
  size_t key_count = bound->is_aggregate ? bound->keys.count : bound->outputs.count;
  for (size_t i = 0; i < key_count; i++) {
    tsp_term *key = bound->is_aggregate ? bound->keys.items[i] : bound->outputs.items[i].term;
    if (!tsp_compile_ordering(&flow->compiler, (tsp_ordering){.term = key}, &grouping->keys))
      return false;
  }
  if (key_count &&
      !grouping->keys.count) /* Keys that are always NULL still make no group of no rows. */
    *TSP_PUSH(flow->compiler.graph.memory, &grouping->keys) =
        (tsp_sort_term){.node = tsp_node_constant(&flow->compiler.graph, TSP_INTEGER, 0)};
  if (!tsp_flow_group(flow, grouping)) return false;
  tsp_evaluator sorter = tsp_flow_evaluator(flow);
  *positions =
      tsp_sort_positions(&sorter, bound->is_aggregate ? &grouping->keys : &(tsp_sort_terms){0},
                         grouping->rows, grouping->count);
  return tsp_flow_check(flow, &sorter);
}

static bool find_first_rows(reducer *self, const tsp_bound *bound, tsp_limits limits) {
  tsp_sort_terms order = {0};
  tsp_rows rows = {0};
  bool is_found = tsp_compile_order(self->flow, bound, &order) &&
                  tsp_flow_sorted(self->flow, &order, limits.end, &rows);
  self->grouping.rows = rows.items;
  self->grouping.count = rows.count;
  return is_found;
}

static bool reduce_flow(tsp_flow *flow, tsp_bound *bound, tsp_limits limits, void *context) {
  reducer *self = context;
  tsp_planner *planner = self->speller.planner;
  self->flow = flow;
  if (!spell_outputs(&self->speller, bound)) return false;
  size_t from_at = self->speller.text.size;
  if (!spell_last_clauses(&self->speller, bound)) return false;
  tsp_table_maker *maker = tsp_intermediate_maker(planner, self->columns.count);
  bool groups = bound->is_aggregate || bound->syntax->is_distinct;
  uint32_t *positions = NULL;
  if (!maker ||
      !(groups ? find_groups(self, bound, &positions) : find_first_rows(self, bound, limits)) ||
      !fill(self, positions, maker))
    return false;
  size_t number =
      tsp_intermediate_add(planner->catalog, tsp_table_maker_finish(maker), planner->memory);
  tsp_planner_note(planner, true, "scan %s, join %zu, %s %zu rows", flow->compiler.scanned->name,
                   bound->ranges.count - 1, groups ? "group into" : "keep the first",
                   self->grouping.count);
  const char *text = (const char *)self->speller.text.data;
  tsp_buffer remainder = {.memory = planner->memory};
  tsp_buffer_printf(&remainder, "%.*s FROM " TSP_INTERMEDIATE "(%zu)%s", (int)from_at, text, number,
                    text + from_at);
  self->remainder = (const char *)remainder.data;
  return true;
}

const char *tsp_select_reduce(tsp_planner *planner, tsp_bound *bound) {
  tsp_select *syntax = bound->syntax;
  bool groups = bound->is_aggregate || syntax->is_distinct;
  if (syntax->was_tried || (bound->has_window && !bound->is_aggregate) ||
      (!groups && !(bound->limit && bound->order.count)))
    return syntax->remainder;
  syntax->was_tried = true;
  reducer self = {.speller = {planner, .leaf = spell_leaf}};
  tsp_select_with_flow(planner, bound, UINT64_MAX, reduce_flow, &self);
  return syntax->remainder = self.remainder;
}
