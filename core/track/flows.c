#include "core/track/flows.h"

typedef TSP_ARRAY(uint64_t) id_list;

void tsp_flows_init(tsp_flows *flows, tsp_draft *draft) {
  tsp_map empty = {.memory = draft->memory};
  *flows = (tsp_flows){draft, empty, empty, empty, empty};
}

uint64_t tsp_flow_legacy_id(tsp_flows *flows, uint64_t id, tsp_strid category, tsp_strid name) {
  uint64_t names = (uint64_t)category << 32 | name;
  uint64_t known = tsp_map_get(&flows->named, id, names);
  if (known) return known - 1;
  uint64_t fresh = flows->named.count;
  tsp_map_set(&flows->named, id, names, fresh + 1);
  tsp_map_set(&flows->names, fresh, 0, ~names); /* Inverted, since both may be 0. */
  return fresh;
}

static tsp_row last_slice(const tsp_flows *flows, uint64_t id) {
  return (tsp_row)tsp_map_get(&flows->open, id, 0) - 1;
}

bool tsp_flow_is_open(const tsp_flows *flows, uint64_t id) {
  return last_slice(flows, id) != TSP_NO_ROW;
}

static tsp_row add_row(tsp_flows *flows, tsp_row slice_out, tsp_row slice_in) {
  tsp_builder *table = &flows->draft->tables[TSP_TABLE_flow];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_flow_slice_out, slice_out);
  tsp_builder_set(table, row, TSP_COL_flow_slice_in, slice_in);
  return row;
}

void tsp_flow_link(tsp_flows *flows, tsp_row slice_out, tsp_row slice_in) {
  add_row(flows, slice_out, slice_in);
}

static void attach_names(tsp_draft *draft, tsp_row row, uint64_t names) {
  tsp_arg_writer *args = &draft->scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, "name"), TSP_ARG_STRING, (tsp_strid)names);
  tsp_arg_add(args, tsp_arg_named(args, "cat"), TSP_ARG_STRING, (tsp_strid)(names >> 32));
  tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_flow], row, TSP_COL_flow_arg_set_id,
                        tsp_arg_take(args));
}

static bool has_slice(tsp_flows *flows, int64_t ts, tsp_row slice) {
  if (slice == TSP_NO_ROW)
    tsp_stats_at_time(&flows->draft->scribe.stats, &tsp_stat_flow_no_enclosing_slice, ts);
  return slice != TSP_NO_ROW;
}

/* Links the flow's last slice and this one, from the earlier to the later. */
static bool reach(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice,
                  const tsp_stat *if_not_open) {
  tsp_draft *draft = flows->draft;
  if (!has_slice(flows, ts, slice)) return false;
  tsp_row last = last_slice(flows, id);
  if (last == TSP_NO_ROW) {
    tsp_stats_at_time(&draft->scribe.stats, if_not_open, ts);
    return false;
  }
  const tsp_builder *slices = &draft->tables[TSP_TABLE_slice];
  bool backwards = tsp_builder_get(slices, last, TSP_COL_slice_ts) >
                   tsp_builder_get(slices, slice, TSP_COL_slice_ts);
  tsp_row row = add_row(flows, backwards ? slice : last, backwards ? last : slice);
  tsp_builder_set(&draft->tables[TSP_TABLE_flow], row, TSP_COL_flow_trace_id, (tsp_cell)id);
  uint64_t names = tsp_map_get(&flows->names, id, 0);
  if (names) attach_names(draft, row, ~names);
  return true;
}

void tsp_flow_begin(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice) {
  if (!has_slice(flows, ts, slice)) return;
  if (tsp_flow_is_open(flows, id))
    tsp_stats_at_time(&flows->draft->scribe.stats, &tsp_stat_flow_duplicate_id, ts);
  else
    tsp_map_set(&flows->open, id, 0, slice + 1);
}

void tsp_flow_step(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice) {
  if (reach(flows, ts, id, slice, &tsp_stat_flow_step_without_start))
    tsp_map_set(&flows->open, id, 0, slice + 1);
}

void tsp_flow_end(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice, bool close) {
  if (reach(flows, ts, id, slice, &tsp_stat_flow_end_without_start) && close)
    tsp_map_set(&flows->open, id, 0, 0);
}

void tsp_flow_end_at_next(tsp_flows *flows, uint64_t id, tsp_row track) {
  tsp_memory *memory = flows->draft->memory;
  id_list *ids = tsp_map_get_pointer(&flows->waiting, track, 0);
  if (!ids) tsp_map_set_pointer(&flows->waiting, track, 0, ids = TSP_NEW(memory, id_list));
  *TSP_PUSH(memory, ids) = id;
}

void tsp_flows_slice_began(tsp_flows *flows, int64_t ts, tsp_row track, tsp_row slice) {
  id_list *ids = tsp_map_get_pointer(&flows->waiting, track, 0);
  if (!ids) return;
  for (size_t i = 0; i < ids->count; i++) tsp_flow_end(flows, ts, ids->items[i], slice, false);
  tsp_map_set(&flows->waiting, track, 0, 0);
  tsp_release(flows->draft->memory, ids->items);
  tsp_release(flows->draft->memory, ids);
}
