/* joins.c: chooses the table to scan, joins the others to it and places the conditions. See flow.h.
 */
#include <stdlib.h>

#include "core/direct/plan/flow.h"

/* Preparing a table for a join costs this much less for a row than SQLite's search does. */
enum { ROWS_PREPARED_PER_SEARCH = 64, ALWAYS_WORTH_PREPARING = 1 << 16 };

/* How a range is reached: `column` equals `key`, which reads only ranges reached before. */
typedef struct step {
  tsp_range *range;
  tsp_term *equality, *key; /* NULL for a table of at most one row. */
  size_t column;
} step;

typedef struct joiner {
  tsp_planner *planner;
  const tsp_bound *bound;
  tsp_flow *flow;
  tsp_memory *memory;
  TSP_ARRAY(step) steps;
  tsp_map
      indexes; /* From a column to the map from its cells to rows, or to itself if they repeat. */
  bool *is_placed; /* For each of the conditions. */
  uint64_t joined;
} joiner;

static uint64_t bit_of(const tsp_range *range) {
  return 1ULL << range->number;
}

/* NULL if a value repeats, or the table is too large for what is to be read. */
static const tsp_cell_map *index_of(joiner *self, const tsp_column *column, size_t estimate) {
  const void *known = tsp_map_get_pointer(&self->indexes, (uintptr_t)column, 0);
  if (known) return known == column ? NULL : known;
  if (column->row_count > ALWAYS_WORTH_PREPARING + ROWS_PREPARED_PER_SEARCH * estimate) return NULL;
  tsp_map_set_pointer(&self->indexes, (uintptr_t)column, 0, column);
  tsp_cell_map *rows =
      tsp_cell_map_new(self->memory, column->min, column->max, column->row_count, TSP_NULL);
  for (tsp_row row = 0; row < column->row_count; row++) {
    tsp_cell cell = tsp_column_get(column, row);
    if (cell == TSP_NULL) continue;
    if (tsp_cell_map_get(rows, cell) != TSP_NULL) return NULL;
    tsp_cell_map_set(rows, cell, row);
  }
  tsp_map_set_pointer(&self->indexes, (uintptr_t)column, 0, rows);
  return rows;
}

static bool is_unique(joiner *self, const tsp_term *field, size_t estimate) {
  const tsp_table *table = field->range->table;
  if (field->column == TSP_OLD_TYPE) return false;
  const tsp_column *column = &table->columns[field->column];
  return tsp_is_row_number(table, field->column) ||
         ((column->type == TSP_INTEGER || column->type == TSP_STRING) &&
          index_of(self, column, estimate));
}

static bool find_step(joiner *self, tsp_range *range, uint64_t reached, size_t estimate,
                      step *out) {
  const tsp_terms *conditions = range->is_optional ? &range->conditions : &self->bound->conditions;
  *out = (step){.range = range};
  for (size_t i = 0; range->is_optional && i < conditions->count; i++)
    if (conditions->items[i]->ranges & ~(reached | bit_of(range))) return false;
  if (range->table->row_count <= 1) return true;
  for (size_t i = 0; i < conditions->count; i++) {
    tsp_term *equality = conditions->items[i];
    if (!tsp_term_is(equality, TSP_EXPR_COMPARISON) || equality->expr->comparison != TSP_EQ)
      continue;
    for (size_t side = 0; side < 2; side++) {
      const tsp_term *field = equality->operands.items[side];
      tsp_term *key = equality->operands.items[!side];
      if (field->expr || field->range != range || key->ranges & ~reached ||
          !is_unique(self, field, estimate))
        continue;
      *out = (step){range, equality, key, field->column};
      return true;
    }
  }
  return false;
}

static bool find_steps(joiner *self, const tsp_range *scanned, size_t estimate) {
  const tsp_bound *bound = self->bound;
  uint64_t reached = bit_of(scanned);
  self->steps.count = 0;
  for (uint64_t before = 0; before != reached;) {
    before = reached;
    for (size_t i = 0; i < bound->ranges.count; i++) {
      step next;
      tsp_range *range = bound->ranges.items[i];
      if (reached & bit_of(range) || !find_step(self, range, reached, estimate, &next)) continue;
      *TSP_PUSH(self->memory, &self->steps) = next;
      reached |= bit_of(range);
    }
  }
  return self->steps.count + 1 == bound->ranges.count;
}

static int compare_cells(const void *left, const void *right) {
  tsp_cell a = *(const tsp_cell *)left;
  tsp_cell b = *(const tsp_cell *)right;
  return (a > b) - (a < b);
}

static void add_span(tsp_predicate *predicate, tsp_cell low, tsp_cell high) {
  *TSP_PUSH(predicate->memory, &predicate->spans) = (tsp_span){low, high};
}

static void add_comparison(tsp_predicate *predicate, tsp_comparison comparison, tsp_cell cell) {
  bool below = comparison == TSP_NE || comparison == TSP_LT || comparison == TSP_LE;
  bool above = comparison == TSP_NE || comparison == TSP_GT || comparison == TSP_GE;
  bool at = comparison == TSP_EQ || comparison == TSP_LE || comparison == TSP_GE;
  if (at) add_span(predicate, below ? -INT64_MAX : cell, above ? INT64_MAX : cell);
  if (!at && below && cell > -INT64_MAX) add_span(predicate, -INT64_MAX, cell - 1);
  if (!at && above && cell < INT64_MAX) add_span(predicate, cell + 1, INT64_MAX);
}

static void add_members(tsp_predicate *predicate, const tsp_node *test) {
  tsp_cell *cells = tsp_alloc(predicate->memory, test->member_count * sizeof *cells);
  memcpy(cells, test->members, test->member_count * sizeof *cells);
  qsort(cells, test->member_count, sizeof *cells, compare_cells);
  for (size_t i = 0; i < test->member_count; i++)
    if (i == 0 || cells[i] != cells[i - 1]) add_span(predicate, cells[i], cells[i]);
}

/* Gives the scan a test of one of its columns against constants, if this is one. */
static bool give_to_scan(joiner *self, const tsp_node *test) {
  bool is_negated = test->operation == TSP_OP_NOT && test->operands[0]->operation == TSP_OP_IS_NULL;
  if (is_negated) test = test->operands[0];
  const tsp_node *subject = test->operands[0];
  if (!subject || subject->operation != TSP_OP_COLUMN) return false;
  const tsp_table *table = self->flow->compiler.scanned->table;
  tsp_predicate predicate = {self->memory, (size_t)(subject->column - table->columns),
                             subject->type, .strings = table->strings};
  if (test->operation == TSP_OP_IS_NULL)
    add_span(&predicate, is_negated ? -INT64_MAX : TSP_NULL, is_negated ? INT64_MAX : TSP_NULL);
  else if (test->operation == TSP_OP_COMPARE && test->operands[1]->operation == TSP_OP_CONSTANT &&
           !test->operands[1]->has_nulls)
    add_comparison(&predicate, (tsp_comparison)test->constant, test->operands[1]->constant);
  else if (test->members)
    add_members(&predicate, test);
  else
    return false;
  *TSP_PUSH(self->memory, &self->flow->scan_terms) = (tsp_filter){.predicate = predicate};
  return true;
}

static void add_filter(joiner *self, const tsp_node *test, bool is_before_scan) {
  if (test->operation == TSP_OP_AND) {
    add_filter(self, test->operands[0], is_before_scan);
    add_filter(self, test->operands[1], is_before_scan);
  } else if (!is_before_scan || !give_to_scan(self, test)) {
    *TSP_PUSH(self->memory, &self->flow->filters) = test;
  }
}

/* Whether it compares one field with constants. */
static bool is_simple(const tsp_term *term) {
  size_t fields = 0;
  for (size_t i = 0; i < term->operands.count; i++) {
    const tsp_term *operand = term->operands.items[i];
    if (operand->expr && !tsp_term_is_constant(operand)) return false;
    fields += !operand->expr;
  }
  return fields == 1 && term->expr->kind >= TSP_EXPR_COMPARISON &&
         term->expr->kind <= TSP_EXPR_IN_SELECT && term->expr->kind != TSP_EXPR_MATCH;
}

/* Places the conditions that the ranges joined so far can answer. */
static bool place_conditions(joiner *self, bool is_before_scan) {
  const tsp_terms *conditions = &self->bound->conditions;
  for (size_t i = 0; i < conditions->count; i++) {
    tsp_term *condition = conditions->items[i];
    if (self->is_placed[i] || condition->ranges & ~self->joined ||
        (is_before_scan && !is_simple(condition)))
      continue;
    const tsp_node *test = tsp_compile_test(&self->flow->compiler, condition);
    if (!test) return false;
    add_filter(self, test, is_before_scan);
    self->is_placed[i] = true;
  }
  return true;
}

static const tsp_node *find_row(joiner *self, const step *join) {
  tsp_compiler *compiler = &self->flow->compiler;
  tsp_graph *graph = &compiler->graph;
  const tsp_table *table = join->range->table;
  const tsp_node *none = tsp_node_constant(graph, TSP_INTEGER, TSP_NULL);
  if (!join->key) return table->row_count ? tsp_node_constant(graph, TSP_INTEGER, 0) : none;
  tsp_variant value;
  if (!tsp_compile(compiler, join->key, &value)) return NULL;
  const tsp_column *column = &table->columns[join->column];
  bool is_text = column->type == TSP_STRING;
  if (is_text ? tsp_variant_has_numbers(value) : value.parts[TSP_STRING] != NULL) {
    tsp_decline(self->planner, "a join compares text with numbers");
    return NULL;
  }
  const tsp_node *key = is_text ? value.parts[TSP_STRING] : tsp_variant_as_integer(graph, value);
  if (!key) return none;
  if (tsp_is_row_number(table, join->column))
    return key->min >= 0 && key->max < table->row_count
               ? key
               : tsp_node_of(
                     graph,
                     (tsp_node){TSP_OP_WITHIN, TSP_INTEGER, {key}, .constant = table->row_count});
  if (!is_text) return tsp_node_map(graph, key, index_of(self, column, 0), TSP_INTEGER);
  tsp_cell_map *rows =
      tsp_cell_map_new(self->memory, key->min, key->max, table->row_count, TSP_NULL);
  for (tsp_row row = 0; row < table->row_count; row++) {
    tsp_strid id = tsp_cell_string(tsp_column_get(column, row));
    if (id) id = tsp_node_find_text(graph, key, tsp_pool_text(table->strings, id));
    if (id && id >= key->min && id <= key->max) tsp_cell_map_set(rows, id, row);
  }
  return tsp_node_map(graph, key, rows, TSP_INTEGER);
}

static bool join_range(joiner *self, const step *join) {
  tsp_compiler *compiler = &self->flow->compiler;
  tsp_graph *graph = &compiler->graph;
  const tsp_range *range = join->range;
  const tsp_node *row = compiler->rows[range->number] = find_row(self, join);
  if (!row) return false;
  self->joined |= bit_of(range);
  for (size_t i = 0; i < range->conditions.count; i++) {
    if (range->conditions.items[i] == join->equality) continue;
    const tsp_node *test = tsp_compile_test(compiler, range->conditions.items[i]);
    if (!test) return false;
    row = tsp_node_choose(graph, test, row, NULL);
  }
  if (row != compiler->rows[range->number]) tsp_map_clear(&compiler->variants);
  compiler->rows[range->number] = row;
  for (size_t i = 0; !range->is_optional && i < self->bound->conditions.count; i++)
    self->is_placed[i] |= self->bound->conditions.items[i] == join->equality;
  if (!range->is_optional && row->has_nulls)
    add_filter(
        self,
        tsp_node_apply(graph, TSP_OP_NOT, tsp_node_apply(graph, TSP_OP_IS_NULL, row, NULL), NULL),
        false);
  return place_conditions(self, false);
}

static bool start_scan(joiner *self, tsp_range *scanned) {
  tsp_flow *flow = self->flow = TSP_NEW(self->memory, tsp_flow);
  tsp_compiler *compiler = &flow->compiler;
  tsp_map empty = {.memory = self->memory};
  *compiler =
      (tsp_compiler){self->planner,     {self->memory, .trace = self->planner->catalog->trace},
                     scanned,           scanned->table->row_count,
                     .variants = empty, .columns = empty};
  compiler->rows[scanned->number] =
      tsp_node_of(&compiler->graph, (tsp_node){TSP_OP_ROW, .constant = scanned->table->row_count});
  self->joined = bit_of(scanned);
  self->is_placed = tsp_alloc(self->memory, self->bound->conditions.count);
  if (!place_conditions(self, true)) return false;
  flow->scan.memory = self->memory;
  tsp_scan_start(&flow->scan, scanned->table, flow->scan_terms.items, flow->scan_terms.count,
                 false);
  compiler->estimate = tsp_scan_done(&flow->scan) ? 0 : flow->scan.end - flow->scan.first;
  return true;
}

/* The largest table that is not optional and has not been tried. */
static tsp_range *next_candidate(const tsp_bound *bound, uint64_t tried) {
  tsp_range *best = NULL;
  for (size_t i = 0; i < bound->ranges.count; i++) {
    tsp_range *range = bound->ranges.items[i];
    if (!range->is_optional && !(tried & bit_of(range)) &&
        (!best || range->table->row_count > best->table->row_count))
      best = range;
  }
  return best;
}

tsp_flow *tsp_flow_plan(tsp_planner *planner, const tsp_bound *bound, uint64_t wanted_rows,
                        tsp_memory *memory) {
  joiner self = {planner, bound, .memory = memory, .indexes.memory = memory};
  uint64_t tried = 0;
  for (tsp_range *scanned = NULL; (scanned = next_candidate(bound, tried));
       tried |= bit_of(scanned)) {
    if (!start_scan(&self, scanned)) return NULL;
    tsp_compiler *compiler = &self.flow->compiler;
    if (bound->conditions.count < bound->ranges.count)
      compiler->estimate = TSP_MIN(compiler->estimate, wanted_rows);
    if (!find_steps(&self, scanned, compiler->estimate)) continue;
    bool is_planned = place_conditions(&self, false);
    for (size_t i = 0; is_planned && i < self.steps.count; i++)
      is_planned = join_range(&self, &self.steps.items[i]);
    return is_planned ? self.flow : NULL;
  }
  tsp_decline(planner, tried
                           ? "a join is not on a column of unique values, or is for only a few rows"
                           : "it reads no table");
  return NULL;
}
