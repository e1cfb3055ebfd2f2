/* plan.c: see plan.h. Throughout, false or NULL means that the statement is left to SQLite.
 *
 * SQLite works out the constants, so that literals and arithmetic mean just what they mean to it.
 */
#include "core/direct/plan.h"

#include "core/sql/dialect.h"
#include "core/sql/values.h"

typedef struct planner {
  tsp_memory *memory;
  tsp_catalog *catalog;
  const tsp_relation *relation;
} planner;

/* With one table, any qualifier that SQLite has accepted names it. */
static bool find_column(const planner *p, const tsp_expr *expr, size_t *out) {
  return expr->kind == TSP_EXPR_COLUMN && tsp_relation_find_column(p->relation, expr->name, out);
}

static bool is_call(const tsp_expr *expr, const char *name) {
  return expr->kind == TSP_EXPR_CALL && sqlite3_stricmp(expr->name, name) == 0;
}

/* None of these has an affinity or a collation. */
static bool is_constant(const tsp_expr *expr) {
  for (size_t i = 0; i < expr->operands.count; i++)
    if (!is_constant(expr->operands.items[i])) return false;
  return expr->kind == TSP_EXPR_LITERAL || expr->kind == TSP_EXPR_OPERATOR ||
         is_call(expr, "trace_start") || is_call(expr, "trace_end") || is_call(expr, "trace_dur");
}

static void free_value(void *value) {
  sqlite3_value_free(value);
}

/* The constant as a column of `type` sees it. */
static bool evaluate(const planner *p, const tsp_expr *expr, tsp_type type, tsp_value *out) {
  if (!is_constant(expr)) return false;
  char *sql = sqlite3_mprintf("SELECT %.*s", TSP_STR_ARGS(expr->source));
  sqlite3_stmt *statement = NULL;
  if (sql) sqlite3_prepare_v2(p->catalog->db, sql, -1, &statement, NULL);
  sqlite3_value *value = NULL;
  if (statement && sqlite3_step(statement) == SQLITE_ROW)
    value = sqlite3_value_dup(sqlite3_column_value(statement, 0));
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  if (!value) return false;
  tsp_memory_defer(p->memory, free_value, value);
  *out = tsp_sqlite_operand(value, type);
  return true;
}

/* Adds a predicate, still to be set, on the column that `subject` names. */
static tsp_predicate *add_predicate(const planner *p, const tsp_expr *subject, tsp_filter *parent) {
  size_t column = 0;
  if (!find_column(p, subject, &column)) return NULL;
  const tsp_table *table = p->relation->table;
  tsp_filter *filter = TSP_PUSH(p->memory, &parent->operands);
  *filter = (tsp_filter){.kind = TSP_FILTER_PREDICATE,
                         .predicate = {.memory = p->memory,
                                       .column = column,
                                       .type = table->columns[column].type,
                                       .strings = table->strings}};
  return &filter->predicate;
}

/* Where the operands of an AND or an OR go: straight into a parent of the same kind. */
static tsp_filter *add_group(const planner *p, bool is_and, tsp_filter *parent) {
  tsp_filter_kind kind = is_and ? TSP_FILTER_AND : TSP_FILTER_OR;
  if (parent->kind == kind) return parent;
  tsp_filter *group = TSP_PUSH(p->memory, &parent->operands);
  *group = (tsp_filter){.kind = kind};
  return group;
}

/* No `operand` means NULL. */
static bool add_comparison(const planner *p, const tsp_expr *subject, tsp_comparison comparison,
                           const tsp_expr *operand, bool negated, tsp_filter *parent) {
  tsp_predicate *predicate = add_predicate(p, subject, parent);
  tsp_value value = {.type = TSP_VALUE_NULL};
  if (!predicate || (operand && !evaluate(p, operand, predicate->type, &value))) return false;
  if (comparison == TSP_GLOB && (predicate->type != TSP_STRING || value.type != TSP_VALUE_TEXT ||
                                 value.bytes.size > TSP_MAX_PATTERN_BYTES))
    return false;
  tsp_predicate_compare(predicate, negated ? tsp_comparison_opposite(comparison) : comparison,
                        value);
  return true;
}

static bool add_either_way(const planner *p, const tsp_expr *expr, bool negated,
                           tsp_filter *parent) {
  const tsp_expr *left = expr->operands.items[0];
  const tsp_expr *right = expr->operands.count > 1 ? expr->operands.items[1] : NULL;
  if (left->kind == TSP_EXPR_COLUMN || !right)
    return add_comparison(p, left, expr->comparison, right, negated, parent);
  tsp_comparison mirrored = expr->comparison;
  switch (mirrored) {
    case TSP_LT: mirrored = TSP_GT; break;
    case TSP_GT: mirrored = TSP_LT; break;
    case TSP_LE: mirrored = TSP_GE; break;
    case TSP_GE: mirrored = TSP_LE; break;
    case TSP_GLOB: return false;
    default: break;
  }
  return add_comparison(p, right, mirrored, left, negated, parent);
}

static bool add_list(const planner *p, const tsp_expr *expr, bool negated, tsp_filter *parent) {
  tsp_predicate *predicate = add_predicate(p, expr->operands.items[0], parent);
  if (!predicate || expr->operands.count == 1) return false;
  bool has_null = false;
  tsp_predicate_begin_list(predicate);
  for (size_t i = 1; i < expr->operands.count; i++) {
    tsp_value value;
    if (!evaluate(p, expr->operands.items[i], predicate->type, &value)) return false;
    has_null |= value.type == TSP_VALUE_NULL;
    tsp_predicate_add(predicate, value);
  }
  if (negated && has_null) tsp_predicate_begin_list(predicate); /* No row is certainly not in it. */
  tsp_predicate_end_list(predicate);
  if (negated && !has_null) tsp_predicate_invert(predicate);
  return true;
}

/* Adds a filter for the rows where `expr` is true or, if `negated`, false. Never where it is NULL.
 */
static bool add_condition(const planner *p, const tsp_expr *expr, bool negated,
                          tsp_filter *parent) {
  tsp_expr *const *operands = expr->operands.items;
  switch (expr->kind) {
    case TSP_EXPR_NOT: return add_condition(p, operands[0], !negated, parent);
    case TSP_EXPR_COMPARISON: return add_either_way(p, expr, negated, parent);
    case TSP_EXPR_IN: return add_list(p, expr, negated, parent);
    case TSP_EXPR_BETWEEN:
      parent = add_group(p, !negated, parent);
      return add_comparison(p, operands[0], TSP_GE, operands[1], negated, parent) &&
             add_comparison(p, operands[0], TSP_LE, operands[2], negated, parent);
    case TSP_EXPR_AND:
    case TSP_EXPR_OR:
      parent = add_group(p, (expr->kind == TSP_EXPR_AND) != negated, parent);
      for (size_t i = 0; i < expr->operands.count; i++)
        if (!add_condition(p, operands[i], negated, parent)) return false;
      return true;
    default: return false;
  }
}

static bool counts_rows(const tsp_expr *expr) {
  return is_call(expr, "count") &&
         (expr->operands.count == 0 || expr->operands.items[0]->kind == TSP_EXPR_STAR);
}

static bool is_old_type(const planner *p, const tsp_expr *expr) {
  return expr->kind == TSP_EXPR_COLUMN && strcmp(expr->name, TSP_OLD_TYPE_COLUMN) == 0 &&
         tsp_relation_has_old_type(p->relation);
}

static bool plan_columns(const planner *p, const tsp_select *select, tsp_plan *plan) {
  for (size_t i = 0; i < select->columns.count; i++) {
    const tsp_expr *expr = select->columns.items[i].expr;
    if (counts_rows(expr)) {
      plan->counts++;
    } else if (expr->kind == TSP_EXPR_STAR) {
      for (size_t column = 0; column < p->relation->column_count; column++)
        *TSP_PUSH(p->memory, &plan->columns) = column;
    } else if (is_old_type(p, expr)) {
      *TSP_PUSH(p->memory, &plan->columns) = TSP_PLAN_OLD_TYPE;
    } else if (!find_column(p, expr, TSP_PUSH(p->memory, &plan->columns))) {
      return false;
    }
  }
  return plan->counts == 0 || plan->columns.count == 0;
}

/* In ORDER BY, an alias comes before a column of the same name. */
static const tsp_expr *follow_alias(const tsp_select *select, const tsp_expr *expr) {
  if (expr->kind != TSP_EXPR_COLUMN || expr->qualifier) return expr;
  for (size_t i = 0; i < select->columns.count; i++) {
    const tsp_result_column *column = &select->columns.items[i];
    if (column->alias && sqlite3_stricmp(column->alias, expr->name) == 0) return column->expr;
  }
  return expr;
}

static bool in_ascending_column(const planner *p, const tsp_expr *expr) {
  size_t column = 0;
  if (!find_column(p, expr, &column)) return false;
  const tsp_column *cells = &p->relation->table->columns[column];
  return cells->sorted && cells->type == TSP_INTEGER;
}

/* Whether the rows are in the wanted order as they are. */
static bool is_ordered(const planner *p, const tsp_select *select) {
  for (size_t i = 0; i < select->order_by.count; i++) {
    const tsp_ordering *term = &select->order_by.items[i];
    const tsp_expr *aliased = follow_alias(select, term->expr);
    size_t column = 0;
    bool is_ambiguous = aliased != term->expr && find_column(p, term->expr, &column);
    if (term->descending || !in_ascending_column(p, aliased) ||
        (is_ambiguous && !in_ascending_column(p, term->expr)))
      return false;
  }
  return true;
}

/* An absent or negative count leaves `*out` as it is. */
static bool plan_count(const planner *p, const tsp_expr *expr, uint64_t *out) {
  if (!expr) return true;
  tsp_value value;
  if (!evaluate(p, expr, TSP_INTEGER, &value) || value.type != TSP_VALUE_INTEGER) return false;
  if (value.integer >= 0) *out = (uint64_t)value.integer;
  return true;
}

tsp_plan *tsp_plan_select(const tsp_select *select, tsp_catalog *catalog, tsp_memory *memory) {
  planner p = {memory, catalog, tsp_catalog_resolve(catalog, select->table)};
  if (!p.relation) return NULL;
  tsp_plan *plan = TSP_NEW(memory, tsp_plan);
  *plan = (tsp_plan){p.relation->table, {.kind = TSP_FILTER_AND}, .limit = UINT64_MAX};
  bool understood = plan_columns(&p, select, plan) && is_ordered(&p, select) &&
                    (!select->where || add_condition(&p, select->where, false, &plan->filter)) &&
                    plan_count(&p, select->limit, &plan->limit) &&
                    plan_count(&p, select->offset, &plan->offset);
  return understood ? plan : NULL;
}
