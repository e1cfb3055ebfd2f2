#include "core/track/stacks.h"

typedef struct tsp_callsite {
  tsp_row parent, frame;
} callsite;

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_stacks *stacks = tracker;
  *stacks = (tsp_stacks){&trackers->draft, .frame_ids.memory = trackers->draft.memory};
  tsp_pool_init(&stacks->mapping_ids, trackers->draft.memory);
}

tsp_row tsp_mapping_of(tsp_stacks *stacks, const tsp_mapping *mapping) {
  tsp_row id =
      tsp_pool_intern(&stacks->mapping_ids, (tsp_str){(const char *)mapping, sizeof *mapping}) - 1;
  if (id == stacks->mappings.count) *TSP_PUSH(stacks->draft->memory, &stacks->mappings) = *mapping;
  return id;
}

tsp_row tsp_frame_of(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name) {
  uint64_t owner = (uint64_t)mapping << 32 | name;
  uint64_t known = tsp_map_get(&stacks->frame_ids, rel_pc, owner);
  if (!known) {
    *TSP_PUSH(stacks->draft->memory, &stacks->frames) =
        (tsp_frame){mapping, name, rel_pc, .symbol_set = TSP_NO_ROW};
    tsp_map_set(&stacks->frame_ids, rel_pc, owner, known = stacks->frames.count);
  }
  return (tsp_row)known - 1;
}

/* A slot holds an id plus one. */
static tsp_row *slot_of(const tsp_stacks *stacks, callsite wanted) {
  for (size_t at = tsp_hash_pair(wanted.parent, wanted.frame);; at++) {
    tsp_row *slot = &stacks->callsite_slots[at & (stacks->callsite_capacity - 1)];
    if (!*slot) return slot;
    callsite known = stacks->callsites.items[*slot - 1];
    if (known.parent == wanted.parent && known.frame == wanted.frame) return slot;
  }
}

static void grow_slots(tsp_stacks *stacks) {
  tsp_memory *memory = stacks->draft->memory;
  tsp_release(memory, stacks->callsite_slots);
  stacks->callsite_slots = NULL;
  stacks->callsite_capacity = TSP_MAX(2 * stacks->callsite_capacity, 64);
  stacks->callsite_slots = tsp_alloc(memory, stacks->callsite_capacity * sizeof(tsp_row));
  for (tsp_row id = 0; id < stacks->callsites.count; id++)
    *slot_of(stacks, stacks->callsites.items[id]) = id + 1;
}

tsp_row tsp_callsite_of(tsp_stacks *stacks, tsp_row parent, tsp_row frame) {
  if (2 * stacks->callsites.count >= stacks->callsite_capacity) grow_slots(stacks);
  tsp_row *slot = slot_of(stacks, (callsite){parent, frame});
  if (*slot) return *slot - 1;
  *TSP_PUSH(stacks->draft->memory, &stacks->callsites) = (callsite){parent, frame};
  tsp_builder *table = &stacks->draft->tables[TSP_TABLE_stack_profile_callsite];
  tsp_cell depth = parent == TSP_NO_ROW
                       ? 0
                       : tsp_builder_get(table, parent, TSP_COL_stack_profile_callsite_depth) + 1;
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_depth, depth);
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_parent_id, tsp_row_cell(parent));
  tsp_builder_set(table, row, TSP_COL_stack_profile_callsite_frame_id, frame);
  *slot = row + 1;
  return row;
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
  return tsp_tracker_of(trackers, &type);
}
