/* bind.h: says what each name in a SELECT means, and merges into it the views, common tables and
 * subqueries that only join, filter and rename. What is left reads a flat list of ranges. */
#pragma once

#include "core/direct/plan/planner.h"
#include "core/sql/producer.h"

enum { TSP_MOST_RANGES = 64 };

/* What a comparison may convert its other side to. */
typedef enum tsp_affinity {
  TSP_AFFINITY_INTEGER = TSP_INTEGER,
  TSP_AFFINITY_REAL = TSP_REAL,
  TSP_AFFINITY_TEXT = TSP_STRING,
  TSP_AFFINITY_NONE,
  TSP_AFFINITY_UNKNOWN, /* So text and numbers cannot be compared. */
} tsp_affinity;

typedef struct tsp_term tsp_term;
typedef TSP_ARRAY(tsp_term *) tsp_terms;

/* One use of a table, or of rows that are to be worked out first. */
typedef struct tsp_range {
  const char *name;
  unsigned number;
  tsp_table *table;
  struct tsp_bound *select;
  const tsp_producer *producer;
  bool is_optional;     /* The right side of a LEFT JOIN. */
  tsp_terms conditions; /* That join's. */
} tsp_range;

/* As a field's column: the hidden one that holds the name of the table (see sql/dialect.h). */
#define TSP_OLD_TYPE SIZE_MAX

/* An expression whose names have been resolved. Terms are shared, and never change. */
struct tsp_term {
  const tsp_expr *expr; /* NULL for a field, which is a column of a range. */
  tsp_terms operands;
  tsp_range *range;
  size_t column;
  struct tsp_bound *select; /* Of a subquery, which refers to nothing outside itself. */
  tsp_affinity affinity;
  bool is_aggregate;

  /* These cover its operands too. */
  uint64_t ranges; /* A bit for each, by its number. */
  bool has_aggregate, has_window, is_volatile;
  const char *obstacle; /* Why nothing can be done with it, or NULL. */
  size_t size, depth;
};

typedef struct tsp_output {
  const char *name;
  tsp_term *term;
  bool is_named; /* ORDER BY may use the name. */
} tsp_output;

typedef struct tsp_ordering {
  tsp_term *term;
  bool descending, nulls_high;
} tsp_ordering;

typedef TSP_ARRAY(tsp_ordering) tsp_orderings;

typedef struct tsp_bound {
  tsp_select *syntax;
  TSP_ARRAY(tsp_range *) ranges;
  tsp_terms conditions; /* Of WHERE and the inner joins, split at each AND. */
  TSP_ARRAY(tsp_output) outputs;
  tsp_terms keys;
  tsp_term *having, *limit, *offset;
  tsp_orderings order;
  bool is_aggregate, has_window;
  size_t stored; /* The number of the intermediate table of its rows, plus one. */
} tsp_bound;

tsp_bound *tsp_bind(tsp_planner *planner, tsp_select *select);

/* The common table that a name means in a SELECT, or NULL. */
const tsp_common_table *tsp_find_common_table(const tsp_select *select, const char *name);

/* Calls `visit` on each expression that the SELECT has, until it returns false. */
bool tsp_bound_visit(const tsp_bound *bound, bool (*visit)(void *context, tsp_term *term),
                     void *context);

tsp_term *tsp_null_term(tsp_memory *memory);

static inline bool tsp_term_is(const tsp_term *term, tsp_expr_kind kind) {
  return term->expr && term->expr->kind == kind;
}

static inline bool tsp_term_is_constant(const tsp_term *term) {
  return !term->ranges && !term->has_aggregate && !term->has_window && !term->is_volatile;
}

/* Whether its result has fewer rows than it reads, as a rule, or needs all of them first. */
static inline bool tsp_bound_reduces(const tsp_bound *bound) {
  return bound->is_aggregate || bound->syntax->is_distinct || bound->limit;
}
