/* compile.c: fields, arithmetic, logic, choices and functions. See compile.h. */
#include "core/direct/plan/compile.h"

#include "core/direct/plan/spell.h"
#include "core/direct/vector/extraction.h"

/* A table up to this size is unpacked before it is joined, if enough rows will be. */
enum { MOST_UNPACKED_ROWS = 1 << 16, ROWS_PER_SHARED_SET = 8, MOST_NODES = 4096 };

static bool unknown(tsp_compiler *self, const tsp_term *term) {
  return tsp_decline(self->planner, "no operation on columns gives %.*s",
                     (int)TSP_MIN(term->expr->source.size, 100), term->expr->source.data);
}

static const tsp_node *integer(tsp_graph *graph, tsp_cell value) {
  return tsp_node_constant(graph, TSP_INTEGER, value);
}

/* NULL in, NULL out. */
static const tsp_node *convert(tsp_graph *graph, tsp_operation operation, const tsp_node *node) {
  return node ? tsp_node_apply(graph, operation, node, NULL) : NULL;
}

static const tsp_node *combine(tsp_graph *graph, tsp_operation operation, const tsp_node *a,
                               const tsp_node *b) {
  return a && b ? tsp_node_apply(graph, operation, a, b) : NULL;
}

const tsp_node *tsp_variant_is_null(tsp_graph *graph, tsp_variant variant) {
  const tsp_node *all = NULL;
  for (size_t i = 0; i < TSP_VARIANT_PARTS; i++) {
    const tsp_node *part = convert(graph, TSP_OP_IS_NULL, variant.parts[i]);
    if (part) all = all ? tsp_node_apply(graph, TSP_OP_AND, all, part) : part;
  }
  return all ? all : integer(graph, 1);
}

const tsp_node *tsp_variant_as_real(tsp_graph *graph, tsp_variant variant) {
  return tsp_node_coalesce(graph, variant.parts[TSP_REAL],
                           convert(graph, TSP_OP_TO_REAL, variant.parts[TSP_INTEGER]));
}

const tsp_node *tsp_variant_as_integer(tsp_graph *graph, tsp_variant variant) {
  return tsp_node_coalesce(graph, variant.parts[TSP_INTEGER],
                           convert(graph, TSP_OP_TO_EXACT_INTEGER, variant.parts[TSP_REAL]));
}

bool tsp_compile_value(tsp_compiler *self, tsp_value value, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  *out = (tsp_variant){{NULL}};
  if (value.type == TSP_VALUE_BLOB ||
      (value.type == TSP_VALUE_INTEGER && value.integer == TSP_NULL))
    return tsp_decline(self->planner, "a blob, or the lowest integer");
  if (value.type == TSP_VALUE_INTEGER) out->parts[TSP_INTEGER] = integer(graph, value.integer);
  if (value.type == TSP_VALUE_REAL)
    out->parts[TSP_REAL] = tsp_node_constant(graph, TSP_REAL, tsp_real_cell(value.real));
  if (value.type == TSP_VALUE_TEXT)
    out->parts[TSP_STRING] =
        tsp_node_constant(graph, TSP_STRING, tsp_graph_intern(graph, value.bytes));
  return true;
}

static const tsp_cell_map *unpack(tsp_compiler *self, const tsp_column *column) {
  tsp_cell_map *map = tsp_map_get_pointer(&self->columns, (uintptr_t)column, 0);
  if (map) return map;
  map = tsp_cell_map_new(self->graph.memory, 0, column->row_count - 1, column->row_count, TSP_NULL);
  for (tsp_row row = 0; row < column->row_count; row++)
    tsp_cell_map_set(map, row, tsp_column_get(column, row));
  tsp_map_set_pointer(&self->columns, (uintptr_t)column, 0, map);
  return map;
}

static bool compile_field(tsp_compiler *self, const tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  const tsp_table *table = term->range->table;
  const tsp_node *row = self->rows[term->range->number];
  if (term->column == TSP_OLD_TYPE) {
    const tsp_node *name =
        tsp_node_constant(graph, TSP_STRING, tsp_graph_intern(graph, tsp_str_of(table->def->name)));
    out->parts[TSP_STRING] =
        tsp_node_choose(graph, convert(graph, TSP_OP_IS_NULL, row), NULL, name);
    return true;
  }
  const tsp_column *column = &table->columns[term->column];
  if (column->max == TSP_NULL) return true;
  if (tsp_type_is_opaque(column->type)) return tsp_decline(self->planner, "a column of blobs");
  tsp_node like = {TSP_OP_FETCH, column->type, {row}, .column = column};
  if (column->type == TSP_STRING && table->strings != &graph->trace->strings)
    like.strings = table->strings;
  if (term->range == self->scanned) {
    like.operation = TSP_OP_COLUMN;
    like.operands[0] = NULL;
  } else if (tsp_is_row_number(table, term->column)) {
    out->parts[TSP_INTEGER] = row;
    return true;
  } else if (table->row_count <= TSP_MIN(MOST_UNPACKED_ROWS, self->estimate)) {
    like.operation = TSP_OP_MAP;
    like.map = unpack(self, column);
  }
  out->parts[column->type] = tsp_node_of(graph, like);
  return true;
}

static bool compile_number(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  return tsp_compile(self, term, out) &&
         (!out->parts[TSP_STRING] || tsp_decline(self->planner, "text is used as a number"));
}

static tsp_variant calculate(tsp_graph *graph, tsp_operation operation, tsp_variant a,
                             tsp_variant b) {
  const tsp_node *first = a.parts[TSP_REAL] ? combine(graph, operation, a.parts[TSP_REAL],
                                                      tsp_variant_as_real(graph, b))
                                            : NULL;
  const tsp_node *second =
      b.parts[TSP_REAL]
          ? combine(graph, operation, tsp_variant_as_real(graph, a), b.parts[TSP_REAL])
          : NULL;
  return (tsp_variant){{combine(graph, operation, a.parts[TSP_INTEGER], b.parts[TSP_INTEGER]),
                        first == second ? first : tsp_node_coalesce(graph, first, second)}};
}

/* A shift of what is not negative, by a constant, is a product or a quotient. */
static bool shift_as_arithmetic(tsp_graph *graph, const tsp_node *value, const tsp_node **by) {
  if (!value || !*by || value->min < 0 || (*by)->operation != TSP_OP_CONSTANT ||
      (uint64_t)(*by)->constant > 62)
    return false;
  *by = integer(graph, 1LL << (*by)->constant);
  return true;
}

static bool compile_operator(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  static const char signs[] = "+-*/%&|";
  tsp_graph *graph = &self->graph;
  const char *name = term->expr->name;
  bool is_unary = term->operands.count == 1;
  if (is_unary && *name == '+') return tsp_compile(self, term->operands.items[0], out);
  bool is_shift = *name == '<' || *name == '>';
  if (!is_shift && (name[1] || !strchr(signs, *name))) return unknown(self, term);
  tsp_variant a = {{integer(graph, 0)}};
  tsp_variant b;
  if ((!is_unary && !compile_number(self, term->operands.items[0], &a)) ||
      !compile_number(self, term->operands.items[!is_unary], &b))
    return false;
  tsp_operation operation = *name == '<' ? TSP_OP_MULTIPLY : TSP_OP_DIVIDE;
  if (!is_shift) operation = TSP_OP_ADD + (tsp_operation)(strchr(signs, *name) - signs);
  if ((is_shift || operation > TSP_OP_DIVIDE) && (a.parts[TSP_REAL] || b.parts[TSP_REAL]))
    return unknown(self, term);
  if (is_shift && !shift_as_arithmetic(graph, a.parts[TSP_INTEGER], &b.parts[TSP_INTEGER]))
    return unknown(self, term);
  *out = calculate(graph, operation, a, b);
  return true;
}

static tsp_variant choose(tsp_graph *graph, const tsp_node *condition, tsp_variant then,
                          tsp_variant otherwise) {
  for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
    then.parts[i] = tsp_node_choose(graph, condition, then.parts[i], otherwise.parts[i]);
  return then;
}

/* Also iif(), whose operands are those of a CASE. */
static bool compile_case(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_term *base = term->expr->has_base ? term->operands.items[0] : NULL;
  tsp_term **branches = term->operands.items + term->expr->has_base;
  size_t count = term->operands.count - term->expr->has_base;
  if (count % 2 && !tsp_compile(self, branches[--count], out)) return false;
  for (; count > 0; count -= 2) {
    tsp_term *when = branches[count - 2];
    const tsp_node *test =
        base ? tsp_compile_comparison(self, TSP_EQ, base, when) : tsp_compile_test(self, when);
    tsp_variant then;
    if (!test || !tsp_compile(self, branches[count - 1], &then)) return false;
    *out = choose(&self->graph, test, then, *out);
  }
  return true;
}

static bool compile_coalesce(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  for (size_t i = term->operands.count; i-- > 0;) {
    tsp_variant first;
    if (!tsp_compile(self, term->operands.items[i], &first)) return false;
    *out = i + 1 == term->operands.count
               ? first
               : choose(graph, tsp_variant_is_null(graph, first), *out, first);
  }
  return true;
}

/* min(), max() and nullif() of integers. */
static bool compile_selection(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  const char *name = term->expr->name;
  const tsp_node *best = NULL;
  for (size_t i = 0; i < term->operands.count; i++) {
    tsp_variant next;
    if (!compile_number(self, term->operands.items[i], &next)) return false;
    const tsp_node *other = next.parts[TSP_INTEGER];
    if (!other || next.parts[TSP_REAL]) return unknown(self, term);
    if (best && tsp_same_name(name, "nullif")) {
      other = tsp_node_choose(graph, tsp_node_compare(graph, TSP_EQ, best, other), NULL, best);
    } else if (best) {
      const tsp_node *wins =
          tsp_node_compare(graph, tsp_same_name(name, "min") ? TSP_LT : TSP_GT, other, best);
      other = tsp_node_choose(graph, convert(graph, TSP_OP_IS_NULL, wins), NULL,
                              tsp_node_choose(graph, wins, other, best));
    }
    best = other;
  }
  out->parts[TSP_INTEGER] = best;
  return true;
}

static bool compile_abs(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  if (!compile_number(self, term->operands.items[0], out)) return false;
  for (tsp_type type = TSP_INTEGER; type <= TSP_REAL; type++) {
    const tsp_node *part = out->parts[type];
    if (!part) continue;
    const tsp_node *zero = tsp_node_constant(graph, type, 0);
    const tsp_node *below =
        tsp_node_constant(graph, type, type == TSP_REAL ? tsp_real_cell(-0.0) : 0);
    out->parts[type] = tsp_node_choose(graph, tsp_node_compare(graph, TSP_LT, part, below),
                                       combine(graph, TSP_OP_SUBTRACT, zero, part), part);
  }
  return true;
}

/* Where many rows share each set, every set is read once beforehand. */
static const tsp_node *extract(tsp_compiler *self, const tsp_node *set, tsp_strid key,
                               tsp_type type) {
  tsp_graph *graph = &self->graph;
  tsp_cell low = TSP_MAX(set->min, 0);
  tsp_cell end = TSP_MIN(set->max, (tsp_cell)tsp_args_set_count(&graph->trace->args) - 1) + 1;
  bool is_shared = low < end && (size_t)(end - low) <= self->estimate / ROWS_PER_SHARED_SET;
  tsp_cell_map *map =
      is_shared ? tsp_cell_map_new(graph->memory, low, end, (size_t)(end - low), TSP_NULL) : NULL;
  for (tsp_cell first = low; map && first < end; first += TSP_BLOCK_ROWS) {
    tsp_cell cells[TSP_BLOCK_ROWS];
    tsp_cell count = TSP_MIN(end - first, TSP_BLOCK_ROWS);
    for (tsp_cell i = 0; i < count; i++) cells[i] = first + i;
    if (!tsp_extract_args(&graph->trace->args, key, type, cells, (size_t)count, cells)) map = NULL;
    for (tsp_cell i = 0; map && i < count; i++) tsp_cell_map_set(map, first + i, cells[i]);
  }
  return map ? tsp_node_map(graph, set, map, type)
             : tsp_node_of(graph, (tsp_node){TSP_OP_ARG, type, {set}, .constant = key});
}

/* The shapes tell which types a key ever has. */
static bool compile_arg(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  tsp_variant set;
  tsp_value key;
  if (!compile_number(self, term->operands.items[0], &set) ||
      !tsp_constant_value(self->planner, term->operands.items[1], TSP_AFFINITY_NONE, &key))
    return false;
  if (set.parts[TSP_REAL] || key.type != TSP_VALUE_TEXT) return unknown(self, term);
  tsp_strid id = tsp_pool_find(&graph->trace->strings, key.bytes);
  const tsp_pool *shapes = &graph->trace->args.shapes;
  for (uint32_t shape = 1; id && set.parts[TSP_INTEGER] && shape < shapes->count; shape++) {
    tsp_str keys = tsp_pool_text(shapes, shape);
    for (size_t at = 0; at < keys.size; at += sizeof(tsp_arg_key)) {
      tsp_arg_key found;
      memcpy(&found, keys.data + at, sizeof found);
      tsp_type type = tsp_arg_cell_type(found.type);
      if (found.name.key == id && found.type != TSP_ARG_NULL && !out->parts[type])
        out->parts[type] = extract(self, set.parts[TSP_INTEGER], id, type);
    }
  }
  return true;
}

static bool compile_round(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_variant value;
  if (term->operands.count != 1) return unknown(self, term);
  if (!compile_number(self, term->operands.items[0], &value)) return false;
  out->parts[TSP_REAL] =
      convert(&self->graph, TSP_OP_ROUND, tsp_variant_as_real(&self->graph, value));
  return true;
}

static bool compile_call(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  static const struct {
    const char *name;
    bool (*compile)(tsp_compiler *self, tsp_term *term, tsp_variant *out);
  } functions[] = {
      {"extract_arg", compile_arg},  {"iif", compile_case},      {"coalesce", compile_coalesce},
      {"ifnull", compile_coalesce},  {"min", compile_selection}, {"max", compile_selection},
      {"nullif", compile_selection}, {"abs", compile_abs},       {"round", compile_round},
  };
  for (size_t i = 0; i < TSP_COUNT_OF(functions); i++)
    if (tsp_same_name(term->expr->name, functions[i].name))
      return functions[i].compile(self, term, out);
  return unknown(self, term);
}

static bool compile_cast(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_graph *graph = &self->graph;
  tsp_variant value;
  if (!tsp_compile(self, term->operands.items[0], &value)) return false;
  if (term->affinity == TSP_AFFINITY_TEXT ? tsp_variant_has_numbers(value)
                                          : value.parts[TSP_STRING] != NULL)
    return unknown(self, term);
  out->parts[TSP_STRING] = value.parts[TSP_STRING];
  if (term->affinity == TSP_AFFINITY_REAL) out->parts[TSP_REAL] = tsp_variant_as_real(graph, value);
  if (term->affinity == TSP_AFFINITY_INTEGER)
    out->parts[TSP_INTEGER] = tsp_node_coalesce(
        graph, value.parts[TSP_INTEGER], convert(graph, TSP_OP_TO_INTEGER, value.parts[TSP_REAL]));
  return true;
}

static const tsp_node *compile_logic(tsp_compiler *self, tsp_term *term, tsp_operation operation) {
  const tsp_node *all = tsp_compile_test(self, term->operands.items[0]);
  for (size_t i = 1; all && i < term->operands.count; i++)
    all = combine(&self->graph, operation, all, tsp_compile_test(self, term->operands.items[i]));
  return all;
}

static const tsp_node *compile_predicate(tsp_compiler *self, tsp_term *term) {
  tsp_term **operands = term->operands.items;
  const tsp_node *low = NULL;
  switch (term->expr->kind) {
    case TSP_EXPR_COMPARISON:
      return tsp_compile_comparison(
          self, term->expr->comparison, operands[0],
          term->operands.count > 1 ? operands[1] : tsp_null_term(self->graph.memory));
    case TSP_EXPR_BETWEEN:
      low = tsp_compile_comparison(self, TSP_GE, operands[0], operands[1]);
      return low ? combine(&self->graph, TSP_OP_AND, low,
                           tsp_compile_comparison(self, TSP_LE, operands[0], operands[2]))
                 : NULL;
    case TSP_EXPR_IN:
    case TSP_EXPR_IN_SELECT: return tsp_compile_membership(self, term);
    case TSP_EXPR_MATCH: return tsp_compile_match(self, term);
    case TSP_EXPR_NOT:
      return convert(&self->graph, TSP_OP_NOT, tsp_compile_test(self, operands[0]));
    case TSP_EXPR_AND: return compile_logic(self, term, TSP_OP_AND);
    case TSP_EXPR_OR: return compile_logic(self, term, TSP_OP_OR);
    default: unknown(self, term); return NULL;
  }
}

static bool compile_operation(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  switch (term->expr->kind) {
    case TSP_EXPR_OPERATOR: return compile_operator(self, term, out);
    case TSP_EXPR_CASE: return compile_case(self, term, out);
    case TSP_EXPR_CALL: return compile_call(self, term, out);
    case TSP_EXPR_CAST: return compile_cast(self, term, out);
    default: break;
  }
  const tsp_node *test = compile_predicate(self, term);
  out->parts[TSP_INTEGER] = term->expr->is_negated ? convert(&self->graph, TSP_OP_NOT, test) : test;
  return test != NULL;
}

void tsp_compiler_define(tsp_compiler *self, const tsp_term *term, tsp_variant variant) {
  tsp_variant *kept = TSP_NEW(self->graph.memory, tsp_variant);
  *kept = variant;
  tsp_map_set_pointer(&self->variants, (uintptr_t)term, 0, kept);
}

bool tsp_compile(tsp_compiler *self, tsp_term *term, tsp_variant *out) {
  tsp_planner *planner = self->planner;
  const tsp_variant *known = tsp_map_get_pointer(&self->variants, (uintptr_t)term, 0);
  *out = known ? *known : (tsp_variant){{NULL}};
  if (known) return true;
  if (term->obstacle) return tsp_decline(planner, "%s", term->obstacle);
  if (self->graph.nodes.count > MOST_NODES)
    return tsp_decline(planner, "the statement is too large");
  if (!term->expr) return compile_field(self, term, out);
  if (term->has_aggregate || term->is_volatile) return unknown(self, term);
  tsp_value value;
  bool is_done = tsp_term_is_constant(term)
                     ? tsp_constant_value(planner, term, TSP_AFFINITY_NONE, &value) &&
                           tsp_compile_value(self, value, out)
                     : compile_operation(self, term, out) || tsp_tabulate(self, term, out);
  if (is_done) tsp_compiler_define(self, term, *out);
  return is_done;
}

const tsp_node *tsp_compile_test(tsp_compiler *self, tsp_term *term) {
  tsp_graph *graph = &self->graph;
  tsp_variant value;
  if (!compile_number(self, term, &value)) return NULL;
  const tsp_node *real = convert(graph, TSP_OP_UNSIGN_ZERO, value.parts[TSP_REAL]);
  const tsp_node *test =
      tsp_node_coalesce(graph, value.parts[TSP_INTEGER],
                        real ? tsp_node_compare(graph, TSP_NE, real, integer(graph, 0)) : NULL);
  return test ? test : integer(graph, TSP_NULL);
}

/* Numbers are NULL as text, which puts them first. Among them, integers that are too large to
 * differ as reals are told apart last. */
bool tsp_compile_ordering(tsp_compiler *self, tsp_ordering ordering, tsp_sort_terms *out) {
  tsp_graph *graph = &self->graph;
  tsp_variant value;
  if (!tsp_compile(self, ordering.term, &value)) return false;
  const tsp_node *const nodes[] = {
      ordering.nulls_high ? tsp_variant_is_null(graph, value) : NULL,
      value.parts[TSP_STRING],
      value.parts[TSP_REAL] ? convert(graph, TSP_OP_UNSIGN_ZERO, tsp_variant_as_real(graph, value))
                            : NULL,
      value.parts[TSP_INTEGER] ? tsp_variant_as_integer(graph, value) : NULL,
  };
  for (size_t i = 0; i < TSP_COUNT_OF(nodes); i++)
    if (nodes[i]) *TSP_PUSH(graph->memory, out) = (tsp_sort_term){nodes[i], ordering.descending};
  return true;
}
