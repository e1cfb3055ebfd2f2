/* syntax.h: the syntax tree of a SELECT, and the parser that builds it.
 *
 * The parser is given only statements that SQLite has accepted, so it reports no errors: it either
 * knows where every part of a statement begins and ends, or declines the whole of it. Each part
 * keeps its text, and its operands lie within that in order, so it can be written out again with
 * some of them replaced. */
#pragma once

#include "core/base/array.h"
#include "core/base/str.h"
#include "core/sql/scan/predicate.h"

typedef enum tsp_expr_kind {
  TSP_EXPR_LITERAL,
  TSP_EXPR_COLUMN,     /* [qualifier.]name */
  TSP_EXPR_STAR,       /* [qualifier.]*, as a result column */
  TSP_EXPR_CALL,       /* name([DISTINCT] operands), and a last operand if it `has_filter` */
  TSP_EXPR_WINDOW,     /* A call with OVER, and every expression in it */
  TSP_EXPR_OPERATOR,   /* Arithmetic, bitwise or of text, spelled `name`, on one or two operands */
  TSP_EXPR_COMPARISON, /* Two operands, or one that is compared with NULL */
  TSP_EXPR_MATCH,      /* LIKE, GLOB or REGEXP as `name`: the subject, the pattern, any escape */
  TSP_EXPR_BETWEEN,    /* The subject, then the bounds */
  TSP_EXPR_IN,         /* The subject, then the list */
  TSP_EXPR_IN_SELECT,  /* The subject, then a subquery */
  TSP_EXPR_NOT,
  TSP_EXPR_AND, /* Two operands or more */
  TSP_EXPR_OR,
  TSP_EXPR_CASE,     /* Any base, each WHEN and its THEN, any ELSE */
  TSP_EXPR_CAST,     /* To the type `name` */
  TSP_EXPR_SUBQUERY, /* `select`, in brackets */
  TSP_EXPR_OTHER,    /* What only SQLite understands, called `name` */
} tsp_expr_kind;

typedef struct tsp_expr {
  tsp_expr_kind kind;
  tsp_str source;
  const char *qualifier, *name;
  tsp_comparison comparison;
  bool is_negated; /* NOT IN and its like. */
  bool is_distinct, has_filter, has_base;
  /* A window's operands are the arguments, then what it partitions by, then what it orders by. */
  size_t argument_count, partition_count;
  bool is_plain_window;        /* It names no other window, and has no FILTER. */
  bool descending, nulls_high; /* As a term of an ORDER BY. */
  TSP_ARRAY(struct tsp_expr *) operands;
  struct tsp_select *select;
} tsp_expr;

typedef TSP_ARRAY(tsp_expr *) tsp_exprs;
typedef TSP_ARRAY(const char *) tsp_identifiers;

typedef struct tsp_result_column {
  tsp_expr *expr;
  const char *alias; /* Or NULL. */
} tsp_result_column;

typedef struct tsp_from_item {
  const char *name; /* NULL for a subquery. */
  tsp_str source;   /* Of the name, with any arguments. */
  struct tsp_select *select;
  bool is_call; /* Of a table function. */
  tsp_exprs arguments;
  const char *alias;
  bool is_left;
  tsp_expr *on;
  tsp_identifiers using;
} tsp_from_item;

typedef struct tsp_common_table {
  const char *name;
  tsp_identifiers columns;
  struct tsp_select *select;
} tsp_common_table;

typedef struct tsp_select {
  tsp_str source;
  struct tsp_select *outer; /* The SELECT around it, whose WITH it sees. */
  TSP_ARRAY(tsp_common_table) with;
  tsp_str with_source;
  TSP_ARRAY(struct tsp_select *) arms; /* Of a UNION or its like, which has no columns itself. */
  const char *obstacle;                /* A clause that only SQLite understands, or NULL. */

  bool is_distinct;
  TSP_ARRAY(tsp_result_column) columns;
  TSP_ARRAY(tsp_from_item) from;
  tsp_expr *where, *having; /* These and the limits are NULL when absent. */
  tsp_exprs group_by, order_by;
  tsp_expr *limit, *offset;
  TSP_ARRAY(struct tsp_select *) subqueries; /* All that are in its expressions. */

  /* The planner's notes. */
  bool is_being_bound, was_tried, was_visited;
  const char *remainder; /* See plan/select.h. */
} tsp_select;

/* No tree is deeper than a small multiple of this, so code may recurse over one. */
enum { TSP_SYNTAX_MAX_DEPTH = 64 };

/* The tree, which is in `memory` and borrows `sql`, or NULL to decline. May unwind (memory.h). */
tsp_select *tsp_parse_select(tsp_str sql, tsp_memory *memory);

/* The same for a CREATE VIEW, giving any names that it has for its columns. */
tsp_select *tsp_parse_view(tsp_str sql, tsp_memory *memory, tsp_identifiers *columns);
