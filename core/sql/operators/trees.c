/* trees.c: the table functions that walk from one slice or call site: to its ancestors, to its
 * descendants, or along flows. */
#include "core/base/map.h"
#include "core/sql/operators/table_function.h"
#include "core/symbols/annotate.h"

enum {
  SLICE_COLUMNS = TSP_COL_slice_cat,
  FLOW_COLUMNS = TSP_COL_flow_arg_set_id + 1,
  CALLSITE_COLUMNS = TSP_COL_stack_profile_callsite_frame_id + 1,
};

static tsp_row start_row(const tsp_table_call *call) {
  return (tsp_row)sqlite3_value_int64(call->argv[0]);
}

/* Without the row itself, and root first. */
static void find_ancestors(tsp_table_call *call, size_t parent_column, tsp_row row,
                           tsp_row_array *out) {
  tsp_table_lineage(tsp_table_call_table(call, call->function->keys), parent_column, row,
                    call->rows.memory, out);
  for (size_t low = 0, high = out->count - 1; low < high; low++, high--) {
    tsp_row swapped = out->items[low];
    out->items[low] = out->items[high];
    out->items[high] = swapped;
  }
  out->count--;
}

static size_t position_after(tsp_row_list list, tsp_row row) {
  size_t low = 0;
  for (size_t high = list.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (list.rows[middle] <= row)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* A track's slices are stored parents first, so a slice's descendants are those that follow it on
 * its track until one is no deeper. They are sought in the table itself until so much of it has
 * been passed over that an index of the tracks has paid for itself. */
static void find_descendants(tsp_table_call *call, tsp_row row, tsp_row_array *out) {
  tsp_table *slices = tsp_table_call_table(call, TSP_TABLE_slice);
  tsp_cell track = tsp_table_cell(slices, TSP_COL_slice_track_id, row);
  tsp_cell depth = tsp_table_cell(slices, TSP_COL_slice_depth, row);
  const tsp_index *index = tsp_index_demand(slices, TSP_COL_slice_track_id, 0);
  tsp_row_list list = index ? tsp_index_find(index, track) : (tsp_row_list){0, slices->row_count};
  size_t first = index ? position_after(list, row) : row + 1;
  size_t at = first;
  for (out->count = 0; at < list.count; at++) {
    tsp_row next = index ? list.rows[at] : (tsp_row)at;
    if (!index && tsp_table_cell(slices, TSP_COL_slice_track_id, next) != track) continue;
    if (tsp_table_cell(slices, TSP_COL_slice_depth, next) <= depth) break;
    *TSP_PUSH(call->rows.memory, out) = next;
  }
  if (!index) tsp_index_demand(slices, TSP_COL_slice_track_id, at - first - out->count);
}

static tsp_status copy_list(tsp_table_call *call) {
  for (size_t i = 0; i < call->lists->count; i++) tsp_table_call_copy(call, call->lists->items[i]);
  return TSP_OK;
}

static tsp_status ancestor_slice(tsp_table_call *call, tsp_error *err) {
  (void)err;
  find_ancestors(call, TSP_COL_slice_parent_id, start_row(call), call->lists);
  return copy_list(call);
}

static tsp_status descendant_slice(tsp_table_call *call, tsp_error *err) {
  (void)err;
  find_descendants(call, start_row(call), call->lists);
  return copy_list(call);
}

static tsp_status ancestor_callsite(tsp_table_call *call, tsp_error *err) {
  (void)err;
  find_ancestors(call, TSP_COL_stack_profile_callsite_parent_id, start_row(call), call->lists);
  return copy_list(call);
}

static tsp_status annotated_callstack(tsp_table_call *call, tsp_error *err) {
  (void)err;
  const tsp_table *callsites = tsp_table_call_table(call, TSP_TABLE_stack_profile_callsite);
  const tsp_table *frames = tsp_table_call_table(call, TSP_TABLE_stack_profile_frame);
  tsp_table_lineage(callsites, TSP_COL_stack_profile_callsite_parent_id, start_row(call),
                    call->rows.memory, call->lists);
  copy_list(call);
  tsp_annotator annotator = {0};
  for (tsp_row row = call->rows.count; row-- > 0;) {
    tsp_row frame = tsp_table_follow(callsites, TSP_COL_stack_profile_callsite_frame_id,
                                     call->lists->items[row], frames);
    tsp_annotation annotation = tsp_annotate(&annotator, call->catalog->trace, frame);
    tsp_table_call_put_text(call, CALLSITE_COLUMNS, row, tsp_annotation_name(annotation));
  }
  return TSP_OK;
}

/* Where a walk goes on from a slice. */
enum { BACKWARD = 1, FORWARD = 2, RELATIVES = 4 };

/* Breadth first, and through each slice once. */
typedef struct flow_walk {
  tsp_table_call *call;
  tsp_row_array *queue;
  tsp_map ways; /* By slice, for those that have been queued. */
} flow_walk;

static void reach(flow_walk *walk, tsp_row slice, uint64_t ways) {
  if (slice == TSP_NO_ROW || tsp_map_get(&walk->ways, slice, 0)) return;
  tsp_map_set(&walk->ways, slice, 0, ways);
  *TSP_PUSH(walk->call->rows.memory, walk->queue) = slice;
}

/* As in Perfetto, `id` numbers the result's rows and is not the flow's. */
static void follow(flow_walk *walk, tsp_row slice, uint64_t ways) {
  tsp_table_call *call = walk->call;
  tsp_table *flows = tsp_table_call_table(call, TSP_TABLE_flow);
  size_t from = ways & FORWARD ? TSP_COL_flow_slice_out : TSP_COL_flow_slice_in;
  size_t to = ways & FORWARD ? TSP_COL_flow_slice_in : TSP_COL_flow_slice_out;
  tsp_row_list found = tsp_table_rows_with(flows, from, slice, call->rows.memory, &call->lists[1]);
  for (size_t i = 0; i < found.count; i++) {
    tsp_row row = tsp_table_call_copy(call, found.rows[i]);
    tsp_rowset_put(&call->rows, TSP_COL_flow_id, row, tsp_integer_item(row));
    reach(walk,
          tsp_table_follow(flows, to, found.rows[i], tsp_table_call_table(call, TSP_TABLE_slice)),
          ways);
  }
}

/* Returns how many there are. */
static size_t reach_relatives(flow_walk *walk, tsp_row slice, uint64_t direction) {
  tsp_row_array *relatives = &walk->call->lists[1];
  if (direction == FORWARD)
    find_descendants(walk->call, slice, relatives);
  else
    find_ancestors(walk->call, TSP_COL_slice_parent_id, slice, relatives);
  for (size_t i = 0; i < relatives->count; i++) reach(walk, relatives->items[i], direction);
  return relatives->count;
}

static tsp_status walk_flows(tsp_table_call *call, uint64_t first_ways) {
  flow_walk walk = {call, call->lists, {.memory = call->rows.memory}};
  uint64_t relatives = first_ways & RELATIVES;
  walk.queue->count = 0;
  reach(&walk, start_row(call), first_ways);
  tsp_status status = TSP_OK;
  for (size_t i = 0; i < walk.queue->count && status == TSP_OK; i++) {
    tsp_row slice = walk.queue->items[i];
    uint64_t ways = tsp_map_get(&walk.ways, slice, 0);
    size_t work = ways & RELATIVES ? reach_relatives(&walk, slice, ways - RELATIVES) : 0;
    if (ways & BACKWARD) follow(&walk, slice, BACKWARD | relatives);
    if (ways & FORWARD) follow(&walk, slice, FORWARD | relatives);
    status = tsp_operator_pulse(&call->catalog->pulse, work + 1);
  }
  tsp_map_clear(&walk.ways);
  return status;
}

static tsp_status directly_connected_flow(tsp_table_call *call, tsp_error *err) {
  (void)err;
  return walk_flows(call, BACKWARD | FORWARD);
}

static tsp_status following_flow(tsp_table_call *call, tsp_error *err) {
  (void)err;
  return walk_flows(call, FORWARD | RELATIVES);
}

static tsp_status preceding_flow(tsp_table_call *call, tsp_error *err) {
  (void)err;
  return walk_flows(call, BACKWARD | RELATIVES);
}

#define SLICES "r", TSP_TABLE_slice, TSP_TABLE_slice, SLICE_COLUMNS
#define FLOWS "r", TSP_TABLE_slice, TSP_TABLE_flow, FLOW_COLUMNS
#define CALLSITES \
  "r", TSP_TABLE_stack_profile_callsite, TSP_TABLE_stack_profile_callsite, CALLSITE_COLUMNS

const tsp_table_function tsp_tree_functions[] = {
    {"ancestor_slice", SLICES, .fill = ancestor_slice},
    {"descendant_slice", SLICES, .fill = descendant_slice},
    {"directly_connected_flow", FLOWS, .fill = directly_connected_flow},
    {"following_flow", FLOWS, .fill = following_flow},
    {"preceding_flow", FLOWS, .fill = preceding_flow},
    {"experimental_ancestor_stack_profile_callsite", CALLSITES, .fill = ancestor_callsite},
    {"experimental_annotated_callstack", CALLSITES, "annotation TEXT", .fill = annotated_callstack},
    {0},
};
