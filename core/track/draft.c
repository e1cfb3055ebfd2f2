#include "core/track/draft.h"

#include "core/base/sync.h"
#include "core/track/bounds.h"

void tsp_scribe_init(tsp_scribe *scribe, const tsp_draft *draft) {
  tsp_interner_init(&scribe->strings, &draft->trace->strings, draft->pool_lock, draft->memory);
  tsp_arg_writer_init(&scribe->args, &draft->trace->args, &scribe->strings, draft->pool_lock,
                      draft->memory);
  tsp_stats_init(&scribe->stats, draft->memory);
}

void tsp_draft_init(tsp_draft *draft, tsp_trace *trace, tsp_memory *memory) {
  *draft = (tsp_draft){memory, trace, .pool_lock = tsp_mutex_new(memory)};
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    tsp_builder_init(&draft->tables[i], &tsp_schema[i], &trace->heap, memory);
  for (size_t i = 0; i < TSP_WAITING_ARG_SETS; i++) draft->waiting[i].packed.memory = memory;
  tsp_scribe_init(&draft->scribe, draft);
  tsp_stats_declare(&draft->scribe.stats, tsp_common_stats);
}

tsp_cell tsp_draft_store_args(tsp_draft *draft, tsp_str packed) {
  return packed.size ? (tsp_cell)tsp_pool_intern(&draft->trace->args.sets, packed) - 1 : TSP_NULL;
}

/* Stores the set that has waited longest, and returns its place. */
static struct tsp_waiting_args *free_oldest_place(tsp_draft *draft) {
  struct tsp_waiting_args *place = &draft->waiting[draft->next_waiting++ % TSP_WAITING_ARG_SETS];
  if (place->packed.size) {
    uint32_t id = tsp_pool_intern_hashed(&draft->trace->args.sets, tsp_buffer_str(&place->packed),
                                         place->hash);
    tsp_builder_set(place->table, place->row, place->column, id - 1);
    place->packed.size = 0;
  }
  return place;
}

void tsp_draft_attach_args(tsp_draft *draft, tsp_builder *table, tsp_row row, size_t column,
                           tsp_str packed) {
  if (packed.size == 0) return;
  struct tsp_waiting_args *place = free_oldest_place(draft);
  place->table = table;
  place->row = row;
  place->column = (uint32_t)column;
  place->hash = tsp_pool_hash(packed);
  tsp_pool_prefetch(&draft->trace->args.sets, place->hash);
  tsp_buffer_append(&place->packed, packed);
}

static void finish_table(tsp_draft *draft, size_t table) {
  tsp_builder_finish(&draft->tables[table], &draft->trace->strings, &draft->trace->tables[table]);
}

void tsp_draft_finish(tsp_draft *draft) {
  tsp_trace *trace = draft->trace;
  for (size_t i = 0; i < TSP_WAITING_ARG_SETS; i++) free_oldest_place(draft);
  tsp_pool_drop_index(&trace->args.sets);

  tsp_buffer summary = {.memory = trace->memory};
  tsp_stats_finish(&draft->scribe.stats, &draft->tables[TSP_TABLE_stats], &draft->scribe.strings,
                   &summary);
  trace->problems = tsp_buffer_str(&summary).data;

  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    if (i != TSP_TABLE_trace_bounds) finish_table(draft, i);
  tsp_bounds_write(trace->tables, &draft->tables[TSP_TABLE_trace_bounds]);
  finish_table(draft, TSP_TABLE_trace_bounds);
}
