/* One file or stream is loaded as it arrives. Anything else, and an archive once it has arrived, is
 * a set of files: those are found, probed to learn which share a boot, and then read in turn.
 *
 * With a cache, paths are first looked up there, and what had to be parsed is then saved.
 *
 * Each public call is one guarded step, whose failure is kept. */
#include "core/load/loader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/spill.h"
#include "core/base/system.h"
#include "core/base/time_zone.h"
#include "core/cache/cache.h"
#include "core/input/file.h"
#include "core/input/folder.h"
#include "core/load/assembly.h"
#include "core/load/crop.h"
#include "core/store/cold_index.h"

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

  tsp_cache_entry *entry; /* NULL without a cache. */
  tsp_trace *trace;       /* NULL until all its tables are there. */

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
  tsp_trace_release(loader->trace);
  loader->trace = NULL;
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

/* Takes the trace from the cache, or else starts to note what its entry will depend on. */
static void consult_cache(tsp_loader *loader) {
  tsp_memory *memory = loader->workspace.memory;
  tsp_load_options *options = &loader->options;
  loader->entry = tsp_cache_entry_of(memory, options, loader->paths.items, loader->paths.count);
  loader->trace = tsp_cache_open(loader->entry);
  if (loader->trace) return;
  options->witness = tsp_witness_new(memory);
  for (size_t i = 0; i < loader->paths.count; i++)
    tsp_witness_note_input(options->witness, loader->paths.items[i]);
  if (options->timezone)
    tsp_witness_note(options->witness, tsp_time_zone_path(memory, options->timezone));
}

static tsp_status read_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  if (loader->options.cache_folder) consult_cache(loader);
  if (loader->trace) return TSP_OK;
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
  while (size > 1 && tsp_is_separator(wanted[size - 1])) size--;
  for (const char *at = name; *at; at++)
    if ((at == name || tsp_is_separator(at[-1])) && strncmp(at, wanted, size) == 0 &&
        (at[size] == '\0' || tsp_is_separator(at[size])))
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
    if (status == TSP_IO_ERROR) tsp_witness_spoil(loader->options.witness); /* It may pass. */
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

static void add_problem(tsp_trace *trace, const char *line) {
  tsp_buffer text = {.memory = trace->memory};
  tsp_buffer_printf(&text, "%s%s\n", trace->problems, line);
  trace->problems = (const char *)text.data;
}

static void crop(tsp_loader *loader) {
  tsp_window window = loader->options.window;
  tsp_window whole = tsp_crop(loader->trace, window, loader->workspace.memory);
  if (whole.to == 0 || (window.from <= whole.to && window.to > whole.from)) return;
  tsp_error warning;
  tsp_error_set(&warning,
                "--time-range lies outside the trace, whose times go from %" PRId64 " to %" PRId64,
                whole.from, whole.to);
  add_problem(loader->trace, warning.message);
}

static tsp_status save(void *context, tsp_error *err) {
  const tsp_loader *loader = context;
  return tsp_cache_save(loader->entry, loader->options.witness, loader->trace, err);
}

static tsp_status parse_rest(tsp_loader *loader, tsp_error *err) {
  if (!loader->has_paths) TSP_TRY(end_stream(loader, err));
  if (loader->has_paths) TSP_TRY(read_captures(loader, err));
  TSP_TRY(tsp_assembly_finish(&loader->assembly, &loader->found, report_progress, loader, err));
  loader->trace = tsp_trace_retain(loader->assembly.trace);
  loader->trace->input_bytes = loader->progress.bytes_read;
  tsp_assembly_release(&loader->assembly);
  tsp_cold_index_dissolve(&loader->trace->strings);
  tsp_cold_index_dissolve(&loader->trace->args.shapes);
  if (loader->options.has_window) crop(loader);
  if (loader->entry && tsp_guard(save, loader, err) != TSP_OK) {
    tsp_error_set(err, "cannot write to the cache in %s: %s", loader->entry->folder, err->message);
    add_problem(loader->trace, err->message);
  }
  return TSP_OK;
}

static tsp_status finish_step(void *context, tsp_error *err) {
  tsp_loader *loader = context;
  if (!loader->trace) TSP_TRY(parse_rest(loader, err));
  return report_progress(loader, 1, err);
}

tsp_status tsp_loader_new(const tsp_load_options *options, tsp_loader **out, tsp_error *err) {
  tsp_loader *loader = calloc(1, sizeof *loader);
  tsp_memory *memory = loader ? tsp_memory_new() : NULL;
  if (!memory) {
    free(loader);
    return tsp_fail_no_memory(err);
  }
  if (options->cache_folder) tsp_cache_make_folder(options->cache_folder);
  if (options->max_memory) tsp_spill_set_limit(options->max_memory, options->cache_folder);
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
  *out = tsp_trace_retain(loader->trace);
  abandon(loader);
  loader->status = tsp_fail(&loader->err, TSP_BAD_INPUT, "the trace is already complete");
  return TSP_OK;
}

void tsp_loader_cancel(tsp_loader *loader) {
  atomic_store(&loader->cancelled, true);
}
