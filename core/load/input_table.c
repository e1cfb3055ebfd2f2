#include "core/load/input_table.h"

#include "core/track/clocks.h"

enum { MOST_WARNINGS_OF_A_KIND = 20 };

typedef struct writer {
  tsp_assembly *assembly;
  tsp_draft *draft;
  tsp_builder *table;
  tsp_buffer text;
  size_t skipped, unaligned, assumed;
} writer;

static void set_text(writer *self, tsp_row row, size_t column, const char *text) {
  tsp_builder_set_string(self->table, row, column,
                         text && *text ? tsp_intern_text(&self->draft->scribe.strings, text) : 0);
}

static tsp_row add_row(writer *self, const tsp_input *input) {
  tsp_row row = tsp_builder_add(self->table);
  set_text(self, row, TSP_COL_trace_input_name, input->name);
  set_text(self, row, TSP_COL_trace_input_format, input->format ? input->format->name : NULL);
  set_text(self, row, TSP_COL_trace_input_problem, input->problem);
  if (!input->problem) return row;
  tsp_stats_add(&self->draft->scribe.stats, &tsp_stat_input_skipped, TSP_NO_INDEX, 1);
  if (self->skipped++ < MOST_WARNINGS_OF_A_KIND)
    tsp_draft_warn(self->draft, "%s: skipped: %s", input->name, input->problem);
  return row;
}

static const char *describe_alignment(writer *self, const tsp_placement *capture) {
  const tsp_placement *other = &self->assembly->placements[capture->aligned_with];
  const char *other_name = self->assembly->inputs[capture->aligned_with].name;
  const char *source = capture->origin.anchor_source;
  tsp_buffer *text = &self->text;
  text->size = 0;
  switch (capture->alignment) {
    case TSP_ALIGNED_AS_REFERENCE: tsp_buffer_printf(text, "reference"); break;
    case TSP_ALIGNED_BY_BOOT_CLOCK:
      tsp_buffer_printf(text, "boot clock, shared with %s", other_name);
      break;
    case TSP_ALIGNED_BY_WALL_CLOCK:
      tsp_buffer_printf(text, "wall clock, from %s, against %s", source ? source : "its timestamps",
                        other_name);
      break;
    case TSP_ALIGNED_BY_ASSUMED_BOOT:
      tsp_buffer_printf(text, "boot clock, assumed to be shared with %s", other_name);
      break;
    case TSP_NOT_ALIGNED:
      if (capture->has_shift && other == capture) return "--clock-offset";
      tsp_buffer_printf(text, "none%s%s", other == capture ? "" : ", but in step with ",
                        other == capture ? "" : other_name);
      break;
    case TSP_UNTIMED: return "untimed";
  }
  if (capture->has_shift) tsp_buffer_printf(text, ", then --clock-offset");
  return (const char *)text->data;
}

static void warn_of_alignment(writer *self, size_t index) {
  const tsp_assembly *assembly = self->assembly;
  const tsp_placement *capture = &assembly->placements[index];
  const char *name = assembly->inputs[index].name;
  if (capture->has_shift || capture->alignment == TSP_UNTIMED) return;
  if (capture->alignment == TSP_NOT_ALIGNED) {
    tsp_stats_add(&self->draft->scribe.stats, &tsp_stat_input_not_aligned, TSP_NO_INDEX, 1);
    if (self->unaligned++ < MOST_WARNINGS_OF_A_KIND)
      tsp_draft_warn(self->draft,
                     "%s: cannot be aligned: nothing ties its clock to the others'. "
                     "Use --clock-offset %s=DURATION",
                     name, name);
  } else if (capture->alignment == TSP_ALIGNED_BY_ASSUMED_BOOT) {
    if (self->assumed++ < MOST_WARNINGS_OF_A_KIND)
      tsp_draft_warn(self->draft,
                     "%s: cannot be aligned for certain: it was taken to count from the same boot "
                     "as %s. Confirm that with --boots same, or use --clock-offset %s=DURATION",
                     name, assembly->inputs[capture->aligned_with].name, name);
  }
}

static void warn_of_assumption(writer *self, size_t index) {
  const tsp_placement *capture = &self->assembly->placements[index];
  const char *name = self->assembly->inputs[index].name;
  if (capture->origin.assumption && !capture->has_shift &&
      self->assumed++ < MOST_WARNINGS_OF_A_KIND)
    tsp_draft_warn(self->draft, "%s: %s", name, capture->origin.assumption);
}

static void add_capture(writer *self, size_t index) {
  static const char *const clocks[TSP_TIME_BASES] = {NULL,        "REALTIME",      "BOOTTIME",
                                                     "MONOTONIC", "MONOTONIC_RAW", "SCHEDULER"};
  const tsp_input *input = &self->assembly->inputs[index];
  const tsp_placement *capture = &self->assembly->placements[index];
  tsp_row row = add_row(self, input);
  if (input->problem) return;
  if (!input->is_folder)
    tsp_builder_set(self->table, row, TSP_COL_trace_input_size, (tsp_cell)input->size);
  set_text(self, row, TSP_COL_trace_input_clock, clocks[capture->origin.base]);
  tsp_builder_set(self->table, row, TSP_COL_trace_input_offset_ns, capture->offset);
  set_text(self, row, TSP_COL_trace_input_alignment, describe_alignment(self, capture));
  tsp_builder_set(self->table, row, TSP_COL_trace_input_machine_id, capture->boot);
  set_text(self, row, TSP_COL_trace_input_same_boot_by, capture->boot_reason);
  set_text(self, row, TSP_COL_trace_input_host, capture->origin.host);
  set_text(self, row, TSP_COL_trace_input_assumption, capture->origin.assumption);
}

/* Lets SQL show wall times, if the reference knows them and no capture has said so. */
static void add_wall_snapshot(tsp_assembly *assembly, size_t index) {
  const tsp_placement *capture = &assembly->placements[index];
  const tsp_origin *origin = &capture->origin;
  if (capture->alignment != TSP_ALIGNED_AS_REFERENCE ||
      assembly->trackers->draft.tables[TSP_TABLE_clock_snapshot].row_count > 0)
    return;
  if (origin->base == TSP_TIME_WALL || origin->anchors[TSP_TIME_WALL].known)
    tsp_clocks_add_wall_row(
        &assembly->trackers->draft, capture->first,
        tsp_saturated_sum(capture->first, origin->anchors[TSP_TIME_WALL].ahead));
}

void tsp_input_table_write(tsp_assembly *assembly, const tsp_inputs *found) {
  tsp_draft *draft = &assembly->trackers->draft;
  writer self = {assembly, draft, &draft->tables[TSP_TABLE_trace_input],
                 .text.memory = draft->memory};
  size_t timed = 0;
  for (size_t i = 0; i < assembly->count; i++)
    timed += assembly->placements[i].alignment != TSP_UNTIMED;
  for (size_t i = 0; i < assembly->count; i++) {
    tsp_captures_enter(assembly->turns, i);
    if (assembly->inputs[i].format) add_capture(&self, i);
    if (timed > 1) warn_of_alignment(&self, i);
    warn_of_assumption(&self, i);
    if (assembly->count > 1) add_wall_snapshot(assembly, i);
  }
  tsp_captures_enter(assembly->turns, 0);
  for (size_t i = 0; i < found->skipped.count; i++) add_row(&self, &found->skipped.items[i]);
  if (TSP_MAX(self.skipped, TSP_MAX(self.unaligned, self.assumed)) > MOST_WARNINGS_OF_A_KIND)
    tsp_draft_warn(draft, "There are more such inputs: see the table trace_input");
}
