/* One file or stream is loaded as it arrives. Anything else, and an archive once it has arrived, is
 * a set of files: those are found, probed to learn which share a boot, and then read in turn.
 *
 * Each public call is one guarded step, whose failure is kept. */
#include "core/load/loader.h"

#include <stdlib.h>

#include "core/base/spill.h"
#include "core/input/file.h"
#include "core/input/folder.h"
#include "core/load/assembly.h"

struct tsp_loader {
  tsp_load_options options;
  tsp_import_progress listener;
  tsp_load_progress progress;
  atomic_bool cancelled;
  tsp_workspace workspace;
  tsp_inputs found;
  tsp_assembly assembly, probe;

  tsp_input streamed;
  tsp_placement streamed_placement;
  tsp_stream *stream; /* NULL until it is opened. */
  bool has_paths;

  /* The arguments of the step. */
  tsp_str appended;
  tsp_trace_paths paths;

  unsigned spill_failures; /* Before this load. */
  tsp_status status;
  tsp_error err;
};

static void abandon(tsp_loader *loader) {
  tsp_assembly_release(&loader->probe);
  tsp_assembly_release(&loader->assembly);
  tsp_memory_free(loader->workspace.memory);
  loader->workspace.memory = NULL;
}

static tsp_status run_step(tsp_loader *loader, tsp_status (*step)(void *, tsp_error *),
                           tsp_error *err) {
  if (loader->status == TSP_OK) {
    loader->status = tsp_guard(step, loader, &loader->err);
    if (loader->status == TSP_NO_MEMORY && tsp_spill_explain(loader->spill_failures, &loader->err))
      loader->status = TSP_OVER_LIMIT;
  }
  if (loader->status == TSP_OK) return TSP_OK;
  *err = loader->err;
  abandon(loader);
  return loader->status;
}

static tsp_status report_progress(void *context, double share_in_tables, tsp_error *err) {
  tsp_loader *loader = context;
  if (atomic_load(&loader->cancelled))
    return tsp_fail(err, TSP_CANCELLED, "the load was cancelled");
  loader->progress.share_in_tables = share_in_tables;
  if (loader->options.on_progress)
    loader->options.on_progress(loader->options.progress_context, &loader->progress);
  return TSP_OK;
}

static tsp_status note_bytes(tsp_import_progress *listener, uint64_t more_bytes, tsp_error *err) {
  tsp_loader *loader = TSP_CONTAINER_OF(listener, tsp_loader, listener);
  loader->progress.bytes_read += more_bytes;
  if (loader->stream) loader->workspace.given_bytes += more_bytes;
  return report_progress(loader, 0, err);
}

static tsp_status open_stream(tsp_loader *loader, tsp_error *err) {
  if (loader->stream) return TSP_OK;
  TSP_TRY(tsp_assembly_start(&loader->assembly, &loader->streamed, &loader->streamed_placement, 1,
                             err));
  loader->stream = tsp_source_stream(tsp_assembly_open(&loader->assembly, 0));
  return TSP_OK;
}

static tsp_status append_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  TSP_TRY(open_stream(loader, err));
  return loader->stream->write(loader->stream, loader->appended, err);
}

static tsp_status read_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  const char *first = loader->paths.items[0];
  tsp_path_facts facts = {.kind = TSP_PATH_OTHER};
  if (strcmp(first, "-") != 0) TSP_TRY(tsp_path_examine(first, &facts, err));
  loader->has_paths = loader->paths.count > 1 || facts.kind == TSP_PATH_FOLDER;
  for (size_t i = 0; loader->has_paths && i < loader->paths.count; i++)
    TSP_TRY(tsp_inputs_add(&loader->found, loader->paths.items[i], err));
  if (loader->has_paths) return TSP_OK;

  loader->streamed.name = first;
  if (facts.kind == TSP_PATH_FILE) {
    loader->streamed.path = first;
    loader->streamed.modified = facts.modified;
    loader->progress.bytes_total = facts.size;
  }
  TSP_TRY(open_stream(loader, err));
  return tsp_file_stream(first, loader->stream, err);
}

/* Whether `wanted` is the name, or whole parts of it: its end, or a folder or archive around it. */
static bool names(const char *wanted, const char *name) {
  wanted += strncmp(wanted, "./", 2) == 0 ? 2 : 0;
  size_t size = strlen(wanted);
  while (size > 1 && wanted[size - 1] == '/') size--;
  for (const char *at = name; *at; at++)
    if ((at == name || at[-1] == '/') && strncmp(at, wanted, size) == 0 &&
        (at[size] == '\0' || at[size] == '/'))
      return true;
  return false;
}

static tsp_status apply_shifts(const tsp_load_options *options, const tsp_input *inputs,
                               tsp_placement *placements, size_t count, tsp_error *err) {
  for (size_t s = 0; s < options->clock_offset_count; s++) {
    const tsp_clock_offset *shift = &options->clock_offsets[s];
    bool is_used = false;
    for (size_t i = 0; i < count; i++) {
      if (!names(shift->file, inputs[i].name)) continue;
      is_used = placements[i].has_shift = true;
      placements[i].shift = shift->ns;
    }
    if (!is_used && !options->is_upload && !options->root && inputs[0].format)
      return tsp_fail(err, TSP_BAD_INPUT, "--clock-offset names %s, which is not among the inputs",
                      shift->file);
  }
  return TSP_OK;
}

static tsp_status probe(tsp_loader *loader, tsp_input input, tsp_placement *placement,
                        tsp_error *err) {
  TSP_TRY(tsp_assembly_start(&loader->probe, &input, placement, 1, err));
  tsp_status status = tsp_assembly_read(&loader->probe, 0, err);
  tsp_assembly_release(&loader->probe);
  return tsp_is_input_fault(status) ? TSP_OK : status; /* The real load will tell. */
}

static tsp_status refuse_all(const tsp_input *first, size_t count, tsp_error *err) {
  if (count == 0) return tsp_fail(err, TSP_BAD_INPUT, "no capture was found: there are no files");
  return tsp_fail(err, TSP_BAD_INPUT, "no capture could be read. %s: %s%s", first->name,
                  first->problem, count > 1 ? "; the rest fail too" : "");
}

static tsp_status read_captures(tsp_loader *loader, tsp_error *err) {
  tsp_memory *memory = loader->workspace.memory;
  tsp_input *inputs = loader->found.captures.items;
  size_t count = loader->found.captures.count;
  if (count == 0) return refuse_all(loader->found.skipped.items, loader->found.skipped.count, err);
  tsp_placement *placements = tsp_alloc(memory, count * sizeof *placements);
  TSP_TRY(apply_shifts(&loader->options, inputs, placements, count, err));
  loader->progress = (tsp_load_progress){0};
  for (size_t i = 0; i < count; i++) {
    loader->progress.bytes_total += inputs[i].size;
    if (count > 1 && loader->options.boots == TSP_BOOTS_AS_FOUND)
      TSP_TRY(probe(loader, inputs[i], &placements[i], err));
  }
  tsp_find_boots(placements, count, loader->options.boots);

  TSP_TRY(tsp_assembly_start(&loader->assembly, inputs, placements, count, err));
  size_t failures = 0;
  for (size_t i = 0; i < count; i++) {
    tsp_status status = tsp_assembly_read(&loader->assembly, i, err);
    if (status == TSP_OK) continue;
    if (!tsp_is_input_fault(status)) return status;
    inputs[i].problem = tsp_path_join(memory, "", err->message);
    failures++;
  }
  return failures == count ? refuse_all(inputs, count, err) : TSP_OK;
}

static tsp_status end_stream(tsp_loader *loader, tsp_error *err) {
  tsp_input *input = &loader->streamed;
  tsp_content content;
  TSP_TRY(open_stream(loader, err));
  TSP_TRY(tsp_assembly_end(&loader->assembly, 0, &content, err));
  loader->stream = NULL;
  input->size = TSP_MAX(loader->progress.bytes_read, loader->progress.bytes_total);
  if (!content.archive)
    return apply_shifts(&loader->options, input, &loader->streamed_placement, 1, err);
  tsp_assembly_release(&loader->assembly);
  loader->has_paths = true;
  loader->workspace.given_bytes = input->size;
  return tsp_inputs_add_archive(&loader->found, input->name, content.archive, err);
}

static tsp_status finish_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  if (!loader->has_paths) TSP_TRY(end_stream(loader, err));
  if (loader->has_paths) TSP_TRY(read_captures(loader, err));
  TSP_TRY(tsp_assembly_finish(&loader->assembly, &loader->found, report_progress, loader, err));
  loader->assembly.trace->input_bytes = loader->progress.bytes_read;
  return report_progress(loader, 1, err);
}

tsp_status tsp_loader_new(const tsp_load_options *options, tsp_loader **out, tsp_error *err) {
  tsp_loader *loader = calloc(1, sizeof *loader);
  tsp_memory *memory = loader ? tsp_memory_new() : NULL;
  if (!memory) {
    free(loader);
    return tsp_fail_no_memory(err);
  }
  if (options->max_memory) tsp_spill_set_limit(options->max_memory, NULL);
  loader->spill_failures = tsp_spill_failures();
  loader->options = *options;
  loader->listener.note = note_bytes;
  loader->streamed.name = "-";
  loader->workspace = (tsp_workspace){memory, .options = &loader->options};
  loader->found = (tsp_inputs){&loader->workspace, .progress = &loader->listener};
  loader->assembly = (tsp_assembly){&loader->workspace, &loader->listener, .is_probe = false};
  loader->probe = (tsp_assembly){&loader->workspace, &loader->listener, .is_probe = true};
  *out = loader;
  return TSP_OK;
}

void tsp_loader_free(tsp_loader *loader) {
  if (loader) abandon(loader);
  free(loader);
}

tsp_status tsp_loader_append(tsp_loader *loader, tsp_str bytes, tsp_error *err) {
  loader->appended = bytes.size ? bytes : TSP_STR("");
  return run_step(loader, append_step, err);
}

tsp_status tsp_loader_read(tsp_loader *loader, tsp_trace_paths paths, tsp_error *err) {
  loader->paths = paths;
  return run_step(loader, read_step, err);
}

tsp_status tsp_loader_finish(tsp_loader *loader, tsp_trace **out, tsp_error *err) {
  TSP_TRY(run_step(loader, finish_step, err));
  *out = tsp_trace_retain(loader->assembly.trace);
  abandon(loader);
  loader->status = tsp_fail(&loader->err, TSP_BAD_INPUT, "the trace is already complete");
  return TSP_OK;
}

void tsp_loader_cancel(tsp_loader *loader) {
  atomic_store(&loader->cancelled, true);
}
