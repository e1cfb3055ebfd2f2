/* nodes.h: a query's expressions as a graph of operations on vectors of cells.
 *
 * Every node has one type and is a function of the row of the table that is scanned: a join is a
 * node that gives a row of another table. Equal nodes are made once. Each knows bounds on its
 * values, which prove most arithmetic safe and make groups dense. One that is not proved checks
 * itself, and its run fails on a result that a cell cannot hold, which leaves the query to SQLite.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one maker, then any readers. */
#pragma once

#include "core/base/array.h"
#include "core/direct/vector/cell_map.h"
#include "core/sql/scan/predicate.h"
#include "core/store/trace.h"

typedef enum tsp_operation {
  TSP_OP_CONSTANT,
  TSP_OP_ROW,    /* Of the scanned table, which has `constant` of them. */
  TSP_OP_COLUMN, /* Of the scanned table. */
  /* The rest have operands, and those down to TSP_OP_NOT give NULL for NULL, unless a map. */
  TSP_OP_FETCH,  /* From `column`, at the operand's row. */
  TSP_OP_WITHIN, /* The operand if it is from 0 to below `constant`. */
  TSP_OP_MAP,
  TSP_OP_ARG,   /* The arg with the key `constant`, if it has the node's type. */
  TSP_OP_MATCH, /* The operand's text against `pattern`. */
  TSP_OP_ADD,
  TSP_OP_SUBTRACT,
  TSP_OP_MULTIPLY,
  TSP_OP_DIVIDE,
  TSP_OP_REMAINDER,
  TSP_OP_BIT_AND,
  TSP_OP_BIT_OR,
  TSP_OP_TO_REAL,
  TSP_OP_TO_EXACT_REAL,
  TSP_OP_TO_INTEGER,
  TSP_OP_TO_EXACT_INTEGER, /* NULL for a real that is not one. */
  TSP_OP_ROUND,
  TSP_OP_UNSIGN_ZERO,
  TSP_OP_COMPARE,    /* Cells, by the tsp_comparison `constant`, which is before TSP_IS. */
  TSP_OP_ORDER_TEXT, /* -1, 0 or 1. */
  TSP_OP_NOT,
  TSP_OP_IS_NULL,
  TSP_OP_AND,
  TSP_OP_OR,
  TSP_OP_CHOOSE, /* The second operand where the first is true, and otherwise the third. */
  TSP_OP_COALESCE,
} tsp_operation;

typedef struct tsp_pattern {
  const char *text;
  bool is_glob;
  _Atomic uint8_t *verdicts; /* By string id: 0 until it is known, then 1 more than the result. */
} tsp_pattern;

typedef struct tsp_node {
  tsp_operation operation;
  tsp_type type;
  const struct tsp_node *operands[3];
  tsp_cell constant;
  const tsp_column *column;
  const tsp_cell_map *map;
  const tsp_pattern *pattern;
  /* The pool of its strings, or NULL for the graph's: the trace's, then those that it has added. */
  const tsp_pool *strings;

  /* These are worked out. */
  size_t index;
  tsp_cell min, max; /* Of what is not NULL. */
  bool has_nulls;
  bool is_checked;
  /* Optional, for the map of an IN: the cells that it gives true for, in no order. */
  const tsp_cell *members;
  size_t member_count;
} tsp_node;

/* Start one as `{memory, trace}`. */
typedef struct tsp_graph {
  tsp_memory *memory;
  const tsp_trace *trace;
  TSP_ARRAY(tsp_node *) nodes;
  tsp_map by_hash;
  tsp_pool *added_strings;
  bool may_fail; /* Some node is checked. */
} tsp_graph;

/* Finds or adds a node like `like`, of which only the fields before `index` count. */
tsp_node *tsp_node_of(tsp_graph *graph, tsp_node like);

const tsp_node *tsp_node_constant(tsp_graph *graph, tsp_type type, tsp_cell cell);
/* The type is that of the last operand, or INTEGER for a test. `b` may be NULL. */
const tsp_node *tsp_node_apply(tsp_graph *graph, tsp_operation operation, const tsp_node *a,
                               const tsp_node *b);
const tsp_node *tsp_node_compare(tsp_graph *graph, tsp_comparison comparison, const tsp_node *a,
                                 const tsp_node *b);
tsp_node *tsp_node_map(tsp_graph *graph, const tsp_node *key, const tsp_cell_map *map,
                       tsp_type type);

/* In these two, a NULL pointer stands for a NULL value, both as an operand and as the result. */
const tsp_node *tsp_node_choose(tsp_graph *graph, const tsp_node *condition, const tsp_node *then,
                                const tsp_node *otherwise);
const tsp_node *tsp_node_coalesce(tsp_graph *graph, const tsp_node *a, const tsp_node *b);

/* The same text, with ids among the graph's strings. */
const tsp_node *tsp_node_in_graph_strings(tsp_graph *graph, const tsp_node *node);
tsp_strid tsp_graph_intern(tsp_graph *graph, tsp_str text);
/* The id that the node would give for a text, or 0 if it never gives that. */
tsp_strid tsp_node_find_text(const tsp_graph *graph, const tsp_node *node, tsp_str text);

static inline tsp_str tsp_node_text(const tsp_graph *graph, const tsp_node *node, tsp_cell cell) {
  const tsp_pool *pool = node->strings ? node->strings : &graph->trace->strings;
  tsp_strid id = tsp_cell_string(cell);
  return id < pool->count ? tsp_pool_text(pool, id)
                          : tsp_pool_text(graph->added_strings, id - pool->count + 1);
}

/* Bounds on the result of integer arithmetic. False if it may not fit in a cell. */
bool tsp_bound_arithmetic(tsp_operation operation, tsp_span a, tsp_span b, tsp_span *out);
