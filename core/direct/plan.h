/* plan.h: binds a SELECT's syntax tree to a table of the catalog, as a scan with a filter and what
 * to make of its rows. */
#pragma once

#include "core/direct/scan.h"
#include "core/direct/syntax.h"
#include "core/sql/catalog.h"

typedef /* Among a plan's columns: the hidden one that holds the name of the table (see
           sql/dialect.h). */
#define TSP_PLAN_OLD_TYPE SIZE_MAX

    struct tsp_plan {
  tsp_table *table;
  tsp_filter filter;         /* An AND. */
  TSP_ARRAY(size_t) columns; /* Of the table, in the order of the result. */
  size_t counts;             /* Or else how many times the result has count(*). */
  uint64_t offset, limit;
} tsp_plan;

/* The plan, in `memory`, or NULL to decline. May unwind (see memory.h). */
tsp_plan *tsp_plan_select(const tsp_select *select, tsp_catalog *catalog, tsp_memory *memory);
