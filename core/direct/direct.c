/* direct.c: see direct.h. */
#include "core/direct/direct.h"

#include "core/direct/plan.h"

tsp_plan *tsp_direct_plan(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory) {
  const tsp_select *select = tsp_parse_select(sql, memory);
  return select ? tsp_plan_select(select, catalog, memory) : NULL;
}

static tsp_status send_count(const tsp_plan *plan, tsp_scan *scan, tsp_pulse *pulse) {
  tsp_cell count = 0;
  while (!tsp_scan_done(scan)) {
    if (!tsp_pulse_work(pulse, scan->batch_size)) return pulse->status;
    count += (tsp_cell)tsp_scan_next(scan);
  }
  if (plan->offset > 0 || plan->limit == 0) return TSP_OK;
  tsp_vector *vectors = tsp_alloc(scan->memory, plan->counts * sizeof *vectors);
  for (size_t i = 0; i < plan->counts; i++)
    vectors[i] = (tsp_vector){.cells = &count, .type = TSP_INTEGER};
  return pulse->sink->rows(pulse->sink, vectors, 1, pulse->err);
}

static tsp_vector repeat_text(const char *text, tsp_cell *cells, tsp_memory *memory) {
  tsp_pool *pool = TSP_NEW(memory, tsp_pool);
  tsp_pool_init(pool, memory);
  tsp_cell cell = tsp_pool_intern(pool, tsp_str_of(text));
  for (size_t i = 0; i < TSP_BLOCK_ROWS; i++) cells[i] = cell;
  return (tsp_vector){cells, TSP_STRING, pool, NULL};
}

static tsp_status send_rows(const tsp_plan *plan, tsp_scan *scan, tsp_pulse *pulse) {
  size_t width = plan->columns.count;
  const tsp_column *columns = plan->table->columns;
  tsp_vector *vectors = tsp_alloc(scan->memory, width * sizeof *vectors);
  tsp_cell *cells = tsp_alloc(scan->memory, width * TSP_BLOCK_ROWS * sizeof *cells);
  for (size_t i = 0; i < width; i++) {
    size_t column = plan->columns.items[i];
    vectors[i] = column == TSP_PLAN_OLD_TYPE
                     ? repeat_text(plan->table->def->name, cells + i * TSP_BLOCK_ROWS, scan->memory)
                     : (tsp_vector){cells + i * TSP_BLOCK_ROWS, columns[column].type,
                                    plan->table->strings, NULL};
  }

  for (uint64_t offset = plan->offset, limit = plan->limit; limit && !tsp_scan_done(scan);) {
    size_t found = tsp_scan_next(scan);
    size_t skipped = TSP_MIN(found, offset);
    size_t count = TSP_MIN(found - skipped, limit);
    offset -= skipped;
    limit -= count;
    for (size_t i = 0; i < width; i++)
      if (plan->columns.items[i] != TSP_PLAN_OLD_TYPE)
        tsp_scan_gather(&columns[plan->columns.items[i]], scan->rows + skipped, count,
                        cells + i * TSP_BLOCK_ROWS);
    if (count) TSP_TRY(pulse->sink->rows(pulse->sink, vectors, count, pulse->err));
    if (!tsp_pulse_work(pulse, scan->batch_size + count * width)) return pulse->status;
  }
  return TSP_OK;
}

tsp_status tsp_direct_run(tsp_plan *plan, tsp_pulse *pulse, tsp_memory *memory) {
  tsp_scan scan = {.memory = memory};
  tsp_scan_start(&scan, plan->table, plan->filter.operands.items, plan->filter.operands.count,
                 false);
  return plan->counts ? send_count(plan, &scan, pulse) : send_rows(plan, &scan, pulse);
}
