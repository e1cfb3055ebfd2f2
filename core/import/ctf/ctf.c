#include "core/import/ctf/ctf.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/import/ctf/jobs.h"
#include "core/import/ctf/reader.h"
#include "core/import/ctf/stats.h"
#include "core/kernel/machine.h"
#include "core/kernel/scheduler/task_state.h"
#include "core/track/clocks.h"

/* Until 2.10.12, sched_switch had the scheduler's own bits, whatever the kernel reported. */
enum { FIRST_WITH_REPORTED_STATES = 21012, MOST_NAMED_STRAYS = 10 };

TSP_CTF_STATS(TSP_DEFINE_STAT)
static const tsp_stat *const stats[] = {TSP_CTF_STATS(TSP_LIST_STAT) NULL};

static void *open_folder(const tsp_import *import) {
  return tsp_ctf_handler_new(import);
}

static void set_metadata(tsp_trackers *trackers, const char *name, const char *value) {
  if (*value)
    tsp_metadata_text(&trackers->metadata, TSP_METADATA_SINGLE, tsp_str_of(name),
                      tsp_str_of(value));
}

static void describe_kernel(tsp_trackers *trackers, const tsp_ctf_trace *trace) {
  tsp_machine *machine = tsp_machine_of(trackers);
  char *rest = NULL;
  machine->major = (unsigned)strtoul(trace->kernel_release, &rest, 10);
  machine->minor = *rest ? (unsigned)strtoul(rest + 1, NULL, 10) : 0;
  if (!machine->major) return;
  bool reports = machine->major > 4 || (machine->major == 4 && machine->minor >= 14);
  if (reports && trace->tracer_version >= FIRST_WITH_REPORTED_STATES)
    tsp_set_kernel_version(trackers, machine->major, machine->minor);
  else
    tsp_use_inner_task_states(trackers, machine->major, machine->minor);
}

/* Only a trace of the kernel states its release, without which a host cannot be compared. LTTng
 * gives its clock the boot's id. */
static void describe(tsp_trackers *trackers, const tsp_ctf_trace *trace) {
  tsp_origin *origin = trackers->origin;
  if (trace->is_monotonic) origin->base = TSP_TIME_MONOTONIC;
  if (trace->is_monotonic && tsp_str_starts_with(tsp_str_of(trace->tracer), TSP_STR("lttng")))
    (void)snprintf(origin->boot_id, sizeof origin->boot_id, "%s", trace->clock_uuid);
  if (*trace->hostname && *trace->kernel_release)
    (void)snprintf(origin->host, sizeof origin->host, "%s %s", trace->hostname,
                   trace->kernel_release);
  set_metadata(trackers, "system_release", trace->kernel_release);
  if (trace->is_kernel) describe_kernel(trackers, trace);
}

static tsp_status read_folder(void *importer, tsp_error *err) {
  tsp_ctf_handler *handler = importer;
  const tsp_import *import = handler->import;
  TSP_TRY(tsp_ctf_reader_prepare(err));
  tsp_ctf_traces traces = tsp_ctf_find_traces(import->memory, import->path, import->options->root);
  if (traces.list.count == 0)
    return tsp_fail(err, TSP_BAD_INPUT, "its metadata is a link out of the root, or is not CTF's");
  tsp_draft *draft = &import->trackers->draft;
  for (size_t i = 0; i < TSP_MIN(traces.strays.count, MOST_NAMED_STRAYS); i++)
    tsp_draft_warn(draft, "%s was skipped: it is in a CTF trace, and is no stream that may be read",
                   tsp_ctf_shown_path(import, traces.strays.items[i]));
  tsp_stats_add(&draft->scribe.stats, &tsp_stat_input_skipped, TSP_NO_INDEX,
                (int64_t)traces.strays.count);
  for (size_t i = 0; i < traces.list.count; i++) {
    const tsp_ctf_trace *trace = &traces.list.items[i];
    describe(import->trackers, trace);
    if (!trace->mended_metadata.size) continue;
    tsp_stats_add(&draft->scribe.stats, &tsp_stat_ctf_damaged_parts, TSP_NO_INDEX, 1);
    tsp_draft_warn(draft, "CTF %s is cut off or damaged: only its whole declarations are used",
                   tsp_ctf_shown_path(import, trace->metadata.path));
  }
  return tsp_ctf_run_jobs(handler, &traces, err);
}

/* Among several captures, the loader chooses whose wall clock SQL shows. */
static void finish(void *importer) {
  tsp_trackers *trackers = ((tsp_ctf_handler *)importer)->import->trackers;
  if (!trackers->draft.has_several && trackers->origin->anchors[TSP_TIME_WALL].known)
    tsp_clocks_add_wall_row(&trackers->draft, 0, trackers->origin->anchors[TSP_TIME_WALL].ahead);
}

const tsp_format tsp_ctf_format = {
    .name = "ctf",
    .title = "LTTng CTF",
    .stats = stats,
    .open = open_folder,
    .finish = finish,
    .detect_folder = tsp_ctf_is_session,
    .read_folder = read_folder,
};
