/* predicate.h: a comparison of one column with constants, restated as the set of cells that pass.
 *
 * The set is a list of spans of cells, which serves alike for testing a cell, for skipping a block
 * by its minimum and maximum, and for searching a sorted column. SQLite's rules (NULL, reals
 * against integers, numbers before text before blobs) are applied once, here, when the set is made.
 * Only the order and the patterns of strings need their text, and those verdicts are cached by id.
 *
 * Start one as `{.memory, .column, .type, .strings}`; it may be set again and again. Setting it
 * unwinds when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/buffer.h"
#include "core/sql/result.h"

/* Each is next to its opposite: what NOT turns it into. */
typedef enum tsp_comparison {
  TSP_EQ,
  TSP_NE,
  TSP_LT,
  TSP_GE,
  TSP_GT,
  TSP_LE,
  TSP_IS,
  TSP_IS_NOT,
  TSP_GLOB, /* These two need a string column. */
  TSP_NOT_GLOB,
} tsp_comparison;

static inline tsp_comparison tsp_comparison_opposite(tsp_comparison comparison) {
  return (tsp_comparison)(comparison ^ 1U);
}

/* SQLite's own limit on a GLOB pattern, which keeps the matcher's recursion within the stack. */
enum { TSP_MAX_PATTERN_BYTES = 50000 };

typedef struct tsp_span {
  tsp_cell low, high; /* Both included. */
} tsp_span;

typedef struct tsp_predicate {
  tsp_memory *memory;
  size_t column;
  tsp_type type;
  const tsp_pool *strings;
  TSP_ARRAY(tsp_span) spans; /* Ascending and apart. */

  bool by_text; /* A string must also pass `comparison` with `text`. */
  tsp_comparison comparison;
  tsp_buffer text;
  struct tsp_verdict *verdicts;
  uint64_t generation; /* Of the verdicts that count. */
} tsp_predicate;

/* Sets it to `column comparison value`. Any affinity has been applied to the value already. */
void tsp_predicate_compare(tsp_predicate *predicate, tsp_comparison comparison, tsp_value value);

/* Set it to `column IN (values)`: begin, add each value, end. */
void tsp_predicate_begin_list(tsp_predicate *predicate);
void tsp_predicate_add(tsp_predicate *predicate, tsp_value value);
void tsp_predicate_end_list(tsp_predicate *predicate);

bool tsp_predicate_passes(tsp_predicate *predicate, tsp_cell cell);

/* Writes 1 for each cell that passes, and 0 for the others. */
void tsp_predicate_mark(tsp_predicate *predicate, const tsp_cell *cells, size_t count,
                        uint8_t *marks);

typedef enum tsp_coverage { TSP_PASS_NONE, TSP_PASS_SOME, TSP_PASS_ALL } tsp_coverage;

/* What a block's summary tells about its cells. SOME promises nothing. */
tsp_coverage tsp_predicate_cover(const tsp_predicate *predicate, const tsp_block *block);
