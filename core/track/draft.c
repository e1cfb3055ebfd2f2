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
  *draft = (tsp_draft){memory, trace, .pool_lock = tsp_mutex_new(memory), .advice.memory = memory};
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    tsp_builder_init(&draft->tables[i], &tsp_schema[i], &trace->heap, memory);
  tsp_arg_sets_init(&draft->arg_sets, &trace->args.sets, memory);
  tsp_scribe_init(&draft->scribe, draft);
  tsp_stats_declare(&draft->scribe.stats, tsp_common_stats);
}

static void finish_table(tsp_draft *draft, size_t table) {
  tsp_builder_finish(&draft->tables[table], &draft->trace->strings, &draft->trace->tables[table]);
}

void tsp_draft_finish(tsp_draft *draft) {
  tsp_trace *trace = draft->trace;
  tsp_arg_sets_flush(&draft->arg_sets);
  tsp_pool_drop_index(&trace->args.sets);

  tsp_buffer summary = {.memory = trace->memory};
  tsp_stats_finish(&draft->scribe.stats, &draft->tables[TSP_TABLE_stats], &draft->scribe.strings,
                   &summary);
  tsp_buffer_printf(&summary, "%.*s", TSP_STR_ARGS(tsp_buffer_str(&draft->advice)));
  trace->problems = tsp_buffer_str(&summary).data;

  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    if (i != TSP_TABLE_trace_bounds) finish_table(draft, i);
  tsp_bounds_write(trace->tables, &draft->tables[TSP_TABLE_trace_bounds]);
  finish_table(draft, TSP_TABLE_trace_bounds);
}
