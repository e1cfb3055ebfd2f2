/* call_tree.c: the table functions over stacks. docs/profiling.md describes call_tree() and
 * call_tree_functions(). _callsite_tree() is for the library's summary trees. */
#include "core/profile/call_tree.h"

#include <stdlib.h>

#include "core/profile/frames.h"
#include "core/sql/connection.h"
#include "core/sql/operators/table_function.h"
#include "core/sql/profiles/samples.h"
#include "core/sql/values.h"

/* Inverting a stack that is sampled at each of its n levels makes n * n / 2 nodes. */
enum { MAX_NODES = 10000000 };

/* The columns, in the order in which they are put. */
#define TREE_COLUMNS "id NUMERIC, parent_id NUMERIC, depth NUMERIC, "
#define FUNCTION_COLUMNS                                                                          \
  "function_id NUMERIC, name TEXT, mapping_name TEXT, source_file TEXT, line_number NUMERIC, "    \
  "inlined NUMERIC, self_weight NUMERIC, total_weight NUMERIC, self_count NUMERIC, "              \
  "total_count NUMERIC, baseline_self_weight NUMERIC, baseline_total_weight NUMERIC, "            \
  "baseline_self_count NUMERIC, baseline_total_count NUMERIC, self_change NUMERIC, total_change " \
  "NUMERIC, is_match NUMERIC, matched_weight NUMERIC"

/* The positions of the arguments in one function, or ABSENT. */
typedef struct signature {
  int baseline, search, detail;
} signature;

enum { ABSENT = -1, SAMPLES = 0 };
enum { DIRECTION = 1, FOCUS, BASELINE, MIN_SHARE, MAX_DEPTH, ZOOM, SEARCH, DETAIL };

typedef struct filler {
  tsp_table_call *call;
  tsp_calls calls;
  bool has_baseline, has_search;
  tsp_row row;
  size_t column; /* The next to be put. */
} filler;

/* NULL if it was left out, or is NULL. */
static sqlite3_value *argument(const tsp_table_call *call, int position) {
  sqlite3_value *value = position == ABSENT ? NULL : call->argv[position];
  return value && sqlite3_value_type(value) != SQLITE_NULL ? value : NULL;
}

static bool is_word(sqlite3_value *value, const char *word) {
  return tsp_str_is(tsp_sqlite_text(value), word);
}

static tsp_status mark_matches(filler *self, sqlite3_value *pattern, tsp_error *err) {
  sqlite3 *db = self->call->catalog->db;
  sqlite3_stmt *test = NULL;
  TSP_TRY(tsp_connection_check(db, sqlite3_prepare_v2(db, "SELECT ?2 REGEXP ?1", -1, &test, NULL),
                               err));
  sqlite3_bind_value(test, 1, pattern);
  tsp_status status = TSP_OK;
  for (uint32_t code = 0; code < self->calls.codes.count && status == TSP_OK; code++) {
    tsp_str name = tsp_calls_name(&self->calls, code);
    sqlite3_bind_text64(test, 2, name.data, name.size, SQLITE_STATIC, SQLITE_UTF8);
    if (sqlite3_step(test) != SQLITE_ROW) status = tsp_connection_fail(db, err);
    self->calls.codes.items[code].is_match = code && sqlite3_column_int(test, 0);
    sqlite3_reset(test);
  }
  sqlite3_finalize(test);
  return status;
}

static tsp_status read_side(filler *self, sqlite3_value *choice, tsp_measure side, tsp_error *err) {
  return tsp_samples_read(self->call->catalog, tsp_sqlite_text(choice), &self->calls, side, err);
}

static tsp_status gather(filler *self, signature places, tsp_error *err) {
  tsp_table_call *call = self->call;
  sqlite3_value *baseline = argument(call, places.baseline);
  sqlite3_value *search = argument(call, places.search);
  sqlite3_value *detail = argument(call, places.detail);
  bool is_by_line = detail && is_word(detail, "line");
  if (detail && !is_by_line && !is_word(detail, "function"))
    return tsp_fail(err, TSP_BAD_INPUT, "detail must be 'function' or 'line'");
  self->has_baseline = baseline;
  self->has_search = search;
  self->calls.trace = call->catalog->trace;
  self->calls.names = tsp_rowset_bytes(&call->rows);
  self->calls.detail = is_by_line ? TSP_DETAIL_LINE : TSP_DETAIL_FUNCTION;
  self->calls.width = 1 + (baseline ? TSP_BASELINE_COUNT : search ? TSP_MATCHED_WEIGHT : TSP_COUNT);
  tsp_calls_start(&self->calls);
  TSP_TRY(read_side(self, call->argv[SAMPLES], TSP_WEIGHT, err));
  if (baseline) TSP_TRY(read_side(self, baseline, TSP_BASELINE_WEIGHT, err));
  if (search) TSP_TRY(mark_matches(self, search, err));
  return tsp_calls_finish(&self->calls, err);
}

static void start_row(filler *self) {
  self->row = tsp_rowset_add(&self->call->rows, 1);
  self->column = 0;
}

static void put(filler *self, tsp_item item) {
  if (item.kind != TSP_ITEM_NULL && tsp_column_is_used(self->call->used_columns, self->column))
    tsp_rowset_put(&self->call->rows, self->column, self->row, item);
  self->column++;
}

static void put_if(filler *self, bool is_known, int64_t value) {
  put(self, tsp_cell_item(is_known ? value : TSP_NULL, TSP_INTEGER));
}

static void put_of_symbol(filler *self, tsp_row symbol, size_t column) {
  const tsp_column *cells =
      &self->calls.trace->tables[TSP_TABLE_stack_profile_symbol].columns[column];
  put(self,
      tsp_cell_item(symbol == TSP_NO_ROW ? TSP_NULL : tsp_column_get(cells, symbol), cells->type));
}

static void put_place(filler *self, uint32_t name, tsp_strid mapping_name, tsp_row symbol) {
  put(self, (tsp_item){TSP_ITEM_TEXT, name});
  put(self, tsp_cell_item(tsp_string_cell(mapping_name), TSP_STRING));
  put_of_symbol(self, symbol, TSP_COL_stack_profile_symbol_source_file);
  put_of_symbol(self, symbol, TSP_COL_stack_profile_symbol_line_number);
}

static void put_function(filler *self, const tsp_tree_node *node) {
  static const tsp_measure measures[] = {TSP_WEIGHT, TSP_COUNT, TSP_BASELINE_WEIGHT,
                                         TSP_BASELINE_COUNT};
  const tsp_code *code = &self->calls.codes.items[node->code];
  put_if(self, node->code, code->id);
  put_place(self, code->name, code->mapping_name, node->symbol);
  put_of_symbol(self, node->symbol, TSP_COL_stack_profile_symbol_inlined);
  for (size_t i = 0; i < TSP_COUNT_OF(measures); i++) {
    bool is_known = measures[i] <= TSP_COUNT || self->has_baseline;
    put_if(self, is_known, node->self[measures[i]]);
    put_if(self, is_known, node->total[measures[i]]);
  }
  put_if(self, self->has_baseline, node->self[TSP_WEIGHT] - node->self[TSP_BASELINE_WEIGHT]);
  put_if(self, self->has_baseline, node->total[TSP_WEIGHT] - node->total[TSP_BASELINE_WEIGHT]);
  put_if(self, self->has_search, code->is_match);
  put_if(self, self->has_search, node->total[TSP_MATCHED_WEIGHT]);
}

static tsp_status add_tree_row(void *context, const tsp_tree_node *node, size_t work,
                               tsp_error *err) {
  filler *self = context;
  if (self->call->rows.count == MAX_NODES)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "the tree has more than %d nodes: set min_share or max_depth", MAX_NODES);
  start_row(self);
  put_if(self, true, self->row);
  put_if(self, node->parent != TSP_NO_ROW, node->parent);
  put_if(self, true, node->depth);
  put_function(self, node);
  put_if(self, true, node->pruned_weight);
  return tsp_operator_pulse(&self->call->catalog->pulse, work);
}

static tsp_status add_function_row(void *context, const tsp_tree_node *node, size_t work,
                                   tsp_error *err) {
  (void)err;
  filler *self = context;
  start_row(self);
  put_function(self, node);
  return tsp_operator_pulse(&self->call->catalog->pulse, work);
}

static tsp_status read_direction(const tsp_table_call *call, tsp_tree_shape *shape,
                                 tsp_error *err) {
  sqlite3_value *direction = argument(call, DIRECTION);
  bool is_callers = direction && is_word(direction, "callers");
  bool needs_focus = is_callers || (direction && is_word(direction, "callees"));
  shape->is_inverted = is_callers || (direction && is_word(direction, "bottom_up"));
  if (direction && !needs_focus && !shape->is_inverted && !is_word(direction, "top_down"))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "direction must be 'top_down', 'bottom_up', 'callers' or 'callees'");
  if (needs_focus != (argument(call, FOCUS) != NULL))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "'callers' and 'callees', and no other direction, take a focus: a function's "
                    "name or function_id");
  return TSP_OK;
}

static tsp_status read_limits(const tsp_table_call *call, tsp_tree_shape *shape, tsp_error *err) {
  sqlite3_value *share = argument(call, MIN_SHARE);
  sqlite3_value *depth = argument(call, MAX_DEPTH);
  if (share) shape->min_share = sqlite3_value_double(share);
  if (share && (tsp_sqlite_value(share).type > TSP_VALUE_REAL || shape->min_share < 0 ||
                shape->min_share > 1))
    return tsp_fail(err, TSP_BAD_INPUT, "min_share must be a number from 0 to 1");
  if (depth && (sqlite3_value_type(depth) != SQLITE_INTEGER || sqlite3_value_int64(depth) < 0))
    return tsp_fail(err, TSP_BAD_INPUT, "max_depth must be an integer, 0 or more");
  shape->max_depth = depth ? (uint64_t)sqlite3_value_int64(depth) : UINT64_MAX;
  return TSP_OK;
}

static tsp_status read_zoom(const filler *self, tsp_tree_shape *shape, tsp_error *err) {
  sqlite3_value *zoom = argument(self->call, ZOOM);
  TSP_ARRAY(int64_t) ids = {0};
  for (const char *at = zoom ? tsp_sqlite_text(zoom).data : ""; *at;) {
    char *end = NULL;
    *TSP_PUSH(self->calls.memory, &ids) = strtoll(at, &end, 10);
    if (end == at || (*end && *end != ','))
      return tsp_fail(err, TSP_BAD_INPUT, "zoom must be function_ids with commas between them");
    at = end + (*end == ',');
  }
  shape->zoom = ids.items;
  shape->zoom_depth = ids.count;
  return TSP_OK;
}

static const bool *find_focus(const tsp_calls *calls, sqlite3_value *focus) {
  bool *is_focus = tsp_alloc(calls->memory, calls->codes.count * sizeof *is_focus);
  bool is_id = sqlite3_value_type(focus) == SQLITE_INTEGER;
  for (uint32_t code = 1; code < calls->codes.count; code++)
    is_focus[code] = is_id ? calls->codes.items[code].id == sqlite3_value_int64(focus)
                           : tsp_str_equal(tsp_calls_name(calls, code), tsp_sqlite_text(focus));
  return is_focus;
}

static tsp_status fill_tree(void *context, tsp_error *err) {
  filler *self = context;
  tsp_tree_shape shape = {0};
  TSP_TRY(read_direction(self->call, &shape, err));
  TSP_TRY(read_limits(self->call, &shape, err));
  TSP_TRY(read_zoom(self, &shape, err));
  TSP_TRY(gather(self, (signature){BASELINE, SEARCH, DETAIL}, err));
  sqlite3_value *focus = argument(self->call, FOCUS);
  if (focus) shape.focus = find_focus(&self->calls, focus);
  return tsp_call_tree_walk(&self->calls, &shape, add_tree_row, self, err);
}

static tsp_status fill_functions(void *context, tsp_error *err) {
  filler *self = context;
  TSP_TRY(gather(self, (signature){1, 2, 3}, err));
  return tsp_call_tree_flatten(&self->calls, add_function_row, self, err);
}

static void add_callsite_row(filler *self, tsp_row frame, tsp_row call, const int64_t *ids) {
  const tsp_calls *calls = &self->calls;
  const tsp_call_node *node = &calls->nodes.items[call];
  const tsp_code *code = &calls->codes.items[node->code];
  start_row(self);
  put_if(self, true, ids[call]);
  put_if(self, node->caller, ids[node->caller]);
  uint32_t name = code->name;
  if (*tsp_calls_name(calls, node->code).data == '[') { /* Perhaps made up from the mapping's. */
    tsp_demangled room;
    name = tsp_pool_intern(calls->names,
                           tsp_frame_function_name(calls->trace, frame, node->symbol, &room));
  }
  put_place(self, name, code->mapping_name, node->symbol);
  for (size_t i = 0; i < (self->has_baseline ? 2U : 1U); i++) {
    size_t at = call * calls->width + (i ? TSP_BASELINE_WEIGHT : TSP_WEIGHT);
    put_if(self, true, calls->self.items[at]);
    put_if(self, true, calls->total[at]);
  }
}

/* A row for each function of each call site that the samples reach, with nothing merged. Ids are
 * Perfetto's: the functions of all call sites are counted, in order and innermost first. */
static tsp_status fill_callsites(void *context, tsp_error *err) {
  filler *self = context;
  tsp_calls *calls = &self->calls;
  TSP_TRY(gather(self, (signature){1, ABSENT, ABSENT}, err));
  const tsp_table *tables = calls->trace->tables;
  const tsp_table *callsites = &tables[TSP_TABLE_stack_profile_callsite];
  int64_t *ids = tsp_alloc(calls->memory, calls->nodes.count * sizeof *ids);
  int64_t next_id = 0;
  for (tsp_row callsite = 0; calls->call_of_callsite && callsite < callsites->row_count;
       callsite++) {
    tsp_row frame = tsp_table_follow(callsites, TSP_COL_stack_profile_callsite_frame_id, callsite,
                                     &tables[TSP_TABLE_stack_profile_frame]);
    if (frame == TSP_NO_ROW) continue;
    tsp_row count = tsp_calls_parts_of(calls, frame).count;
    tsp_row innermost = calls->call_of_callsite[callsite]; /* The others are just before it. */
    for (tsp_row i = 0; innermost && i < count; i++) ids[innermost - i] = next_id + i;
    for (tsp_row i = 0; innermost && i < count; i++)
      add_callsite_row(self, frame, innermost - i, ids);
    next_id += count;
    TSP_TRY(tsp_operator_pulse(&self->call->catalog->pulse, count));
  }
  return TSP_OK;
}

/* The working space goes as soon as the rows are made. */
static tsp_status run(tsp_table_call *call, tsp_status (*fill)(void *context, tsp_error *err),
                      tsp_error *err) {
  filler self = {call, .calls.memory = tsp_memory_new()};
  if (!self.calls.memory) return tsp_fail_no_memory(err);
  tsp_status status = tsp_guard(fill, &self, err);
  tsp_memory_free(self.calls.memory);
  if (status == TSP_BAD_INPUT && !strstr(err->message, call->function->name))
    tsp_error_set(err, "%s: %s", call->function->name, err->message);
  return status;
}

static tsp_status call_tree(tsp_table_call *call, tsp_error *err) {
  return run(call, fill_tree, err);
}

static tsp_status call_tree_functions(tsp_table_call *call, tsp_error *err) {
  return run(call, fill_functions, err);
}

static tsp_status callsite_tree(tsp_table_call *call, tsp_error *err) {
  return run(call, fill_callsites, err);
}

const tsp_table_function tsp_profile_table_functions[] = {
    {"call_tree", "t", .own_columns = TREE_COLUMNS FUNCTION_COLUMNS ", pruned_weight NUMERIC",
     .is_large = true, .fill = call_tree,
     .options = {"direction", "focus", "baseline", "min_share", "max_depth", "zoom", "search",
                 "detail"}},
    {"call_tree_functions", "t", .own_columns = FUNCTION_COLUMNS, .is_large = true,
     .fill = call_tree_functions, .options = {"baseline", "search", "detail"}},
    {"_callsite_tree", "t",
     .own_columns =
         "id NUMERIC, parent_id NUMERIC, name TEXT, mapping_name TEXT, source_file TEXT, "
         "line_number NUMERIC, self NUMERIC, total NUMERIC, second_self NUMERIC, "
         "second_total NUMERIC",
     .is_large = true, .fill = callsite_tree, .options = {"second_samples"}},
    {0},
};
