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
  tsp_map frame_ids;
  /* The index of call sites holds only their ids, since it is the one that grows with the samples.
   */
  TSP_ARRAY(struct tsp_callsite) callsites;
  tsp_row *callsite_slots;
  size_t callsite_capacity;
} tsp_stacks;

tsp_stacks *tsp_stacks_of(tsp_trackers *trackers);

tsp_row tsp_mapping_of(tsp_stacks *stacks, const tsp_mapping *mapping);

/* A frame is known by all three, with the name that it has when it is first met. */
tsp_row tsp_frame_of(tsp_stacks *stacks, tsp_row mapping, uint64_t rel_pc, tsp_strid name);

/* `parent` is TSP_NO_ROW for the root of a stack. */
tsp_row tsp_callsite_of(tsp_stacks *stacks, tsp_row parent, tsp_row frame);

/* Adds the functions at one address, innermost first, and returns their symbol set. */
tsp_row tsp_symbols_add(tsp_stacks *stacks, const tsp_symbol *symbols, size_t count);

/* Each importer calls this as well as filling the table of its own format. */
void tsp_sample_add(tsp_stacks *stacks, const tsp_sample *sample);
