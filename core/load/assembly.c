#include "core/load/assembly.h"

#include "core/import/registry.h"
#include "core/input/file.h"
#include "core/kernel/kernel.h"
#include "core/load/input_table.h"
#include "core/track/clocks.h"
#include "core/track/skim.h"

/* How long a capture is taken to be when a probe has seen only its start. */
#define UNSEEN_LENGTH_NS 3600000000000LL

tsp_status tsp_assembly_start(tsp_assembly *self, tsp_input *inputs, tsp_placement *placements,
                              size_t count, tsp_error *err) {
  self->inputs = inputs;
  self->placements = placements;
  self->count = count;
  TSP_TRY(tsp_trace_new(&self->trace, err));
  self->memory = tsp_memory_new();
  if (!self->memory) return tsp_fail_no_memory(err);
  self->sorters = tsp_alloc(self->memory, count * sizeof(tsp_sorter));
  self->sources = tsp_alloc(self->memory, count * sizeof(tsp_source *));
  unsigned *boots = tsp_alloc(self->memory, count * sizeof *boots);
  for (size_t i = 0; i < count; i++) {
    boots[i] = placements[i].boot;
    self->sorters[i].memory = self->memory;
  }
  self->trackers = TSP_NEW(self->memory, tsp_trackers);
  tsp_trackers_init(self->trackers, self->trace, self->memory);
  self->turns = tsp_captures_new(self->trackers, boots, count);

  tsp_stats *stats = &self->trackers->draft.scribe.stats;
  tsp_stats_declare(stats, tsp_common_stats);
  for (const tsp_format *const *format = tsp_formats; *format; format++)
    tsp_stats_declare(stats, (*format)->stats);
  tsp_kernel_declare_stats(stats);
  return TSP_OK;
}

void tsp_assembly_release(tsp_assembly *self) {
  tsp_memory_free(self->memory); /* First, since it stops the threads that fill the trace. */
  tsp_trace_release(self->trace);
  *self = (tsp_assembly){self->workspace, self->progress, .is_probe = self->is_probe};
}

tsp_source *tsp_assembly_open(tsp_assembly *self, size_t index) {
  tsp_captures_enter(self->turns, index);
  tsp_import *import = TSP_NEW(self->memory, tsp_import);
  *import = (tsp_import){.memory = self->memory,
                         .options = self->workspace->options,
                         .trackers = self->trackers,
                         .sorter = &self->sorters[index],
                         .path = self->inputs[index].path,
                         .modified = self->inputs[index].modified,
                         .is_probe = self->is_probe,
                         .progress = self->progress};
  return self->sources[index] = tsp_source_new(import, self->workspace);
}

tsp_status tsp_assembly_end(tsp_assembly *self, size_t index, tsp_content *out, tsp_error *err) {
  TSP_TRY(tsp_source_end(self->sources[index], out, err));
  self->inputs[index].format = out->format;
  tsp_placement *placement = &self->placements[index];
  tsp_sorter_span(&self->sorters[index], &placement->first, &placement->last);
  tsp_clocks_describe(self->trackers, placement->first);
  placement->origin = *self->trackers->origin;
  if (self->is_probe && out->size > TSP_PROBE_BYTES)
    placement->last = tsp_saturated_sum(placement->last, UNSEEN_LENGTH_NS);
  return TSP_OK;
}

tsp_status tsp_assembly_read(tsp_assembly *self, size_t index, tsp_error *err) {
  const tsp_input *input = &self->inputs[index];
  tsp_source *source = tsp_assembly_open(self, index);
  tsp_status status = input->is_folder
                          ? tsp_source_read_folder(source, input->format, err)
                          : tsp_file_stream(input->path, tsp_source_stream(source), err);
  tsp_content content;
  if (status == TSP_OK) status = tsp_assembly_end(self, index, &content, err);
  if (status == TSP_OK) return TSP_OK;
  tsp_source_stop(source);
  self->sorters[index].runs.count = 0;
  self->placements[index].first = self->placements[index].last = 0;
  return status;
}

static void enter(void *turns, size_t index) {
  tsp_captures_enter(turns, index);
}

static void start_window(tsp_assembly *self, const tsp_window *window) {
  tsp_draft *draft = &self->trackers->draft;
  draft->window = window;
  int64_t offset = draft->offsets[0];
  for (size_t i = 1; i < self->count; i++)
    if (draft->offsets[i] != offset) return; /* A block may mix captures. */
  tsp_window own = *window;
  if (own.from != INT64_MIN) own.from = tsp_saturated_difference(own.from, offset);
  if (own.to != INT64_MAX) own.to = tsp_saturated_difference(own.to, offset);
  tsp_skim_start(draft, own);
}

tsp_status tsp_assembly_finish(tsp_assembly *self, const tsp_inputs *found,
                               tsp_sorter_observer *observe, void *context, tsp_error *err) {
  tsp_trackers *trackers = self->trackers;
  const tsp_load_options *options = self->workspace->options;
  tsp_align(self->placements, self->count, options->boots);
  for (size_t i = 0; i < self->count; i++)
    trackers->draft.offsets[i] = self->sorters[i].offset = self->placements[i].offset;
  tsp_drain drain = {self->sorters, self->count, enter, self->turns, observe, context};
  if (options->has_window) start_window(self, &options->window);
  TSP_TRY(tsp_sorter_drain(&drain, err));
  trackers->draft.window = NULL;

  for (size_t i = 0; i < self->count; i++) {
    tsp_captures_enter(self->turns, i);
    tsp_source_finish(self->sources[i]);
  }
  tsp_input_table_write(self, found);
  /* Trackers that all captures share are the first's, so it is the last to finish. */
  for (size_t i = self->count; i-- > 0;) {
    tsp_captures_enter(self->turns, i);
    tsp_trackers_finish_capture(trackers);
  }
  for (size_t i = 0; i < self->count; i++) {
    tsp_captures_enter(self->turns, i);
    tsp_draft_write_stats(&trackers->draft, self->count > 1 ? self->inputs[i].name : NULL);
  }
  tsp_trackers_finish(trackers);
  return TSP_OK;
}
