/* compile.h: turns terms into nodes. See planner.h for failures.
 *
 * SQL gives each value its own type, and a node has one. So a term becomes up to three nodes, one
 * for each type that it may have, of which at most one is not NULL in any row. What has no
 * operation of its own is worked out by SQLite, once for each value that it depends on. */
#pragma once

#include "core/direct/plan/bind.h"
#include "core/direct/vector/sort.h"

enum { TSP_VARIANT_PARTS = TSP_STRING + 1 };

typedef struct tsp_variant {
  const tsp_node *parts[TSP_VARIANT_PARTS]; /* By tsp_type. With none, it is always NULL. */
} tsp_variant;

typedef struct tsp_compiler {
  tsp_planner *planner;
  tsp_graph graph;
  const tsp_range *scanned;
  size_t estimate;                       /* Of the rows that will be looked at. */
  const tsp_node *rows[TSP_MOST_RANGES]; /* Of each range that has been joined. */
  tsp_map variants, columns;             /* What has been compiled, by address. */
} tsp_compiler;

bool tsp_compile(tsp_compiler *self, tsp_term *term, tsp_variant *out);

/* A node that is 0 where the term is false and NULL where it is. */
const tsp_node *tsp_compile_test(tsp_compiler *self, tsp_term *term);

/* Appends what orders rows as the term does. Its nodes also tell equal values from others. */
bool tsp_compile_ordering(tsp_compiler *self, tsp_ordering ordering, tsp_sort_terms *out);

/* Has a term, such as a window, compile to `variant`. */
void tsp_compiler_define(tsp_compiler *self, const tsp_term *term, tsp_variant variant);

/* The rest is for the compiler's own parts. */
const tsp_node *tsp_compile_comparison(tsp_compiler *self, tsp_comparison comparison,
                                       tsp_term *left, tsp_term *right);
const tsp_node *tsp_compile_membership(tsp_compiler *self, tsp_term *term);
const tsp_node *tsp_compile_match(tsp_compiler *self, tsp_term *term);
bool tsp_compile_value(tsp_compiler *self, tsp_value value, tsp_variant *out);
bool tsp_tabulate(tsp_compiler *self, tsp_term *term, tsp_variant *out);

const tsp_node *tsp_variant_is_null(tsp_graph *graph, tsp_variant variant);
const tsp_node *tsp_variant_as_real(tsp_graph *graph, tsp_variant variant);    /* Or NULL. */
const tsp_node *tsp_variant_as_integer(tsp_graph *graph, tsp_variant variant); /* If it is one. */

static inline bool tsp_variant_has_numbers(tsp_variant variant) {
  return variant.parts[TSP_INTEGER] || variant.parts[TSP_REAL];
}

static inline bool tsp_is_row_number(const tsp_table *table, size_t column) {
  const tsp_column_def *def = &table->def->columns[column];
  if (def->source == TSP_SOURCE_COPY) def = &table->def->columns[def->of[0]];
  return def->source == TSP_SOURCE_ROW;
}
