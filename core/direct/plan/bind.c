/* SQLite has accepted the statement, so no name is ambiguous. One that is not found belongs to an
 * outer query or is a rowid. Such a term gets an obstacle, which matters only if it is used. */
#include "core/direct/plan/bind.h"

#include <stdlib.h>

#include "core/base/c_string.h"
#include "core/sql/dialect.h"
#include "core/sql/intermediates.h"

/* Views of views can double at each level. */
enum { MOST_TERMS = 200000, MOST_TERM_DEPTH = 256, MOST_NESTING = 32 };

/* A column that the FROM clause offers. */
typedef struct offer {
  const char *table, *name;
  tsp_term *term;
  bool is_hidden; /* From any star. */
  bool is_merged; /* By USING, so hidden from a star that names no table. */
} offer;

typedef struct binder {
  tsp_planner *planner;
  tsp_memory *memory;
  tsp_bound *bound;
  TSP_ARRAY(offer) offers;
  bool sees_aliases;
} binder;

static const tsp_expr null_expr = {TSP_EXPR_LITERAL, .source = {"NULL", 4}};
static const tsp_expr true_expr = {TSP_EXPR_LITERAL, .source = {"1", 1}};
static const tsp_expr false_expr = {TSP_EXPR_LITERAL, .source = {"0", 1}};
static const tsp_expr using_expr = {TSP_EXPR_COMPARISON, {"USING", 5}, .comparison = TSP_EQ};

static tsp_term *new_term(tsp_memory *memory, const tsp_expr *expr) {
  tsp_term *term = TSP_NEW(memory, tsp_term);
  *term = (tsp_term){expr, .affinity = TSP_AFFINITY_NONE, .size = 1};
  return term;
}

tsp_term *tsp_null_term(tsp_memory *memory) {
  return new_term(memory, &null_expr);
}

static void add_operand(const binder *self, tsp_term *term, tsp_term *operand) {
  *TSP_PUSH(self->memory, &term->operands) = operand;
  term->ranges |= operand->ranges;
  term->has_aggregate |= operand->has_aggregate;
  term->has_window |= operand->has_window;
  term->is_volatile |= operand->is_volatile;
  term->size = TSP_MIN(term->size + operand->size, MOST_TERMS);
  term->depth = TSP_MAX(term->depth, operand->depth + 1);
  if (operand->obstacle) term->obstacle = operand->obstacle;
  if (term->size == MOST_TERMS || term->depth > MOST_TERM_DEPTH)
    term->obstacle = "an expression is too large";
}

/* By SQLite's rule for the name of a type. False for those that nothing here converts to. */
static bool affinity_of(const char *type, tsp_affinity *out) {
  static const struct {
    const char *pattern;
    tsp_affinity affinity;
  } rules[] = {{"%INT%", TSP_AFFINITY_INTEGER}, {"%CHAR%", TSP_AFFINITY_TEXT},
               {"%TEXT%", TSP_AFFINITY_TEXT},   {"%REAL%", TSP_AFFINITY_REAL},
               {"%FLOA%", TSP_AFFINITY_REAL},   {"%DOUB%", TSP_AFFINITY_REAL}};
  for (size_t i = 0; i < TSP_COUNT_OF(rules); i++) {
    *out = rules[i].affinity;
    if (sqlite3_strlike(rules[i].pattern, type, 0) == 0) return true;
  }
  *out = TSP_AFFINITY_NONE;
  return false;
}

static tsp_term *find_output(const tsp_bound *bound, const tsp_expr *expr) {
  for (size_t i = 0; expr->kind == TSP_EXPR_COLUMN && !expr->qualifier && i < bound->outputs.count;
       i++)
    if (bound->outputs.items[i].is_named && tsp_same_name(bound->outputs.items[i].name, expr->name))
      return bound->outputs.items[i].term;
  return NULL;
}

static offer *find_offer(const binder *self, size_t first, const char *table, const char *name) {
  for (size_t i = first; i < self->offers.count; i++) {
    offer *column = &self->offers.items[i];
    if (tsp_same_name(column->name, name) && (!table || tsp_same_name(column->table, table)))
      return column;
  }
  return NULL;
}

static tsp_term *bind_name(const binder *self, const tsp_expr *expr) {
  const offer *column = find_offer(self, 0, expr->qualifier, expr->name);
  if (column) return column->term;
  tsp_term *term = self->sees_aliases ? find_output(self->bound, expr) : NULL;
  if (term) return term;
  bool is_true = tsp_same_name(expr->name, "true");
  term = new_term(self->memory, is_true ? &true_expr : &false_expr);
  if ((is_true || tsp_same_name(expr->name, "false")) && !expr->qualifier &&
      expr->source.data[0] != '"')
    return term;
  tsp_decline(self->planner, "%s is not a column of the tables in its own FROM", expr->name);
  term->obstacle = self->planner->obstacle;
  return term;
}

static void bind_subquery(const binder *self, tsp_term *term) {
  term->select = tsp_bind(self->planner, term->expr->select);
  if (term->select)
    term->affinity = term->select->outputs.items[0].term->affinity;
  else
    term->obstacle = self->planner->obstacle;
}

static bool tests_truth(const tsp_term *term) {
  const tsp_expr *right = term->operands.count == 2 ? term->operands.items[1]->expr : NULL;
  return term->expr->comparison >= TSP_IS && (right == &true_expr || right == &false_expr);
}

static tsp_term *bind_expr(const binder *self, const tsp_expr *expr) {
  if (expr->kind == TSP_EXPR_COLUMN) return bind_name(self, expr);
  tsp_planner *planner = self->planner;
  planner->term_count++;
  tsp_term *term = new_term(self->memory, expr);
  for (size_t i = 0; i < expr->operands.count; i++)
    add_operand(self, term, bind_expr(self, expr->operands.items[i]));
  if (expr->kind == TSP_EXPR_CALL) {
    tsp_function_kind kind =
        tsp_planner_function(planner, expr->name, expr->operands.count - expr->has_filter);
    term->is_aggregate = kind == TSP_FUNCTION_AGGREGATE;
    term->has_aggregate |= term->is_aggregate;
    term->is_volatile |= kind == TSP_FUNCTION_VOLATILE;
  }
  term->has_window |= expr->kind == TSP_EXPR_WINDOW;
  if (expr->kind == TSP_EXPR_SUBQUERY) bind_subquery(self, term);
  if (expr->kind == TSP_EXPR_COMPARISON && tests_truth(term))
    term->obstacle = "IS TRUE or IS FALSE";
  if (expr->kind == TSP_EXPR_OTHER) term->obstacle = expr->name;
  if (expr->kind == TSP_EXPR_CAST && !affinity_of(expr->name, &term->affinity))
    term->obstacle = "a CAST to neither integer, real nor text";
  return term;
}

static void add_conditions(const binder *self, tsp_terms *list, tsp_term *term) {
  if (!tsp_term_is(term, TSP_EXPR_AND) || term->obstacle) {
    *TSP_PUSH(self->memory, list) = term;
    return;
  }
  for (size_t i = 0; i < term->operands.count; i++)
    add_conditions(self, list, term->operands.items[i]);
}

static tsp_range *add_range(binder *self, const tsp_from_item *item) {
  tsp_planner *planner = self->planner;
  if (planner->range_count == TSP_MOST_RANGES) {
    tsp_decline(planner, "it reads more than %d tables", TSP_MOST_RANGES);
    return NULL;
  }
  tsp_range *range = TSP_NEW(self->memory, tsp_range);
  *range = (tsp_range){item->name ? item->name : "a subquery", planner->range_count++,
                       .is_optional = item->is_left};
  return *TSP_PUSH(self->memory, &self->bound->ranges) = range;
}

static offer *add_offer(binder *self, const tsp_from_item *item, const char *name, tsp_term *term) {
  offer *column = TSP_PUSH(self->memory, &self->offers);
  *column = (offer){item->alias ? item->alias : item->name, name, .term = term};
  return column;
}

static tsp_term *new_field(const binder *self, tsp_range *range, size_t column,
                           tsp_affinity affinity) {
  tsp_term *term = new_term(self->memory, NULL);
  term->range = range;
  term->ranges = 1ULL << range->number;
  term->column = column;
  term->affinity = affinity;
  return term;
}

static bool bind_relation(binder *self, const tsp_from_item *item, const tsp_relation *relation) {
  tsp_range *range = add_range(self, item);
  if (!range) return false;
  range->table = relation->table;
  for (size_t i = 0; i < tsp_relation_width(relation); i++) {
    const tsp_column_def *column = &relation->table->def->columns[i];
    tsp_term *field = new_field(self, range, i, (tsp_affinity)column->type);
    if (tsp_type_is_opaque(column->type))
      field->obstacle = "a column of blobs, or with the lowest integer";
    add_offer(self, item, column->name, field)->is_hidden = i >= relation->column_count;
  }
  if (tsp_relation_has_old_type(relation))
    add_offer(self, item, TSP_OLD_TYPE_COLUMN,
              new_field(self, range, TSP_OLD_TYPE, TSP_AFFINITY_TEXT))
        ->is_hidden = true;
  return true;
}

static bool bind_producer(binder *self, const tsp_from_item *item, const tsp_producer *producer) {
  tsp_range *range = add_range(self, item);
  if (!range) return false;
  range->producer = producer;
  for (size_t i = 0; i < producer->column_count; i++) {
    tsp_term *field = new_field(self, range, i, TSP_AFFINITY_NONE);
    if (!affinity_of(producer->column_types[i], &field->affinity))
      field->affinity = TSP_AFFINITY_UNKNOWN;
    add_offer(self, item, producer->column_names[i], field);
  }
  return true;
}

static bool has_only_fields(const tsp_bound *inner) {
  for (size_t i = 0; i < inner->outputs.count; i++)
    if (inner->outputs.items[i].term->expr) return false;
  return true;
}

/* SQLite keeps a subquery's order only for a query that reads nothing else and has none. */
static bool keeps_order(const tsp_select *outer) {
  return outer->from.count == 1 && (outer->group_by.count || !outer->order_by.count);
}

static bool can_merge(const tsp_select *outer, const tsp_from_item *item, const tsp_bound *inner) {
  if (tsp_bound_reduces(inner) || inner->has_window) return false;
  if (inner->order.count && keeps_order(outer) && (outer->group_by.count || outer->is_distinct))
    return false;
  return !item->is_left || (inner->ranges.count == 1 && !inner->ranges.items[0]->is_optional &&
                            has_only_fields(inner));
}

static void merge(binder *self, const tsp_from_item *item, tsp_bound *inner) {
  tsp_bound *bound = self->bound;
  for (size_t i = 0; i < inner->ranges.count; i++)
    *TSP_PUSH(self->memory, &bound->ranges) = inner->ranges.items[i];
  tsp_terms *conditions = &bound->conditions;
  if (item->is_left) {
    inner->ranges.items[0]->is_optional = true;
    conditions = &inner->ranges.items[0]->conditions;
  }
  for (size_t i = 0; i < inner->conditions.count; i++)
    *TSP_PUSH(self->memory, conditions) = inner->conditions.items[i];
  if (keeps_order(bound->syntax)) bound->order = inner->order;
}

static bool bind_nested(binder *self, const tsp_from_item *item, tsp_select *select,
                        const tsp_identifiers *names) {
  tsp_bound *inner = tsp_bind(self->planner, select);
  if (!inner) return false;
  tsp_range *range = NULL;
  if (can_merge(self->bound->syntax, item, inner))
    merge(self, item, inner);
  else if ((range = add_range(self, item)))
    range->select = inner;
  else
    return false;
  for (size_t i = 0; i < inner->outputs.count; i++) {
    tsp_output output = inner->outputs.items[i];
    add_offer(self, item, names && i < names->count ? names->items[i] : output.name,
              range ? new_field(self, range, i, output.term->affinity) : output.term);
  }
  return true;
}

const tsp_common_table *tsp_find_common_table(const tsp_select *select, const char *name) {
  for (; select; select = select->outer)
    for (size_t i = 0; i < select->with.count; i++)
      if (tsp_same_name(select->with.items[i].name, name)) return &select->with.items[i];
  return NULL;
}

static bool bind_call(binder *self, const tsp_from_item *item) {
  tsp_catalog *catalog = self->planner->catalog;
  if (tsp_same_name(item->name, TSP_INTERMEDIATE) && item->arguments.count == 1) {
    const tsp_relation *relation =
        tsp_intermediate_find(catalog, strtoll(item->arguments.items[0]->source.data, NULL, 10));
    if (relation) return bind_relation(self, item, relation);
  }
  tsp_str with = TSP_STR("");
  size_t with_count = 0;
  for (const tsp_select *select = self->bound->syntax; select; select = select->outer)
    if (select->with.count && with_count++ == 0) with = select->with_source;
  const tsp_producer *producer =
      with_count > 1 ? NULL : tsp_producer_find_call(catalog, item->source, with, self->memory);
  return producer ? bind_producer(self, item, producer)
                  : tsp_decline(self->planner, "%s is a table function", item->name);
}

static bool bind_source(binder *self, const tsp_from_item *item) {
  tsp_planner *planner = self->planner;
  if (item->select) return bind_nested(self, item, item->select, NULL);
  if (item->is_call) return bind_call(self, item);
  const tsp_common_table *common = tsp_find_common_table(self->bound->syntax, item->name);
  if (common) return bind_nested(self, item, common->select, &common->columns);
  const tsp_relation *relation = tsp_catalog_resolve_any(planner->catalog, item->name);
  if (relation) return bind_relation(self, item, relation);
  const tsp_view *view = tsp_planner_view(planner, item->name);
  if (view->select) return bind_nested(self, item, view->select, &view->columns);
  const tsp_producer *producer = tsp_producer_find(planner->catalog, item->name, self->memory);
  return producer
             ? bind_producer(self, item, producer)
             : tsp_decline(planner, "%s is not a columnar table, or a view of them", item->name);
}

/* Returns where the item's ON goes. */
static tsp_terms *bind_item(binder *self, const tsp_from_item *item) {
  size_t first = self->offers.count;
  if (!bind_source(self, item)) return NULL;
  tsp_bound *bound = self->bound;
  tsp_terms *conditions = item->is_left ? &bound->ranges.items[bound->ranges.count - 1]->conditions
                                        : &bound->conditions;
  for (size_t i = 0; i < item->using.count; i++) {
    const offer *left = find_offer(self, 0, NULL, item->using.items[i]);
    offer *right = find_offer(self, first, NULL, item->using.items[i]);
    if (!right || left == right) {
      tsp_decline(self->planner, "USING names an unknown column");
      return NULL;
    }
    right->is_merged = true;
    tsp_term *equality = new_term(self->memory, &using_expr);
    add_operand(self, equality, left->term);
    add_operand(self, equality, right->term);
    *TSP_PUSH(self->memory, conditions) = equality;
  }
  return conditions;
}

static void bind_outputs(binder *self, const tsp_result_column *column) {
  const tsp_expr *expr = column->expr;
  tsp_bound *bound = self->bound;
  for (size_t i = 0; expr->kind == TSP_EXPR_STAR && i < self->offers.count; i++) {
    const offer *offered = &self->offers.items[i];
    if (!offered->is_hidden &&
        (expr->qualifier ? tsp_same_name(offered->table, expr->qualifier) : !offered->is_merged))
      *TSP_PUSH(self->memory, &bound->outputs) = (tsp_output){offered->name, offered->term, true};
  }
  if (expr->kind == TSP_EXPR_STAR) return;
  tsp_output output = {column->alias, bind_expr(self, expr), column->alias != NULL};
  if (!output.name && expr->kind == TSP_EXPR_COLUMN) output.name = expr->name;
  if (!output.name) output.name = tsp_c_string(self->memory, expr->source);
  *TSP_PUSH(self->memory, &bound->outputs) = output;
}

/* A term of GROUP BY or ORDER BY, where a number means a result column. */
static tsp_term *bind_key(const binder *self, const tsp_expr *expr) {
  char *end = NULL;
  size_t number = expr->kind == TSP_EXPR_LITERAL ? strtoull(expr->source.data, &end, 10) : 0;
  if (end == expr->source.data + expr->source.size && number - 1 < self->bound->outputs.count)
    return self->bound->outputs.items[number - 1].term;
  tsp_term *term = bind_expr(self, expr);
  if (expr->kind != TSP_EXPR_COLUMN && tsp_term_is_constant(term))
    term->obstacle = "a constant to group or order by";
  return term;
}

static void bind_order(const binder *self, const tsp_select *select) {
  tsp_bound *bound = self->bound;
  if (select->order_by.count) bound->order = (tsp_orderings){0};
  for (size_t i = 0; i < select->order_by.count; i++) {
    const tsp_expr *expr = select->order_by.items[i];
    tsp_term *term = find_output(bound, expr);
    if (!term) term = bind_key(self, expr);
    if (term->obstacle || !tsp_term_is_constant(term))
      *TSP_PUSH(self->memory, &bound->order) =
          (tsp_ordering){term, expr->descending, expr->nulls_high};
  }
}

static bool classify(void *context, tsp_term *term) {
  tsp_bound *bound = context;
  bound->is_aggregate |= term->has_aggregate;
  bound->has_window |= term->has_window;
  return true;
}

static bool bind_clauses(binder *self, const tsp_select *select) {
  tsp_bound *bound = self->bound;
  tsp_terms **joins = tsp_alloc(self->memory, select->from.count * sizeof(tsp_terms *));
  for (size_t i = 0; i < select->from.count; i++)
    if (!(joins[i] = bind_item(self, &select->from.items[i]))) return false;
  for (size_t i = 0; i < select->columns.count; i++) bind_outputs(self, &select->columns.items[i]);
  self->sees_aliases = true;
  for (size_t i = 0; i < select->from.count; i++)
    if (select->from.items[i].on)
      add_conditions(self, joins[i], bind_expr(self, select->from.items[i].on));
  if (select->where) add_conditions(self, &bound->conditions, bind_expr(self, select->where));
  for (size_t i = 0; i < select->group_by.count; i++) {
    tsp_term *key = bind_key(self, select->group_by.items[i]);
    *TSP_PUSH(self->memory, &bound->keys) = key;
  }
  if (select->having) bound->having = bind_expr(self, select->having);
  bind_order(self, select);
  if (select->limit) bound->limit = bind_expr(self, select->limit);
  if (select->offset) bound->offset = bind_expr(self, select->offset);
  bound->is_aggregate = bound->keys.count > 0;
  tsp_bound_visit(bound, classify, bound);

  bool has_inherited_order = bound->order.count && !select->order_by.count;
  if (has_inherited_order && bound->is_aggregate) bound->order.count = 0;
  if (has_inherited_order && bound->has_window)
    return tsp_decline(self->planner, "a window over ordered rows");
  return bound->outputs.count > 0;
}

tsp_bound *tsp_bind(tsp_planner *planner, tsp_select *select) {
  const char *obstacle = select->obstacle;
  if (select->is_being_bound) obstacle = "a recursive table";
  if (planner->term_count > MOST_TERMS || planner->depth > MOST_NESTING)
    obstacle = "the statement is too large";
  if (obstacle) {
    tsp_decline(planner, "%s", obstacle);
    return NULL;
  }
  binder self = {planner, planner->memory, .bound = TSP_NEW(planner->memory, tsp_bound)};
  self.bound->syntax = select;
  planner->term_count++;
  planner->depth++;
  select->is_being_bound = true;
  bool is_bound = bind_clauses(&self, select);
  select->is_being_bound = false;
  planner->depth--;
  return is_bound ? self.bound : NULL;
}

static bool visit_each(const tsp_terms *terms, bool (*visit)(void *, tsp_term *), void *context) {
  for (size_t i = 0; i < terms->count; i++)
    if (!visit(context, terms->items[i])) return false;
  return true;
}

bool tsp_bound_visit(const tsp_bound *bound, bool (*visit)(void *context, tsp_term *term),
                     void *context) {
  for (size_t i = 0; i < bound->outputs.count; i++)
    if (!visit(context, bound->outputs.items[i].term)) return false;
  for (size_t i = 0; i < bound->order.count; i++)
    if (!visit(context, bound->order.items[i].term)) return false;
  for (size_t i = 0; i < bound->ranges.count; i++)
    if (!visit_each(&bound->ranges.items[i]->conditions, visit, context)) return false;
  tsp_term *const others[] = {bound->having, bound->limit, bound->offset};
  for (size_t i = 0; i < TSP_COUNT_OF(others); i++)
    if (others[i] && !visit(context, others[i])) return false;
  return visit_each(&bound->conditions, visit, context) && visit_each(&bound->keys, visit, context);
}
