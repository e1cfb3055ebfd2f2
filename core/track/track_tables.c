/* The tables of tracks differ only in which columns they show. So a track's facts are gathered
 * once, by column name, and each table that lists it takes the ones that it declares. */
#include "core/track/track_tables.h"

typedef struct facts {
  struct {
    const char *column;
    tsp_cell cell;
  } items[16 + TSP_MOST_DIMENSIONS];
  size_t count;
} facts;

static const struct {
  const char *dimension;
  bool counter;
  tsp_table_id table;
} owners[] = {
    {"utid", false, TSP_TABLE_thread_track},
    {"upid", false, TSP_TABLE_process_track},
    {"cpu", false, TSP_TABLE_cpu_track},
    {"utid", true, TSP_TABLE_thread_counter_track},
    {"upid", true, TSP_TABLE_process_counter_track},
    {"cpu", true, TSP_TABLE_cpu_counter_track},
    {"ugpu", true, TSP_TABLE_gpu_counter_track},
    {"perf_session_id", true, TSP_TABLE_perf_counter_track},
};

static void add_fact(facts *known, const char *column, tsp_cell cell) {
  known->items[known->count].column = column;
  known->items[known->count++].cell = cell;
}

static tsp_cell fact(const facts *known, const char *column) {
  for (size_t i = 0; i < known->count; i++)
    if (known->items[i].column[0] == column[0] && strcmp(known->items[i].column, column) == 0)
      return known->items[i].cell;
  return TSP_NULL;
}

static void add_row(tsp_builder *table, const facts *known) {
  tsp_row row = tsp_builder_add(table);
  for (size_t c = 0; c < table->def->column_count; c++)
    if (table->def->columns[c].source == TSP_SOURCE_STORED)
      tsp_builder_set(table, row, c, fact(known, table->def->columns[c].name));
}

static void add_dimensions(tsp_draft *draft, const tsp_track *track, facts *known) {
  tsp_arg_writer *args = &draft->scribe.args;
  for (size_t i = 0; i < TSP_MOST_DIMENSIONS && track->kind->dimensions[i].name; i++) {
    const char *name = track->kind->dimensions[i].name;
    tsp_arg_type type = track->kind->dimensions[i].type;
    tsp_arg_add(args, tsp_arg_named(args, name), type, track->dimensions[i]);
    if (type == TSP_ARG_INT)
      add_fact(known, strcmp(name, "gpu") == 0 ? "gpu_id" : name, track->dimensions[i]);
  }
  if (track->lane != TSP_NO_ROW)
    tsp_arg_add(args, tsp_arg_named(args, "track_compressor_idx"), TSP_ARG_INT, track->lane);
  add_fact(known, "dimension_arg_set_id", tsp_draft_store_args(draft, tsp_arg_take(args)));
}

static void add_source_args(tsp_draft *draft, const tsp_track *track, facts *known) {
  tsp_cell set = tsp_draft_store_args(draft, tsp_buffer_str(&track->args));
  add_fact(known, "source_arg_set_id", set);
  if (set == TSP_NULL || !track->kind->counter) return;
  tsp_interner *strings = &draft->scribe.strings;
  tsp_arg arg;
  if (tsp_args_find(&draft->trace->args, set, tsp_intern_text(strings, "description"), &arg) &&
      arg.type == TSP_ARG_STRING)
    add_fact(known, "description", tsp_string_cell((tsp_strid)arg.value));
  if (tsp_args_find(&draft->trace->args, set, tsp_intern_text(strings, "is_timebase"), &arg))
    add_fact(known, "is_timebase", arg.value);
}

void tsp_track_write(tsp_draft *draft, const tsp_track *track) {
  const tsp_track_kind *kind = track->kind;
  tsp_draft_set_input(draft, track->input);
  facts known = {.count = 0};
  add_fact(&known, "id", draft->tables[TSP_TABLE_track].row_count);
  add_fact(&known, "name", tsp_string_cell(track->name));
  add_fact(&known, "type", tsp_intern_text(&draft->scribe.strings, kind->type));
  add_fact(&known, "unit", tsp_string_cell(track->unit));
  add_fact(&known, "parent_id", tsp_row_cell(track->parent));
  add_fact(&known, "track_group_id", tsp_row_cell(track->group));
  add_fact(&known, "machine_id", tsp_draft_machine(draft));
  add_source_args(draft, track, &known);
  add_dimensions(draft, track, &known);

  add_row(&draft->tables[TSP_TABLE_track], &known);
  if (kind->counter) add_row(&draft->tables[TSP_TABLE_counter_track], &known);
  for (size_t i = 0; i < TSP_COUNT_OF(owners); i++)
    if (owners[i].counter == kind->counter && fact(&known, owners[i].dimension) != TSP_NULL)
      add_row(&draft->tables[owners[i].table], &known);
}

void tsp_cpu_write(tsp_draft *draft, size_t number, const tsp_cpu *cpu) {
  tsp_builder *table = &draft->tables[TSP_TABLE_cpu];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_cpu_cpu, (tsp_cell)number);
  tsp_builder_set(table, row, TSP_COL_cpu_cluster_id, cpu->cluster_id);
  tsp_builder_set_string(table, row, TSP_COL_cpu_processor, cpu->processor);
  tsp_builder_set(table, row, TSP_COL_cpu_machine_id, 0);
  tsp_builder_set(table, row, TSP_COL_cpu_capacity, cpu->capacity);
  tsp_draft_attach_args(draft, table, row, TSP_COL_cpu_arg_set_id, tsp_buffer_str(&cpu->args));
}
