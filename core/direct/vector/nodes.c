#include "core/direct/vector/nodes.h"

#define ANY_INTEGER ((tsp_span){-INT64_MAX, INT64_MAX})
#define EXACT_IN_A_REAL (1LL << 53)

static tsp_span span_of(const tsp_node *node) {
  return (tsp_span){node->min, node->max};
}

static tsp_span hull(tsp_span a, tsp_span b) {
  return (tsp_span){TSP_MIN(a.low, b.low), TSP_MAX(a.high, b.high)};
}

static tsp_span real_span(double low, double high) {
  return (tsp_span){tsp_real_cell(low == 0 ? -0.0 : low), tsp_real_cell(high == 0 ? 0.0 : high)};
}

bool tsp_bound_arithmetic(tsp_operation operation, tsp_span a, tsp_span b, tsp_span *out) {
  __int128 low = INT64_MAX;
  __int128 high = -INT64_MAX;
  for (int corner = 0; corner < 4; corner++) {
    __int128 x = corner & 1 ? a.high : a.low;
    __int128 y = corner & 2 ? b.high : b.low;
    __int128 result = operation == TSP_OP_ADD ? x + y : x - y;
    if (operation == TSP_OP_MULTIPLY) result = x * y;
    low = TSP_MIN(low, result);
    high = TSP_MAX(high, result);
  }
  bool fits = low >= -INT64_MAX && high <= INT64_MAX;
  *out = fits ? (tsp_span){(tsp_cell)low, (tsp_cell)high} : ANY_INTEGER;
  return fits;
}

static tsp_span bound_integers(tsp_node *node, tsp_span a, tsp_span b) {
  tsp_span result = ANY_INTEGER;
  tsp_cell size = TSP_MAX(-a.low, a.high);
  bool never_negative = a.low >= 0 && b.low >= 0;
  switch (node->operation) {
    case TSP_OP_DIVIDE:
      if (b.low == b.high && b.low > 0) return (tsp_span){a.low / b.low, a.high / b.low};
      return (tsp_span){never_negative ? 0 : -size, size};
    case TSP_OP_REMAINDER:
      size = TSP_MIN(size, TSP_MAX(-b.low, b.high));
      return (tsp_span){a.low >= 0 ? 0 : -size, size};
    case TSP_OP_BIT_AND:
      node->is_checked = a.low < 0 && b.low < 0;
      return node->is_checked ? result : (tsp_span){0, b.low >= 0 ? b.high : a.high};
    case TSP_OP_BIT_OR: return never_negative ? (tsp_span){0, INT64_MAX} : result;
    default: node->is_checked = !tsp_bound_arithmetic(node->operation, a, b, &result);
  }
  return result;
}

static tsp_span bound_reals(tsp_operation operation, tsp_span a, tsp_span b) {
  if (operation == TSP_OP_DIVIDE && tsp_cell_real(b.low) <= 0 && tsp_cell_real(b.high) >= 0)
    return real_span(-INFINITY, INFINITY);
  double low = INFINITY;
  double high = -INFINITY;
  for (int corner = 0; corner < 4; corner++) {
    double x = tsp_cell_real(corner & 1 ? a.high : a.low);
    double y = tsp_cell_real(corner & 2 ? b.high : b.low);
    const double results[] = {x + y, x - y, x * y, operation == TSP_OP_DIVIDE ? x / y : 0};
    double result = results[operation - TSP_OP_ADD];
    if (isnan(result)) return real_span(-INFINITY, INFINITY);
    low = fmin(low, result);
    high = fmax(high, result);
  }
  return real_span(low, high);
}

static tsp_span bound_conversion(tsp_node *node, tsp_span a) {
  if (node->operation == TSP_OP_TO_REAL || node->operation == TSP_OP_TO_EXACT_REAL) {
    node->is_checked = node->operation == TSP_OP_TO_EXACT_REAL &&
                       (a.low < -EXACT_IN_A_REAL || a.high > EXACT_IN_A_REAL);
    return real_span((double)a.low, (double)a.high);
  }
  double low = tsp_cell_real(a.low);
  double high = tsp_cell_real(a.high);
  if (node->operation == TSP_OP_ROUND) return real_span(floor(low) - 1, ceil(high) + 1);
  node->is_checked = node->operation == TSP_OP_TO_INTEGER && low <= -0x1p63;
  if (low <= -0x1p63 || high >= 0x1p63) return ANY_INTEGER;
  return (tsp_span){(tsp_cell)low, (tsp_cell)high};
}

static tsp_span bound_map(tsp_node *node) {
  const tsp_cell_map *map = node->map;
  tsp_span result = {map->min, map->max};
  const tsp_cell others[] = {map->otherwise, map->if_null};
  node->has_nulls = map->has_nulls;
  for (size_t i = 0; i < 1U + node->operands[0]->has_nulls; i++) {
    if (others[i] != TSP_NULL) result = hull(result, (tsp_span){others[i], others[i]});
    node->has_nulls |= others[i] == TSP_NULL;
  }
  return result;
}

static tsp_span bound_arg(tsp_node *node, const tsp_graph *graph) {
  node->is_checked = node->type == TSP_INTEGER;
  if (node->type == TSP_STRING) return (tsp_span){1, graph->trace->strings.count - 1};
  return node->type == TSP_REAL ? real_span(-INFINITY, INFINITY) : ANY_INTEGER;
}

/* Also settles `has_nulls`, which starts as whether any operand has them, and `is_checked`. */
static tsp_span bound(tsp_node *node, const tsp_graph *graph) {
  tsp_operation operation = node->operation;
  const tsp_node *const *operands = node->operands;
  if (operation == TSP_OP_CONSTANT) {
    node->has_nulls = node->constant == TSP_NULL;
    return (tsp_span){node->constant, node->constant};
  }
  if (operation == TSP_OP_ROW) return (tsp_span){0, node->constant - 1};
  if (operation <= TSP_OP_FETCH) {
    node->has_nulls |= node->column->has_nulls;
    return (tsp_span){node->column->min, node->column->max};
  }
  tsp_span a = span_of(operands[0]);
  node->has_nulls |=
      operation == TSP_OP_WITHIN || operation == TSP_OP_ARG || operation == TSP_OP_TO_EXACT_INTEGER;
  if (operation >= TSP_OP_ADD && operation <= TSP_OP_BIT_OR) {
    node->has_nulls |= node->type == TSP_REAL || operation >= TSP_OP_DIVIDE;
    return node->type == TSP_REAL ? bound_reals(operation, a, span_of(operands[1]))
                                  : bound_integers(node, a, span_of(operands[1]));
  }
  if (operation >= TSP_OP_TO_REAL && operation <= TSP_OP_ROUND) return bound_conversion(node, a);
  switch (operation) {
    case TSP_OP_WITHIN: return (tsp_span){0, node->constant - 1};
    case TSP_OP_MAP: return bound_map(node);
    case TSP_OP_ARG: return bound_arg(node, graph);
    case TSP_OP_UNSIGN_ZERO: return real_span(tsp_cell_real(a.low), tsp_cell_real(a.high));
    case TSP_OP_ORDER_TEXT: return (tsp_span){-1, 1};
    case TSP_OP_CHOOSE:
      node->has_nulls = operands[1]->has_nulls || operands[2]->has_nulls;
      if (operands[1]->operation == TSP_OP_CONSTANT && operands[1]->has_nulls)
        return span_of(operands[2]);
      if (operands[2]->operation == TSP_OP_CONSTANT && operands[2]->has_nulls)
        return span_of(operands[1]);
      return hull(span_of(operands[1]), span_of(operands[2]));
    case TSP_OP_COALESCE:
      node->has_nulls = operands[0]->has_nulls && operands[1]->has_nulls;
      return hull(a, span_of(operands[1]));
    case TSP_OP_IS_NULL: node->has_nulls = false; return (tsp_span){0, 1};
    default: return (tsp_span){0, 1};
  }
}

static bool are_alike(const tsp_node *a, const tsp_node *b) {
  return a->operation == b->operation && a->type == b->type && a->constant == b->constant &&
         memcmp(a->operands, b->operands, sizeof a->operands) == 0 && a->column == b->column &&
         a->map == b->map && a->pattern == b->pattern && a->strings == b->strings;
}

tsp_node *tsp_node_of(tsp_graph *graph, tsp_node like) {
  uint64_t hash =
      tsp_hash_pair((uintptr_t)like.column ^ (uintptr_t)like.map, like.operation * 4 + like.type);
  for (size_t i = 0; i < TSP_COUNT_OF(like.operands); i++) {
    hash = tsp_hash_pair(hash, (uintptr_t)like.operands[i]);
    like.has_nulls |= like.operands[i] && like.operands[i]->has_nulls;
  }
  graph->by_hash.memory = graph->memory;
  tsp_node *node = tsp_map_get_pointer(&graph->by_hash, hash, (uint64_t)like.constant);
  if (node && are_alike(node, &like)) return node;

  tsp_span span = bound(&like, graph);
  if (span.low > span.high || span.high == TSP_NULL) span = (tsp_span){0, 0};
  like.min = span.low;
  like.max = span.high;
  like.index = graph->nodes.count;
  graph->may_fail |= like.is_checked;
  node = TSP_NEW(graph->memory, tsp_node);
  *node = like;
  *TSP_PUSH(graph->memory, &graph->nodes) = node;
  tsp_map_set_pointer(&graph->by_hash, hash, (uint64_t)like.constant, node);
  return node;
}

const tsp_node *tsp_node_constant(tsp_graph *graph, tsp_type type, tsp_cell cell) {
  return tsp_node_of(graph, (tsp_node){TSP_OP_CONSTANT, type, .constant = cell});
}

const tsp_node *tsp_node_apply(tsp_graph *graph, tsp_operation operation, const tsp_node *a,
                               const tsp_node *b) {
  if (a->operation == TSP_OP_CONSTANT && a->constant != TSP_NULL && operation == TSP_OP_TO_REAL)
    return tsp_node_constant(graph, TSP_REAL, tsp_real_cell((double)a->constant));
  bool to_real = operation == TSP_OP_TO_REAL || operation == TSP_OP_TO_EXACT_REAL;
  bool keeps_type =
      operation <= TSP_OP_BIT_OR || operation == TSP_OP_ROUND || operation == TSP_OP_UNSIGN_ZERO;
  tsp_type type = keeps_type ? a->type : TSP_INTEGER;
  return tsp_node_of(graph, (tsp_node){operation, to_real ? TSP_REAL : type, .operands = {a, b}});
}

const tsp_node *tsp_node_compare(tsp_graph *graph, tsp_comparison comparison, const tsp_node *a,
                                 const tsp_node *b) {
  return tsp_node_of(graph,
                     (tsp_node){TSP_OP_COMPARE, TSP_INTEGER, {a, b}, .constant = comparison});
}

tsp_node *tsp_node_map(tsp_graph *graph, const tsp_node *key, const tsp_cell_map *map,
                       tsp_type type) {
  return tsp_node_of(graph, (tsp_node){TSP_OP_MAP, type, {key}, .map = map});
}

/* Gives two texts one pool. */
static void unify(tsp_graph *graph, const tsp_node **a, const tsp_node **b) {
  if ((*a)->strings == (*b)->strings) return;
  *a = tsp_node_in_graph_strings(graph, *a);
  *b = tsp_node_in_graph_strings(graph, *b);
}

const tsp_node *tsp_node_choose(tsp_graph *graph, const tsp_node *condition, const tsp_node *then,
                                const tsp_node *otherwise) {
  if (!condition || then == otherwise) return otherwise;
  if (then && otherwise) unify(graph, &then, &otherwise);
  const tsp_node *some = then ? then : otherwise;
  const tsp_node *null = tsp_node_constant(graph, TSP_INTEGER, TSP_NULL);
  return tsp_node_of(graph,
                     (tsp_node){TSP_OP_CHOOSE,
                                some->type,
                                {condition, then ? then : null, otherwise ? otherwise : null},
                                .strings = some->strings});
}

const tsp_node *tsp_node_coalesce(tsp_graph *graph, const tsp_node *a, const tsp_node *b) {
  if (!a || !b || !a->has_nulls) return a ? a : b;
  unify(graph, &a, &b);
  return tsp_node_of(graph, (tsp_node){TSP_OP_COALESCE, a->type, {a, b}, .strings = a->strings});
}

tsp_strid tsp_graph_intern(tsp_graph *graph, tsp_str text) {
  const tsp_pool *known = &graph->trace->strings;
  tsp_strid id = tsp_pool_find(known, text);
  if (id) return id;
  if (!graph->added_strings) {
    graph->added_strings = TSP_NEW(graph->memory, tsp_pool);
    tsp_pool_init(graph->added_strings, graph->memory);
  }
  return known->count + tsp_pool_intern(graph->added_strings, text) - 1;
}

tsp_strid tsp_node_find_text(const tsp_graph *graph, const tsp_node *node, tsp_str text) {
  const tsp_pool *pool = node->strings ? node->strings : &graph->trace->strings;
  tsp_strid id = tsp_pool_find(pool, text);
  if (id || node->strings || !graph->added_strings) return id;
  id = tsp_pool_find(graph->added_strings, text);
  return id ? pool->count + id - 1 : 0;
}

const tsp_node *tsp_node_in_graph_strings(tsp_graph *graph, const tsp_node *node) {
  const tsp_pool *pool = node->strings;
  if (!pool) return node;
  tsp_cell_map *map = tsp_map_get_pointer(&graph->by_hash, UINT64_MAX, (uintptr_t)pool);
  if (!map) {
    map = tsp_cell_map_new(graph->memory, 1, pool->count, pool->count, TSP_NULL);
    for (tsp_strid id = 1; id < pool->count; id++)
      tsp_cell_map_set(map, id, tsp_graph_intern(graph, tsp_pool_text(pool, id)));
    tsp_map_set_pointer(&graph->by_hash, UINT64_MAX, (uintptr_t)pool, map);
  }
  return tsp_node_map(graph, node, map, TSP_STRING);
}
