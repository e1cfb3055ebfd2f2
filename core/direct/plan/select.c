/* select.c: gives every range its table, and sends or stores rows. See select.h. */
#include "core/direct/plan/select.h"

#include <stdio.h>

#include "core/direct/plan/spell.h"
#include "core/direct/plan/windows.h"
#include "core/sql/intermediates.h"
#include "core/sql/values.h"

enum { FEW_ROWS = 4096 };

typedef struct usage {
  const tsp_range *range;
  bool *is_used;
} usage;

static bool note_use(void *context, tsp_term *term) {
  usage *self = context;
  if (term->obstacle || !(term->ranges >> self->range->number & 1)) return true;
  if (term->range) self->is_used[term->column] = true;
  for (size_t i = 0; i < term->operands.count; i++) note_use(self, term->operands.items[i]);
  return true;
}

static bool *find_used_columns(tsp_planner *planner, const tsp_bound *bound, const tsp_range *range,
                               size_t width) {
  usage self = {range, tsp_alloc(planner->memory, width)};
  tsp_bound_visit(bound, note_use, &self);
  return self.is_used;
}

static bool store_range(tsp_planner *planner, const tsp_bound *bound, tsp_range *range) {
  tsp_bound *inner = range->select;
  const bool *is_used = find_used_columns(planner, bound, range, inner->outputs.count);
  for (size_t i = 0; !tsp_bound_reduces(inner) && i < inner->outputs.count; i++)
    if (!is_used[i]) inner->outputs.items[i].term = tsp_null_term(planner->memory);
  if (!tsp_select_store(planner, inner, UINT64_MAX)) return false;
  range->table = tsp_intermediate_find(planner->catalog, (int64_t)inner->stored - 1)->table;
  return true;
}

static bool find_hint(tsp_planner *planner, const tsp_range *range, const tsp_term *term,
                      tsp_producer_hint *out) {
  static const unsigned char operators[] = {SQLITE_INDEX_CONSTRAINT_EQ, SQLITE_INDEX_CONSTRAINT_NE,
                                            SQLITE_INDEX_CONSTRAINT_LT, SQLITE_INDEX_CONSTRAINT_GE,
                                            SQLITE_INDEX_CONSTRAINT_GT, SQLITE_INDEX_CONSTRAINT_LE};
  if (!tsp_term_is(term, TSP_EXPR_COMPARISON) || term->expr->comparison >= TSP_IS) return false;
  const tsp_term *field = term->operands.items[0];
  *out = (tsp_producer_hint){field->column, .op = operators[term->expr->comparison]};
  return field->range == range &&
         tsp_constant_value(planner, term->operands.items[1], TSP_AFFINITY_NONE, &out->constant) &&
         out->constant.type == TSP_VALUE_INTEGER && field->affinity != TSP_AFFINITY_TEXT;
}

static bool produce_range(tsp_planner *planner, const tsp_bound *bound, tsp_range *range) {
  if (bound->limit && !bound->order.count && !bound->is_aggregate)
    return tsp_decline(planner, "only the first rows of %s are wanted", range->name);
  tsp_producer_hint *hints =
      tsp_alloc(planner->memory, (bound->conditions.count + 1) * sizeof *hints);
  tsp_producer_request request = {
      find_used_columns(planner, bound, range, range->producer->column_count), hints, 0};
  for (size_t i = 0; !range->is_optional && i < bound->conditions.count; i++)
    request.hint_count +=
        find_hint(planner, range, bound->conditions.items[i], &hints[request.hint_count]);
  return tsp_planner_check(planner,
                           range->producer->make(range->producer, &request, planner->memory,
                                                 &range->table, planner->err)) &&
         (range->table ||
          tsp_decline(planner, "the rows of %s make no columnar table", range->name));
}

static bool is_usable(void *planner, tsp_term *term) {
  return !term->obstacle || tsp_decline(planner, "%s", term->obstacle);
}

static bool find_count(tsp_planner *planner, tsp_term *term, uint64_t *out) {
  tsp_value value;
  if (!term) return true;
  if (!tsp_constant_value(planner, term, TSP_AFFINITY_INTEGER, &value)) return false;
  if (value.type != TSP_VALUE_INTEGER) return tsp_decline(planner, "a limit is not an integer");
  if (value.integer >= 0) *out = (uint64_t)value.integer;
  return true;
}

static void free_held(void *holder) {
  tsp_memory_free(*(tsp_memory **)holder);
  *(tsp_memory **)holder = NULL;
}

bool tsp_select_with_flow(tsp_planner *planner, tsp_bound *bound, uint64_t most_rows,
                          tsp_flow_work *work, void *context) {
  uint64_t offset = 0;
  uint64_t limit = INT64_MAX;
  if (!tsp_bound_visit(bound, is_usable, planner) || !find_count(planner, bound->limit, &limit) ||
      !find_count(planner, bound->offset, &offset))
    return false;
  tsp_limits limits = {offset, offset + TSP_MIN(limit, most_rows)};
  for (size_t i = 0; i < bound->ranges.count; i++) {
    tsp_range *range = bound->ranges.items[i];
    if (!range->table && !(range->select ? store_range : produce_range)(planner, bound, range))
      return false;
  }
  tsp_memory **scope = TSP_NEW(planner->memory, tsp_memory *);
  tsp_memory_defer(planner->memory, free_held, (void *)scope);
  if (!(*scope = tsp_memory_new())) tsp_out_of_memory();
  bool reads_all =
      bound->is_aggregate || bound->syntax->is_distinct || bound->order.count || bound->has_window;
  tsp_flow *flow = tsp_flow_plan(planner, bound, reads_all ? UINT64_MAX : limits.end, *scope);
  bool is_done = flow && work(flow, bound, limits, context);
  free_held((void *)scope);
  return is_done;
}

bool tsp_compile_order(tsp_flow *flow, const tsp_bound *bound, tsp_sort_terms *out) {
  for (size_t i = 0; i < bound->order.count; i++)
    if (!tsp_compile_ordering(&flow->compiler, bound->order.items[i], out)) return false;
  return true;
}

tsp_vector tsp_vector_of(const tsp_graph *graph, tsp_variant variant, const tsp_cell *const *cells,
                         size_t count, tsp_value **room) {
  const tsp_node *text = variant.parts[TSP_STRING];
  const tsp_pool *pool = text && text->strings ? text->strings : &graph->trace->strings;
  int part_count = !!variant.parts[TSP_INTEGER] + !!variant.parts[TSP_REAL] + !!text;
  for (tsp_type type = TSP_INTEGER; part_count == 1 && type <= TSP_STRING; type++)
    if (variant.parts[type] && (!text || text->max < pool->count))
      return (tsp_vector){cells[type], type, pool, NULL};
  if (!*room) *room = tsp_alloc(graph->memory, TSP_BLOCK_ROWS * sizeof **room);
  if (part_count == 0) { /* As cells too, since one column of values slows the whole result. */
    tsp_cell *nulls = (tsp_cell *)*room;
    for (size_t i = 0; i < count; i++) nulls[i] = TSP_NULL;
    return (tsp_vector){nulls, TSP_INTEGER, pool, NULL};
  }
  for (size_t i = 0; i < count; i++) {
    tsp_value *value = &(*room)[i];
    value->type = TSP_VALUE_NULL;
    for (tsp_type type = TSP_INTEGER; type <= TSP_STRING; type++) {
      if (!variant.parts[type] || cells[type][i] == TSP_NULL) continue;
      *value = type == TSP_STRING ? (tsp_value){TSP_VALUE_TEXT,
                                                .bytes = tsp_node_text(graph, text, cells[type][i])}
                                  : tsp_vector_get(&(tsp_vector){cells[type], type, NULL, NULL}, i);
    }
  }
  return (tsp_vector){.values = *room};
}

typedef struct sender {
  tsp_sink *sink;
  bool is_final; /* Rows that the sink has had cannot be taken back. */
  tsp_flow *flow;
  size_t width;
  tsp_variant *columns;
  tsp_vector *vectors;
  tsp_value **room;
} sender;

/* `sink` is NULL for a trial. */
static bool send_batch(sender *self, tsp_sink *sink, tsp_evaluator *batch) {
  tsp_planner *planner = self->flow->compiler.planner;
  for (size_t c = 0; batch->count && c < self->width; c++) {
    const tsp_cell *cells[TSP_VARIANT_PARTS] = {NULL};
    for (size_t i = 0; i < TSP_VARIANT_PARTS; i++)
      if (self->columns[c].parts[i]) cells[i] = tsp_evaluate(batch, self->columns[c].parts[i]);
    if (sink)
      self->vectors[c] =
          tsp_vector_of(batch->graph, self->columns[c], cells, batch->count, &self->room[c]);
  }
  tsp_pulse_work(&planner->catalog->pulse,
                 TSP_BLOCK_ROWS + batch->count * batch->graph->nodes.count);
  if (!tsp_flow_check(self->flow, batch)) return false;
  tsp_status status =
      sink && batch->count ? sink->rows(sink, self->vectors, batch->count, planner->err) : TSP_OK;
  if (status == TSP_BAD_INPUT && !self->is_final)
    return tsp_decline(planner, "a subquery's column mixes types");
  return tsp_planner_check(planner, status);
}

static bool send_scanned(sender *self, tsp_sink *sink, tsp_limits limits) {
  tsp_reader *reader = tsp_reader_new(self->flow, self->flow->compiler.graph.memory);
  for (uint64_t seen = 0; seen < limits.end && !tsp_scan_done(&reader->scan);) {
    size_t found = tsp_reader_next(reader);
    size_t first = TSP_MIN(found, limits.offset - TSP_MIN(seen, limits.offset));
    size_t end = TSP_MIN(found, limits.end - seen);
    if (end - first != found)
      tsp_evaluator_start(&reader->evaluator, reader->scan.rows + first, end - first, true);
    if (!send_batch(self, sink, &reader->evaluator)) return false;
    seen += found;
  }
  return true;
}

static bool send_listed(sender *self, tsp_sink *sink, const tsp_rows *rows, tsp_limits limits) {
  tsp_evaluator batch = tsp_flow_evaluator(self->flow);
  for (size_t first = limits.offset, end = TSP_MIN(limits.end, rows->count); first < end;
       first += TSP_BLOCK_ROWS) {
    tsp_evaluator_start(&batch, rows->items + first, TSP_MIN(end - first, TSP_BLOCK_ROWS), false);
    if (!send_batch(self, sink, &batch)) return false;
  }
  return true;
}

static bool is_scan_order(const tsp_sort_terms *order) {
  for (size_t i = 0; i < order->count; i++) {
    const tsp_node *node = order->items[i].node;
    if (order->items[i].descending || node->operation != TSP_OP_COLUMN || !node->column->sorted)
      return false;
  }
  return true;
}

static bool send_flow(tsp_flow *flow, tsp_bound *bound, tsp_limits limits, void *context) {
  sender *self = context;
  tsp_compiler *compiler = &flow->compiler;
  tsp_memory *memory = compiler->graph.memory;
  size_t width = bound->outputs.count;
  *self = (sender){self->sink,
                   self->is_final,
                   flow,
                   width,
                   tsp_alloc(memory, width * sizeof(tsp_variant)),
                   tsp_alloc(memory, width * sizeof(tsp_vector)),
                   tsp_alloc(memory, width * sizeof(tsp_value *))};
  tsp_rows rows = {0};
  tsp_sort_terms order = {0};
  if (bound->has_window && !tsp_compile_windows(flow, bound, &rows)) return false;
  for (size_t c = 0; c < width; c++)
    if (!tsp_compile(compiler, bound->outputs.items[c].term, &self->columns[c])) return false;
  if (!tsp_compile_order(flow, bound, &order)) return false;
  bool sorts = order.count ? !is_scan_order(&order) : false;
  bool is_listed = sorts || (bound->has_window && !order.count);
  if (sorts && !tsp_flow_sorted(flow, &order, limits.end, &rows)) return false;

  /* What may overflow is first tried, so that SQLite can still be given the statement. */
  if (self->is_final && compiler->graph.may_fail &&
      !(is_listed ? send_listed(self, NULL, &rows, limits) : send_scanned(self, NULL, limits)))
    return false;
  tsp_planner_note(compiler->planner, true, "scan %s, join %zu, %s", compiler->scanned->name,
                   bound->ranges.count - 1, sorts ? "sort" : "in order");
  return is_listed ? send_listed(self, self->sink, &rows, limits)
                   : send_scanned(self, self->sink, limits);
}

static bool send(tsp_planner *planner, tsp_bound *bound, sender to, uint64_t most_rows) {
  if (bound->is_aggregate || bound->syntax->is_distinct) return tsp_decline(planner, "it groups");
  return tsp_select_with_flow(planner, bound, most_rows, send_flow, &to);
}

bool tsp_select_send(tsp_planner *planner, tsp_bound *bound, tsp_sink *sink) {
  return send(planner, bound, (sender){sink, .is_final = true}, UINT64_MAX);
}

bool tsp_remainder_send(tsp_planner *planner, const char *remainder, tsp_sink *sink) {
  tsp_select *select = tsp_parse_select(tsp_str_of(remainder), planner->memory);
  tsp_bound *bound = select ? tsp_bind(planner, select) : NULL;
  const tsp_table *table = bound && bound->ranges.count == 1 ? bound->ranges.items[0]->table : NULL;
  return table && table->row_count > FEW_ROWS && tsp_select_send(planner, bound, sink);
}

tsp_table_maker *tsp_intermediate_maker(tsp_planner *planner, size_t width) {
  if (width > TSP_MOST_INTERMEDIATE_COLUMNS) {
    tsp_decline(planner, "a step has more than %d columns", TSP_MOST_INTERMEDIATE_COLUMNS);
    return NULL;
  }
  char names[TSP_MOST_INTERMEDIATE_COLUMNS][sizeof "c99"];
  const char *list[TSP_MOST_INTERMEDIATE_COLUMNS];
  for (size_t i = 0; i < width; i++) {
    (void)snprintf(names[i], sizeof names[i], "c%u", (unsigned)i % 100);
    list[i] = names[i];
  }
  tsp_table_maker *maker = TSP_NEW(planner->memory, tsp_table_maker);
  tsp_table_maker_init(maker, TSP_INTERMEDIATE, list, width, planner->memory, planner->memory);
  maker->is_exact = true;
  return maker;
}

static bool store_remainder(tsp_planner *planner, const char *remainder, tsp_table_maker *maker) {
  sqlite3_stmt *statement = tsp_planner_prepare(planner, remainder);
  int result = SQLITE_ERROR;
  tsp_status status = statement ? tsp_sqlite_send_rows(statement, &maker->sink, planner->memory,
                                                       &result, planner->err)
                                : TSP_OK;
  sqlite3_reset(statement);
  return tsp_planner_check(planner, planner->catalog->pulse.status) &&
         ((status == TSP_OK && result == SQLITE_DONE) ||
          tsp_decline(planner, "a subquery fails, or its column mixes types"));
}

bool tsp_select_store(tsp_planner *planner, tsp_bound *bound, uint64_t most_rows) {
  if (bound->stored) return true;
  tsp_table_maker *maker = tsp_intermediate_maker(planner, bound->outputs.count);
  if (!maker) return false;
  if (!send(planner, bound, (sender){&maker->sink, .is_final = false}, most_rows)) {
    const char *remainder = maker->builder.row_count == 0 && planner->status == TSP_OK
                                ? tsp_select_reduce(planner, bound)
                                : NULL;
    if (!remainder || !store_remainder(planner, remainder, maker)) return false;
  }
  bound->stored =
      1 + tsp_intermediate_add(planner->catalog, tsp_table_maker_finish(maker), planner->memory);
  return true;
}
