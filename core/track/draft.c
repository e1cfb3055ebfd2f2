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
  draft->summary.memory = trace->memory;
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    tsp_builder_init(&draft->tables[i], &tsp_schema[i], &trace->heap, memory);
  tsp_arg_sets_init(&draft->arg_sets, &trace->args.sets, memory);
  tsp_scribe_init(&draft->scribe, draft);
}

static void assign_rows(tsp_draft *draft) {
  for (tsp_builder *table = draft->tables; table < draft->tables + TSP_TABLE_COUNT; table++)
    if (table->inputs.count < table->row_count) tsp_builder_assign(table, draft->input);
}

void tsp_draft_set_input(tsp_draft *draft, tsp_input_id input) {
  if (input == draft->input) return;
  assign_rows(draft);
  draft->input = input;
  draft->has_several = true;
}

static void replace_controls(tsp_buffer *text, size_t from) {
  for (size_t i = from; i < text->size; i++)
    if (text->data[i] < ' ' || text->data[i] == 0x7f) text->data[i] = '?';
}

void tsp_draft_warn(tsp_draft *draft, const char *format, ...) {
  size_t start = draft->advice.size;
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&draft->advice, format, arguments);
  va_end(arguments);
  replace_controls(&draft->advice, start);
  tsp_buffer_byte(&draft->advice, '\n');
}

void tsp_draft_write_stats(tsp_draft *draft, const char *name) {
  tsp_buffer prefix = {.memory = draft->memory};
  tsp_buffer_printf(&prefix, "%s%s", name ? name : "", name ? ": " : "");
  replace_controls(&prefix, 0);
  tsp_builder *table = &draft->tables[TSP_TABLE_stats];
  tsp_row row = table->row_count;
  tsp_stats_finish(&draft->scribe.stats, table, &draft->scribe.strings, (const char *)prefix.data,
                   &draft->summary);
  for (; row < table->row_count; row++) {
    tsp_builder_set(table, row, TSP_COL_stats_machine_id, tsp_draft_machine(draft));
    tsp_builder_set(table, row, TSP_COL_stats_trace_id, draft->input);
  }
}

static void finish_table(tsp_draft *draft, size_t table) {
  tsp_builder_finish(&draft->tables[table], &draft->trace->strings, &draft->trace->tables[table]);
}

void tsp_draft_finish(tsp_draft *draft) {
  tsp_trace *trace = draft->trace;
  tsp_arg_sets_flush(&draft->arg_sets);
  tsp_pool_drop_index(&trace->args.sets);

  tsp_buffer_printf(&draft->summary, "%.*s", TSP_STR_ARGS(tsp_buffer_str(&draft->advice)));
  trace->problems = tsp_buffer_str(&draft->summary).data;

  if (draft->has_several || draft->offsets[0]) {
    assign_rows(draft);
    for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
      tsp_builder_shift(&draft->tables[i], draft->offsets);
  }
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    if (i != TSP_TABLE_trace_bounds) finish_table(draft, i);
  tsp_bounds_write(trace->tables, &draft->tables[TSP_TABLE_trace_bounds]);
  finish_table(draft, TSP_TABLE_trace_bounds);
}
