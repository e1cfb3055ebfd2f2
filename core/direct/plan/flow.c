/* flow.c: reads the rows that joins.c has planned. Threads take stretches of the scan in turn. */
#include "core/direct/plan/flow.h"

#include <uv.h>

#include "core/base/parallel.h"

enum {
  STRETCH_ROWS = 16 * TSP_BLOCK_ROWS,
  ROWS_PER_WORKER = 4 * STRETCH_ROWS, /* Fewer do not pay for starting a thread. */
  MOST_WORKERS = 16,
  MOST_TOP_ROWS = 1 << 16,
};

tsp_evaluator tsp_flow_evaluator(const tsp_flow *flow) {
  const tsp_compiler *compiler = &flow->compiler;
  return (tsp_evaluator){&compiler->graph, &compiler->planner->catalog->pulse,
                         .memory = compiler->graph.memory};
}

tsp_reader *tsp_reader_new(const tsp_flow *flow, tsp_memory *memory) {
  tsp_reader *reader = TSP_NEW(memory, tsp_reader);
  reader->flow = flow;
  reader->scan = flow->scan;
  reader->evaluator = tsp_flow_evaluator(flow);
  reader->evaluator.memory = memory;
  return reader;
}

/* Bounds on an integer node in one block of the scanned table. */
static tsp_span bound_in_block(const tsp_node *node, size_t block) {
  tsp_span span = {node->min, node->max};
  if (node->operation == TSP_OP_COLUMN && node->column->blocks[block].max != TSP_NULL)
    return (tsp_span){node->column->blocks[block].min, node->column->blocks[block].max};
  if (node->operation >= TSP_OP_ADD && node->operation <= TSP_OP_MULTIPLY &&
      node->type == TSP_INTEGER && !node->is_checked)
    tsp_bound_arithmetic(node->operation, bound_in_block(node->operands[0], block),
                         bound_in_block(node->operands[1], block), &span);
  return span;
}

static bool may_pass(const tsp_node *test, size_t block) {
  if (test->operation == TSP_OP_OR)
    return may_pass(test->operands[0], block) || may_pass(test->operands[1], block);
  if (test->operation == TSP_OP_AND)
    return may_pass(test->operands[0], block) && may_pass(test->operands[1], block);
  if (test->operation != TSP_OP_COMPARE || test->operands[0]->is_checked ||
      test->operands[1]->is_checked)
    return true;
  tsp_span a = bound_in_block(test->operands[0], block);
  tsp_span b = bound_in_block(test->operands[1], block);
  switch (test->constant) {
    case TSP_EQ: return a.low <= b.high && a.high >= b.low;
    case TSP_LT: return a.low < b.high;
    case TSP_LE: return a.low <= b.high;
    case TSP_GT: return a.high > b.low;
    case TSP_GE: return a.high >= b.low;
    default: return true;
  }
}

static bool skip_block(tsp_reader *reader) {
  tsp_scan *scan = &reader->scan;
  size_t block = scan->first >> TSP_BLOCK_BITS;
  for (size_t i = 0; !scan->list && i < reader->flow->filters.count; i++) {
    if (may_pass(reader->flow->filters.items[i], block)) continue;
    scan->first = TSP_MIN((block + 1) * TSP_BLOCK_ROWS, scan->end);
    return true;
  }
  return false;
}

TSP_VECTORIZED static size_t count_true(const tsp_cell *cells, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += tsp_is_true(cells[i]);
  return total;
}

size_t tsp_reader_next(tsp_reader *reader) {
  tsp_row *rows = reader->scan.rows;
  size_t count = skip_block(reader) ? 0 : tsp_scan_next(&reader->scan);
  tsp_evaluator_start(&reader->evaluator, rows, count, true);
  for (size_t f = 0; count && f < reader->flow->filters.count; f++) {
    const tsp_cell *passes = tsp_evaluate(&reader->evaluator, reader->flow->filters.items[f]);
    size_t kept = count_true(passes, count);
    if (kept == count) continue;
    for (size_t i = 0, at = 0; at < kept; i++) {
      rows[at] = rows[i];
      at += tsp_is_true(passes[i]);
    }
    tsp_evaluator_start(&reader->evaluator, rows, count = kept, true);
  }
  return count;
}

size_t tsp_flow_workers(const tsp_flow *flow) {
  size_t threads = flow->compiler.planner->catalog->threads;
  size_t rows = tsp_scan_done(&flow->scan) ? 0 : flow->scan.end - flow->scan.first;
  return TSP_MAX(1, TSP_MIN(TSP_MIN(threads, MOST_WORKERS), rows / ROWS_PER_WORKER));
}

typedef struct run {
  tsp_sink sink; /* Only its tick, which tells the other threads that the caller has stopped. */
  const tsp_flow *flow;
  tsp_consumer *consume;
  void *context;
  bool backward; /* The stretches are taken from the last. */
  uv_thread_t caller;
  atomic_size_t taken;
  atomic_bool stopped, failed;
} run;

static bool take_stretch(run *self, tsp_scan *scan) {
  const tsp_scan *whole = &self->flow->scan;
  size_t first = whole->first / STRETCH_ROWS;
  size_t count = tsp_scan_done(whole) ? 0 : (whole->end - 1) / STRETCH_ROWS - first + 1;
  size_t index = atomic_fetch_add(&self->taken, 1);
  if (index >= count || atomic_load(&self->stopped)) return false;
  index = first + (self->backward ? count - 1 - index : index);
  scan->first = TSP_MAX(whole->first, index * STRETCH_ROWS);
  scan->end = TSP_MIN(whole->end, (index + 1) * STRETCH_ROWS);
  scan->batch_size = TSP_BLOCK_ROWS;
  return true;
}

static tsp_status tick(tsp_sink *sink, tsp_error *err) {
  (void)err;
  return atomic_load(&TSP_CONTAINER_OF(sink, run, sink)->stopped) ? TSP_CANCELLED : TSP_OK;
}

static void work(void *context, size_t worker, tsp_memory *scratch) {
  run *self = context;
  tsp_reader *reader = tsp_reader_new(self->flow, scratch);
  tsp_evaluator *batch = &reader->evaluator;
  tsp_pulse own = {.sink = &self->sink};
  uv_thread_t thread = uv_thread_self();
  if (!uv_thread_equal(&thread, &self->caller)) batch->pulse = &own;
  while (take_stretch(self, &reader->scan)) {
    while (!tsp_scan_done(&reader->scan) && !atomic_load(&self->stopped)) {
      if (tsp_reader_next(reader)) self->consume(self->context, worker, batch);
      if (batch->failed) atomic_store(&self->failed, true);
      if (batch->failed ||
          !tsp_pulse_work(batch->pulse, TSP_BLOCK_ROWS * batch->graph->nodes.count))
        atomic_store(&self->stopped, true);
    }
  }
}

bool tsp_flow_check(const tsp_flow *flow, const tsp_evaluator *evaluator) {
  tsp_planner *planner = flow->compiler.planner;
  return tsp_planner_check(planner, planner->catalog->pulse.status) &&
         (!evaluator->failed || tsp_decline(planner, "an integer overflows"));
}

static bool run_workers(tsp_flow *flow, bool backward, tsp_consumer *consume, void *context) {
  run self = {{.tick = tick}, flow, consume, context, backward, .caller = uv_thread_self()};
  size_t workers = tsp_flow_workers(flow);
  tsp_parallel_for(workers, workers, work, &self);
  return tsp_flow_check(flow, &(tsp_evaluator){.failed = self.failed});
}

bool tsp_flow_run(tsp_flow *flow, tsp_consumer *consume, void *context) {
  return run_workers(flow, false, consume, context);
}

/* A worker's rows. Once it has had `limit` of them, the last is the one to beat. */
typedef struct collection {
  tsp_rows rows;
  tsp_evaluator sorter;
  tsp_row last;
  tsp_cell *last_keys;
} collection;

typedef struct collector {
  const tsp_sort_terms *order;
  uint64_t limit;
  collection workers[MOST_WORKERS];
} collector;

static bool beats(const collector *self, const collection *kept, tsp_evaluator *batch, size_t i) {
  for (size_t t = 0; t < self->order->count; t++) {
    tsp_sort_term term = self->order->items[t];
    tsp_cell a = tsp_evaluate(batch, term.node)[i];
    tsp_cell b = kept->last_keys[t];
    if (a == b) continue;
    bool is_less = a < b;
    if (term.node->type == TSP_STRING && a != TSP_NULL && b != TSP_NULL)
      is_less = tsp_str_compare(tsp_node_text(batch->graph, term.node, a),
                                tsp_node_text(batch->graph, term.node, b)) < 0;
    return is_less != term.descending;
  }
  return batch->rows[i] < kept->last;
}

static void keep_best(const collector *self, collection *kept) {
  tsp_sort_rows(&kept->sorter, self->order, kept->rows.items, kept->rows.count);
  kept->rows.count = self->limit;
  kept->last = kept->rows.items[self->limit - 1];
  if (!kept->last_keys)
    kept->last_keys = tsp_alloc(kept->sorter.memory, self->order->count * sizeof(tsp_cell));
  tsp_evaluator_start(&kept->sorter, &kept->last, 1, true);
  for (size_t t = 0; t < self->order->count; t++)
    kept->last_keys[t] = *tsp_evaluate(&kept->sorter, self->order->items[t].node);
}

static void collect(void *context, size_t worker, tsp_evaluator *batch) {
  collector *self = context;
  collection *kept = &self->workers[worker];
  kept->sorter.pulse = batch->pulse;
  TSP_RESERVE(kept->sorter.memory, &kept->rows, kept->rows.count + batch->count);
  tsp_row *out = kept->rows.items + kept->rows.count;
  if (kept->last_keys) {
    tsp_sort_term first = self->order->items[0];
    const tsp_cell *keys = tsp_evaluate(batch, first.node);
    tsp_span close = {TSP_NULL, INT64_MAX};
    if (first.node->type != TSP_STRING)
      *(first.descending ? &close.low : &close.high) = kept->last_keys[0];
    for (size_t i = 0; i < batch->count; i++)
      if (keys[i] >= close.low && keys[i] <= close.high && beats(self, kept, batch, i))
        *out++ = batch->rows[i];
  } else {
    memcpy(out, batch->rows, batch->count * sizeof *out);
    out += batch->count;
  }
  kept->rows.count = (size_t)(out - kept->rows.items);
  if (self->limit <= MOST_TOP_ROWS && self->order->count &&
      kept->rows.count >= 2 * self->limit + TSP_BLOCK_ROWS)
    keep_best(self, kept);
  batch->failed |= kept->sorter.failed;
}

bool tsp_flow_sorted(tsp_flow *flow, const tsp_sort_terms *order, uint64_t limit, tsp_rows *out) {
  const tsp_graph *graph = &flow->compiler.graph;
  *out = (tsp_rows){0};
  if (limit == 0) return true;
  collector self = {order, .limit = limit};
  for (size_t i = 0; i < MOST_WORKERS; i++) self.workers[i].sorter = tsp_flow_evaluator(flow);
  /* Rows are in order of time, so what is highest often comes last. */
  if (!run_workers(flow, limit <= MOST_TOP_ROWS && order->count && order->items[0].descending,
                   collect, &self))
    return false;
  *out = self.workers[0].rows;
  for (const collection *other = self.workers + 1; other < self.workers + MOST_WORKERS; other++) {
    if (other->rows.count == 0) continue;
    TSP_RESERVE(graph->memory, out, out->count + other->rows.count);
    memcpy(out->items + out->count, other->rows.items, other->rows.count * sizeof(tsp_row));
    out->count += other->rows.count;
    tsp_release(graph->memory, other->rows.items);
  }
  tsp_evaluator sorter = tsp_flow_evaluator(flow);
  tsp_sort_rows(&sorter, order, out->items, out->count);
  out->count = TSP_MIN(out->count, limit);
  return tsp_flow_check(flow, &sorter);
}
