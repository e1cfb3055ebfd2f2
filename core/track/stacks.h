/* stacks.h: stores each mapping, frame and call site once, and fills their tables and
 * `profile_sample`.
 *
 * Mappings and frames stay open to change until the load ends, so that names can be found last.
 * Calls unwind when memory runs out (see memory.h), and move the structs. */
#pragma once

#include "core/track/trackers.h"

/* Equal in all of these means the same mapping. */
typedef struct tsp_mapping {
  tsp_strid name, build_id; /* The path, and hex text. 0 shows as empty text. */
  uint64_t start, end, exact_offset, start_offset, load_bias;
} tsp_mapping;

typedef struct tsp_frame {
  tsp_row mapping;
  tsp_strid name; /* 0 shows as empty text. */
  uint64_t rel_pc;
  tsp_row symbol_set;
  tsp_strid deobfuscated_name, type;
} tsp_frame;

typedef struct tsp_symbol {
  tsp_strid name, source_file;
  tsp_cell line_number, inlined;
} tsp_symbol;

/* A frame of a format that has names and no addresses. Any of these may be 0. */
typedef struct tsp_named_frame {
  tsp_strid mapping, name, source_file;
  uint32_t line_number;
} tsp_named_frame;

typedef struct tsp_sample {
  tsp_cell ts, cpu;
  tsp_row utid, callsite;
  tsp_strid event, unit, source;
  int64_t weight;
} tsp_sample;

typedef struct tsp_stacks {
  tsp_draft *draft;
  TSP_ARRAY(tsp_mapping) mappings;
  TSP_ARRAY(tsp_frame) frames;
  tsp_pool mapping_ids;
  tsp_map frame_ids, named_frame_ids;
  TSP_ARRAY(struct tsp_callsite) callsites;
  /* Most call sites are an only child, so a first child is found from its parent. The rest are
   * here. */
  struct tsp_callsite_slot *callsite_slots;
  size_t callsite_capacity, callsite_slots_used;
} tsp_stacks;

tsp_stacks *tsp_stacks_of(tsp_trackers *trackers);

tsp_row tsp_mapping_of(tsp_stacks *stacks, const tsp_mapping *mapping);

/* A frame is known by all three, with the name that it has when it is first met. */
tsp_row tsp_frame_of(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name);

/* Makes a frame that tsp_frame_of() will not find. */
tsp_row tsp_frame_add(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name);

/* Such a frame has one symbol, and a mapping that has only a name. */
tsp_row tsp_named_frame_of(tsp_stacks *stacks, tsp_named_frame frame);

/* `parent` is TSP_NO_ROW for the root of a stack. */
tsp_row tsp_callsite_of(tsp_stacks *stacks, tsp_row parent, tsp_row frame);

/* Adds the functions at one address, innermost first, and returns their symbol set. */
tsp_row tsp_symbols_add(tsp_stacks *stacks, const tsp_symbol *symbols, size_t count);

/* Each importer calls this as well as filling the table of its own format. */
void tsp_sample_add(tsp_stacks *stacks, const tsp_sample *sample);

/* The same, and a row of `cpu_profile_stack_sample` if it has a stack. */
void tsp_cpu_sample_add(tsp_stacks *stacks, const tsp_sample *sample, int32_t process_priority);

/* One measure of a profile that has totals and no times: a row of `aggregate_profile`. */
typedef struct tsp_aggregate {
  tsp_strid scope, name, event, unit, source;
  tsp_row id; /* Set by tsp_aggregate_open(). */
} tsp_aggregate;

void tsp_aggregate_open(tsp_stacks *stacks, tsp_aggregate *aggregate);

/* Adds to `aggregate_sample`, and to `profile_sample` unless `weight`, the value as an integer, is
 * 0. */
void tsp_aggregate_add(tsp_stacks *stacks, const tsp_aggregate *aggregate, tsp_row callsite,
                       double value, int64_t weight);

/* The unit of the periods of a perf event, such as "cpu-clock:u". */
const char *tsp_unit_of_perf_event(tsp_str event);

/* The two halves of a key for a tsp_map. */
static inline uint64_t tsp_named_frame_owner(tsp_named_frame frame) {
  return (uint64_t)frame.mapping << 32 | frame.name;
}

static inline uint64_t tsp_named_frame_place(tsp_named_frame frame) {
  return (uint64_t)frame.source_file << 32 | frame.line_number;
}
