/* Each worker has groups of its own, which are then merged into the first's. */
#include "core/direct/plan/aggregate.h"

#include "core/direct/vector/groups.h"

/* A batch of integers no larger than this cannot overflow its sum. */
#define SMALL (INT64_MAX / TSP_BLOCK_ROWS)

typedef struct state {
  int64_t count;
  union {
    struct {
      uint64_t low;
      int64_t high;
    } sum;
    struct {
      double rounded, error;
    } real;
    struct {
      tsp_cell cell;
      tsp_row row;
    } best;
  };
} state;

typedef struct tally {
  TSP_ARRAY(state) states;
  tsp_groups distinct; /* Of a group and a value. */
} tally;

typedef struct worker {
  tsp_groups groups;
  tsp_rows firsts;
  tally *tallies;
  tsp_pulse *pulse; /* Of the thread that is adding to it. */
} worker;

typedef struct grouper {
  const tsp_graph *graph;
  tsp_grouping *grouping;
  worker *workers;
} grouper;

static inline void add_integer(state *to, uint64_t low, int64_t high) {
  to->sum.high += high + __builtin_add_overflow(to->sum.low, low, &to->sum.low);
}

static inline void add_real(state *to, double value) {
  double sum = to->real.rounded + value;
  double taken = sum - to->real.rounded;
  to->real.error += (to->real.rounded - (sum - taken)) + (value - taken);
  to->real.rounded = sum;
}

/* Of two equal values, that of the earlier row is kept. */
static inline void add_candidate(const tsp_graph *graph, const tsp_aggregate *aggregate, state *to,
                                 tsp_cell cell, tsp_row row) {
  bool is_less = cell < to->best.cell;
  if (aggregate->node->type == TSP_STRING && to->count && cell != to->best.cell)
    is_less = tsp_str_compare(tsp_node_text(graph, aggregate->node, cell),
                              tsp_node_text(graph, aggregate->node, to->best.cell)) < 0;
  bool wins = cell == to->best.cell ? row < to->best.row
                                    : is_less == (aggregate->accumulation == TSP_LEAST);
  if (wins || !to->count) *to = (state){1, .best = {cell, row}};
}

TSP_VECTORIZED static void sum_small(const tsp_cell *cells, size_t count, state *to) {
  int64_t sum = 0;
  int64_t present = 0;
  for (size_t i = 0; i < count; i++) {
    sum += cells[i] == TSP_NULL ? 0 : cells[i];
    present += cells[i] != TSP_NULL;
  }
  to->count += present;
  add_integer(to, (uint64_t)sum, sum < 0 ? -1 : 0);
}

static void count_rows(const tsp_node *node, tsp_evaluator *batch, const uint32_t *groups,
                       state *states) {
  const tsp_cell *cells = node && node->has_nulls ? tsp_evaluate(batch, node) : NULL;
  if (cells)
    for (size_t i = 0; i < batch->count; i++) states[groups[i]].count += cells[i] != TSP_NULL;
  else
    for (size_t i = 0, count = batch->count; i < count; i++) states[groups[i]].count++;
}

static void accumulate(const tsp_aggregate *aggregate, tsp_evaluator *batch, const uint32_t *groups,
                       bool is_one_group, state *states) {
  const tsp_node *node = aggregate->node;
  size_t count = batch->count;
  if (aggregate->accumulation == TSP_COUNT) {
    if (is_one_group && !node)
      states->count += (int64_t)count;
    else
      count_rows(node, batch, groups, states);
    return;
  }
  const tsp_cell *cells = tsp_evaluate(batch, node);
  if (aggregate->accumulation >= TSP_LEAST) {
    for (size_t i = 0; i < count; i++)
      if (cells[i] != TSP_NULL)
        add_candidate(batch->graph, aggregate, &states[groups[i]], cells[i], batch->rows[i]);
  } else if (node->type == TSP_REAL) {
    for (size_t i = 0; i < count; i++) {
      states[groups[i]].count += cells[i] != TSP_NULL;
      if (cells[i] != TSP_NULL) add_real(&states[groups[i]], tsp_cell_real(cells[i]));
    }
  } else if (is_one_group && node->min >= -SMALL && node->max <= SMALL) {
    sum_small(cells, count, states);
  } else {
    for (size_t i = 0; i < count; i++) {
      tsp_cell value = cells[i] == TSP_NULL ? 0 : cells[i];
      states[groups[i]].count += cells[i] != TSP_NULL;
      add_integer(&states[groups[i]], (uint64_t)value, value < 0 ? -1 : 0);
    }
  }
}

/* Notes the pairs, and counts those that are new and have a value. */
static void add_distinct(tally *to, const tsp_cell *const *keys, size_t count, tsp_pulse *pulse) {
  uint32_t pairs[TSP_BLOCK_ROWS];
  size_t first = to->distinct.count;
  size_t width = to->distinct.width;
  tsp_groups_find(&to->distinct, keys, count, pairs, pulse);
  for (size_t pair = first; pair < to->distinct.count; pair++) {
    const tsp_cell *stored = to->distinct.keys.items + pair * width;
    bool has_value = false;
    for (size_t k = 1; k < width; k++) has_value |= stored[k] != TSP_NULL;
    to->states.items[stored[0]].count += has_value;
  }
}

static void evaluate_terms(tsp_evaluator *batch, const tsp_sort_terms *terms,
                           const tsp_cell **out) {
  for (size_t k = 0; k < terms->count; k++) out[k] = tsp_evaluate(batch, terms->items[k].node);
}

/* Finds the groups, and makes room for those that are new. */
static void find_groups(const grouper *self, worker *to, const tsp_cell *const *keys,
                        const tsp_row *rows, size_t count, uint32_t *groups) {
  tsp_memory *memory = self->graph->memory;
  tsp_groups_find(&to->groups, keys, count, groups, to->pulse);
  if (to->firsts.count == to->groups.count) return;
  for (size_t i = 0; i < count; i++)
    if (groups[i] == to->firsts.count) *TSP_PUSH(memory, &to->firsts) = rows[i];
  for (size_t a = 0; a < self->grouping->aggregates.count; a++)
    (void)TSP_REACH(memory, &to->tallies[a].states, to->groups.count - 1);
}

static void consume(void *context, size_t index, tsp_evaluator *batch) {
  const grouper *self = context;
  const tsp_grouping *grouping = self->grouping;
  worker *to = &self->workers[index];
  to->pulse = batch->pulse;
  const tsp_cell *keys[TSP_MOST_KEYS];
  uint32_t groups[TSP_BLOCK_ROWS];
  evaluate_terms(batch, &grouping->keys, keys);
  find_groups(self, to, keys, batch->rows, batch->count, groups);
  for (size_t a = 0; a < grouping->aggregates.count; a++) {
    const tsp_aggregate *aggregate = &grouping->aggregates.items[a];
    if (aggregate->accumulation != TSP_COUNT_DISTINCT) {
      accumulate(aggregate, batch, groups, grouping->keys.count == 0, to->tallies[a].states.items);
      continue;
    }
    tsp_cell widened[TSP_BLOCK_ROWS];
    for (size_t i = 0; i < batch->count; i++) widened[i] = groups[i];
    keys[0] = widened;
    evaluate_terms(batch, &aggregate->distinct, keys + 1);
    add_distinct(&to->tallies[a], keys, batch->count, to->pulse);
  }
}

static void merge_state(const tsp_graph *graph, const tsp_aggregate *aggregate, state *to,
                        const state *from) {
  if (from->count == 0 || aggregate->accumulation == TSP_COUNT_DISTINCT) return;
  if (aggregate->accumulation >= TSP_LEAST) {
    add_candidate(graph, aggregate, to, from->best.cell, from->best.row);
    return;
  }
  to->count += from->count;
  if (aggregate->accumulation == TSP_COUNT) return;
  if (aggregate->node->type == TSP_REAL) {
    add_real(to, from->real.rounded);
    to->real.error += from->real.error;
  } else {
    add_integer(to, from->sum.low, from->sum.high);
  }
}

/* Reads the keys of up to a batch of groups into `room`, and returns their number. */
static size_t read_keys(const tsp_groups *groups, size_t first, size_t end, tsp_cell *room,
                        const tsp_cell **keys) {
  size_t count = TSP_MIN(end - first, TSP_BLOCK_ROWS);
  for (size_t k = 0; k < groups->width; k++) {
    tsp_groups_read(groups, k, first, count, room + k * TSP_BLOCK_ROWS);
    keys[k] = room + k * TSP_BLOCK_ROWS;
  }
  return count;
}

static void merge(const grouper *self, worker *to, const worker *from) {
  const tsp_grouping *grouping = self->grouping;
  tsp_memory *memory = self->graph->memory;
  tsp_cell *room = tsp_alloc(
      memory, (grouping->keys.count + TSP_VARIANT_PARTS + 1) * TSP_BLOCK_ROWS * sizeof *room);
  uint32_t *moved = tsp_alloc(memory, from->firsts.count * sizeof *moved);
  const tsp_cell *keys[TSP_MOST_KEYS];
  enum { WORK = 32 * TSP_BLOCK_ROWS };
  for (size_t first = 0; first < from->firsts.count; first += TSP_BLOCK_ROWS) {
    size_t count = read_keys(&from->groups, first, from->firsts.count, room, keys);
    find_groups(self, to, keys, from->firsts.items + first, count, moved + first);
    for (size_t group = first; group < first + count; group++) {
      to->firsts.items[moved[group]] =
          TSP_MIN(to->firsts.items[moved[group]], from->firsts.items[group]);
      for (size_t a = 0; a < grouping->aggregates.count; a++)
        merge_state(self->graph, &grouping->aggregates.items[a],
                    &to->tallies[a].states.items[moved[group]],
                    &from->tallies[a].states.items[group]);
    }
    if (!tsp_pulse_work(to->pulse, WORK)) return;
  }
  for (size_t a = 0; a < grouping->aggregates.count; a++) {
    const tsp_groups *pairs = &from->tallies[a].distinct;
    for (size_t first = 0; first < pairs->count && tsp_pulse_work(to->pulse, WORK);
         first += TSP_BLOCK_ROWS) {
      size_t count = read_keys(pairs, first, pairs->count, room, keys);
      for (size_t i = 0; i < count; i++) room[i] = moved[room[i]];
      add_distinct(&to->tallies[a], keys, count, to->pulse);
    }
  }
}

static size_t bound_terms(const tsp_sort_terms *terms, tsp_span *out) {
  for (size_t k = 0; k < terms->count; k++)
    out[k] = (tsp_span){terms->items[k].node->min, terms->items[k].node->max};
  return terms->count;
}

static void start_worker(const grouper *self, worker *fresh) {
  const tsp_grouping *grouping = self->grouping;
  tsp_memory *memory = self->graph->memory;
  tsp_span bounds[TSP_MOST_KEYS];
  tsp_groups_init(&fresh->groups, bounds, bound_terms(&grouping->keys, bounds), memory);
  fresh->tallies = tsp_alloc(memory, grouping->aggregates.count * sizeof *fresh->tallies);
  for (size_t a = 0; a < grouping->aggregates.count; a++) {
    const tsp_aggregate *aggregate = &grouping->aggregates.items[a];
    if (aggregate->accumulation != TSP_COUNT_DISTINCT) continue;
    bounds[0] =
        (tsp_span){0, fresh->groups.is_dense ? (tsp_cell)fresh->groups.slot_count - 1 : INT32_MAX};
    tsp_groups_init(&fresh->tallies[a].distinct, bounds,
                    1 + bound_terms(&aggregate->distinct, bounds + 1), memory);
  }
}

static tsp_cell result_of(const tsp_aggregate *aggregate, const state *of, bool *overflows) {
  tsp_accumulation accumulation = aggregate->accumulation;
  if (accumulation <= TSP_COUNT_DISTINCT) return of->count;
  if (of->count == 0) return accumulation == TSP_TOTAL ? tsp_real_cell(0) : TSP_NULL;
  if (accumulation >= TSP_LEAST) return of->best.cell;
  double total = 0;
  if (aggregate->node->type == TSP_REAL) {
    total = isfinite(of->real.rounded + of->real.error) ? of->real.rounded + of->real.error
                                                        : of->real.rounded;
  } else {
    __int128 sum = of->sum.high * ((__int128)1 << 64) + of->sum.low;
    *overflows |= accumulation == TSP_SUM && (sum > INT64_MAX || sum < -INT64_MAX);
    if (accumulation == TSP_SUM) return (tsp_cell)sum;
    total = (double)sum;
  }
  return tsp_real_cell(accumulation == TSP_MEAN ? total / (double)of->count : total);
}

bool tsp_flow_group(tsp_flow *flow, tsp_grouping *grouping) {
  tsp_planner *planner = flow->compiler.planner;
  tsp_memory *memory = flow->compiler.graph.memory;
  if (grouping->keys.count > TSP_MOST_KEYS)
    return tsp_decline(planner, "there are more than %d keys", TSP_MOST_KEYS);
  size_t worker_count = tsp_flow_workers(flow);
  grouper self = {&flow->compiler.graph, grouping,
                  tsp_alloc(memory, worker_count * sizeof(worker))};
  for (size_t i = 0; i < worker_count; i++) start_worker(&self, &self.workers[i]);
  if (!tsp_flow_run(flow, consume, &self)) return false;
  worker *all = &self.workers[0];
  all->pulse = &planner->catalog->pulse;
  for (size_t i = 1; i < worker_count; i++) merge(&self, all, &self.workers[i]);
  if (grouping->keys.count == 0)
    find_groups(&self, all, NULL, &(tsp_row){TSP_NO_ROW}, 1, &(uint32_t){0});

  grouping->count = all->firsts.count;
  grouping->rows = all->firsts.items;
  grouping->results = tsp_alloc(memory, grouping->aggregates.count * sizeof(tsp_cell *));
  bool overflows = false;
  for (size_t a = 0; a < grouping->aggregates.count; a++) {
    const state *states = all->tallies[a].states.items;
    grouping->results[a] = tsp_alloc(memory, grouping->count * sizeof(tsp_cell));
    for (size_t group = 0; group < grouping->count && tsp_pulse_work(all->pulse, 4); group++) {
      grouping->results[a][group] =
          result_of(&grouping->aggregates.items[a], &states[group], &overflows);
      if (grouping->chooser == a + 1 && states[group].count)
        grouping->rows[group] = states[group].best.row;
    }
  }
  return tsp_flow_check(flow, &(tsp_evaluator){.failed = overflows});
}
