/* syntax.h: the syntax tree of a SELECT, and the parser that builds it.
 *
 * The parser is given only statements that SQLite has accepted, so it reports no errors: it either
 * knows every construct in a statement, or declines the whole of it. */
#pragma once

#include "core/base/array.h"
#include "core/base/str.h"
#include "core/direct/predicate.h"

typedef enum tsp_expr_kind {
  TSP_EXPR_LITERAL,
  TSP_EXPR_COLUMN,     /* [qualifier.]name */
  TSP_EXPR_STAR,       /* [qualifier.]*, as a result column or an argument */
  TSP_EXPR_CALL,       /* name(operands) */
  TSP_EXPR_OPERATOR,   /* Arithmetic, bitwise or ||, spelled `name`, on one or two operands */
  TSP_EXPR_COMPARISON, /* Two operands, or one that is compared with NULL */
  TSP_EXPR_BETWEEN,    /* The subject, then the bounds */
  TSP_EXPR_IN,         /* The subject, then the list */
  TSP_EXPR_NOT,        /* Also stands for the NOT of NOT IN and its like */
  TSP_EXPR_AND,        /* Two operands or more */
  TSP_EXPR_OR,
} tsp_expr_kind;

typedef struct tsp_expr {
  tsp_expr_kind kind;
  tsp_str source;
  const char *qualifier, *name;
  tsp_comparison comparison;
  TSP_ARRAY(struct tsp_expr *) operands;
} tsp_expr;

typedef struct tsp_result_column {
  tsp_expr *expr;
  const char *alias; /* Or NULL. */
} tsp_result_column;

typedef struct tsp_ordering {
  tsp_expr *expr;
  bool descending;
} tsp_ordering;

typedef struct tsp_select {
  TSP_ARRAY(tsp_result_column) columns;
  const char *table, *table_alias;
  tsp_expr *where; /* This and the limits are NULL when absent. */
  TSP_ARRAY(tsp_ordering) order_by;
  tsp_expr *limit, *offset;
} tsp_select;

/* No tree is deeper than a small multiple of this, so code may recurse over one. */
enum { TSP_SYNTAX_MAX_DEPTH = 64 };

/* The tree, which is in `memory` and borrows `sql`, or NULL to decline. May unwind (memory.h). */
const tsp_select *tsp_parse_select(tsp_str sql, tsp_memory *memory);
