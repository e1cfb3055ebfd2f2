#include "core/track/stacks.h"

typedef struct tsp_callsite {
  tsp_row parent, frame;
  tsp_row first_child; /* 0 for none, since call site 0 is a root. */
  uint32_t depth;
} call;

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_stacks *stacks = tracker;
  *stacks = (tsp_stacks){&trackers->draft, .frame_ids.memory = trackers->draft.memory};
  stacks->named_frame_ids.memory = trackers->draft.memory;
  tsp_pool_init(&stacks->mapping_ids, trackers->draft.memory);
}

tsp_row tsp_mapping_of(tsp_stacks *stacks, const tsp_mapping *mapping) {
  tsp_row id =
      tsp_pool_intern(&stacks->mapping_ids, (tsp_str){(const char *)mapping, sizeof *mapping}) - 1;
  if (id == stacks->mappings.count) *TSP_PUSH(stacks->draft->memory, &stacks->mappings) = *mapping;
  return id;
}

tsp_row tsp_frame_add(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name) {
  *TSP_PUSH(stacks->draft->memory, &stacks->frames) =
      (tsp_frame){mapping, name, rel_pc, .symbol_set = TSP_NO_ROW};
  return (tsp_row)stacks->frames.count - 1;
}

tsp_row tsp_frame_of(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name) {
  uint64_t owner = (uint64_t)mapping << 32 | name;
  uint64_t known = tsp_map_get(&stacks->frame_ids, rel_pc, owner);
  if (known) return (tsp_row)known - 1;
  tsp_row id = tsp_frame_add(stacks, mapping, rel_pc, name);
  tsp_map_set(&stacks->frame_ids, rel_pc, owner, id + 1);
  return id;
}

tsp_row tsp_named_frame_of(tsp_stacks *stacks, tsp_named_frame frame) {
  uint64_t owner = tsp_named_frame_owner(frame);
  uint64_t place = tsp_named_frame_place(frame);
  uint64_t known = tsp_map_get(&stacks->named_frame_ids, owner, place);
  if (known) return (tsp_row)known - 1;
  tsp_row mapping =
      tsp_mapping_of(stacks, &(tsp_mapping){.name = frame.mapping, .end = UINT64_MAX});
  tsp_row id = tsp_frame_add(stacks, mapping, 0, frame.name);
  tsp_symbol symbol = {frame.name, frame.source_file,
                       frame.line_number ? (tsp_cell)frame.line_number : TSP_NULL, TSP_NULL};
  stacks->frames.items[id].symbol_set = tsp_symbols_add(stacks, &symbol, 1);
  tsp_map_set(&stacks->named_frame_ids, owner, place, id + 1);
  return id;
}

typedef struct tsp_callsite_slot {
  tsp_row parent, frame;
  tsp_row id; /* Plus one. */
} call_slot;

static call_slot *slot_of(const tsp_stacks *stacks, tsp_row parent, tsp_row frame) {
  for (size_t at = tsp_hash_pair(parent, frame);; at++) {
    call_slot *slot = &stacks->callsite_slots[at & (stacks->callsite_capacity - 1)];
    if (!slot->id || (slot->parent == parent && slot->frame == frame)) return slot;
  }
}

static void grow_slots(tsp_stacks *stacks) {
  tsp_memory *memory = stacks->draft->memory;
  call_slot *old = stacks->callsite_slots;
  size_t old_capacity = stacks->callsite_capacity;
  size_t capacity = TSP_MAX(2 * old_capacity, 64);
  stacks->callsite_slots = tsp_alloc(memory, capacity * sizeof *old);
  stacks->callsite_capacity = capacity;
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].id) *slot_of(stacks, old[i].parent, old[i].frame) = old[i];
  tsp_release(memory, old);
}

static tsp_row add_callsite(tsp_stacks *stacks, tsp_row parent, tsp_row frame) {
  uint32_t depth = parent == TSP_NO_ROW ? 0 : stacks->callsites.items[parent].depth + 1;
  *TSP_PUSH(stacks->draft->memory, &stacks->callsites) = (call){parent, frame, .depth = depth};
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_stack_profile_callsite];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_depth, depth);
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_parent_id, tsp_row_cell(parent));
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_frame_id, frame);
  return row;
}

tsp_row tsp_callsite_of(tsp_stacks *stacks, tsp_row parent, tsp_row frame) {
  if (parent != TSP_NO_ROW) {
    tsp_row child = stacks->callsites.items[parent].first_child;
    if (!child) {
      child = add_callsite(stacks, parent, frame);
      stacks->callsites.items[parent].first_child = child;
    }
    if (stacks->callsites.items[child].frame == frame) return child;
  }
  if (2 * stacks->callsite_slots_used >= stacks->callsite_capacity) grow_slots(stacks);
  call_slot *slot = slot_of(stacks, parent, frame);
  if (!slot->id) {
    *slot = (call_slot){parent, frame, add_callsite(stacks, parent, frame) + 1};
    stacks->callsite_slots_used++;
  }
  return slot->id - 1;
}

tsp_row tsp_symbols_add(tsp_stacks *stacks, const tsp_symbol *symbols, size_t count) {
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_stack_profile_symbol];
  tsp_row set = count ? table->row_count : TSP_NO_ROW;
  for (const tsp_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
    tsp_row row = tsp_builder_add(table);
    tsp_builder_set(table, row, TSP_COL_stack_profile_symbol_symbol_set_id, set);
    tsp_builder_set_string(table, row, TSP_COL_stack_profile_symbol_name, symbol->name);
    tsp_builder_set_string(table, row, TSP_COL_stack_profile_symbol_source_file,
                           symbol->source_file);
    tsp_builder_set(table, row, TSP_COL_stack_profile_symbol_line_number, symbol->line_number);
    tsp_builder_set(table, row, TSP_COL_stack_profile_symbol_inlined, symbol->inlined);
  }
  return set;
}

void tsp_sample_add(tsp_stacks *stacks, const tsp_sample *sample) {
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_profile_sample];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_profile_sample_ts, sample->ts);
  tsp_builder_set(table, row, TSP_COL_profile_sample_utid, tsp_row_cell(sample->utid));
  tsp_builder_set(table, row, TSP_COL_profile_sample_cpu, sample->cpu);
  tsp_builder_set(table, row, TSP_COL_profile_sample_callsite_id, tsp_row_cell(sample->callsite));
  tsp_builder_set_string(table, row, TSP_COL_profile_sample_event, sample->event);
  tsp_builder_set(table, row, TSP_COL_profile_sample_weight, sample->weight);
  tsp_builder_set_string(table, row, TSP_COL_profile_sample_unit, sample->unit);
  tsp_builder_set_string(table, row, TSP_COL_profile_sample_source, sample->source);
}

void tsp_cpu_sample_add(tsp_stacks *stacks, const tsp_sample *sample, int32_t process_priority) {
  tsp_sample_add(stacks, sample);
  if (sample->callsite == TSP_NO_ROW) return;
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_cpu_profile_stack_sample];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_cpu_profile_stack_sample_ts, TSP_MAX(sample->ts, 0));
  tsp_builder_set(table, row, TSP_COL_cpu_profile_stack_sample_callsite_id, sample->callsite);
  tsp_builder_set(table, row, TSP_COL_cpu_profile_stack_sample_utid, tsp_row_cell(sample->utid));
  tsp_builder_set(table, row, TSP_COL_cpu_profile_stack_sample_process_priority, process_priority);
}

void tsp_aggregate_open(tsp_stacks *stacks, tsp_aggregate *aggregate) {
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_aggregate_profile];
  tsp_row row = aggregate->id = tsp_builder_add(table);
  tsp_builder_set_string(table, row, TSP_COL_aggregate_profile_scope, aggregate->scope);
  tsp_builder_set_string(table, row, TSP_COL_aggregate_profile_name, aggregate->name);
  tsp_builder_set_string(table, row, TSP_COL_aggregate_profile_sample_type_type, aggregate->event);
  tsp_builder_set_string(table, row, TSP_COL_aggregate_profile_sample_type_unit, aggregate->unit);
}

void tsp_aggregate_add(tsp_stacks *stacks, const tsp_aggregate *aggregate, tsp_row callsite,
                       double value, int64_t weight) {
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_aggregate_sample];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_aggregate_sample_aggregate_profile_id, aggregate->id);
  tsp_builder_set(table, row, TSP_COL_aggregate_sample_callsite_id, tsp_row_cell(callsite));
  tsp_builder_set(table, row, TSP_COL_aggregate_sample_value, tsp_real_cell(value));
  if (weight == 0) return;
  tsp_sample_add(stacks, &(tsp_sample){TSP_NULL, TSP_NULL, TSP_NO_ROW, callsite, aggregate->event,
                                       aggregate->unit, aggregate->source, weight});
}

const char *tsp_unit_of_perf_event(tsp_str event) {
  bool is_clock = tsp_str_starts_with(event, TSP_STR("cpu-clock")) ||
                  tsp_str_starts_with(event, TSP_STR("task-clock"));
  return is_clock ? "nanoseconds" : "count";
}

static void write_mapping(tsp_builder *table, const tsp_mapping *mapping, tsp_strid empty) {
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_build_id,
                  mapping->build_id ? mapping->build_id : empty);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_exact_offset,
                  (tsp_cell)mapping->exact_offset);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_start_offset,
                  (tsp_cell)mapping->start_offset);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_start, (tsp_cell)mapping->start);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_end, (tsp_cell)mapping->end);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_load_bias,
                  (tsp_cell)mapping->load_bias);
  tsp_builder_set(table, row, TSP_COL_stack_profile_mapping_name,
                  mapping->name ? mapping->name : empty);
}

static void write_frame(tsp_builder *table, const tsp_frame *frame, tsp_strid empty) {
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_stack_profile_frame_name, frame->name ? frame->name : empty);
  tsp_builder_set(table, row, TSP_COL_stack_profile_frame_mapping, tsp_row_cell(frame->mapping));
  tsp_builder_set(table, row, TSP_COL_stack_profile_frame_rel_pc, (tsp_cell)frame->rel_pc);
  tsp_builder_set(table, row, TSP_COL_stack_profile_frame_symbol_set_id,
                  tsp_row_cell(frame->symbol_set));
  tsp_builder_set_string(table, row, TSP_COL_stack_profile_frame_deobfuscated_name,
                         frame->deobfuscated_name);
  tsp_builder_set_string(table, row, TSP_COL_stack_profile_frame_type, frame->type);
}

static void finish(void *tracker) {
  const tsp_stacks *stacks = tracker;
  tsp_builder *tables = stacks->draft->tables;
  tsp_strid empty = tsp_intern(&stacks->draft->scribe.strings, TSP_STR(""));
  for (size_t i = 0; i < stacks->mappings.count; i++)
    write_mapping(&tables[TSP_TABLE_stack_profile_mapping], &stacks->mappings.items[i], empty);
  for (size_t i = 0; i < stacks->frames.count; i++)
    write_frame(&tables[TSP_TABLE_stack_profile_frame], &stacks->frames.items[i], empty);
}

tsp_stacks *tsp_stacks_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {sizeof(tsp_stacks), init, finish};
  return tsp_shared_tracker_of(trackers, &type);
}
