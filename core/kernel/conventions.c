#include "core/kernel/conventions.h"

TSP_DEFINE_STAT(kernel_trackevent_format_error, ERROR, ANALYSIS,
                "Kernel track events whose type is not B, E or I")

typedef enum scope { THREAD, PROCESS, CPU, CUSTOM } scope;

#define KIND(type, is_counter, owner)                             \
  {                                                               \
    "kernel_trackevent_" type, is_counter, "{2}", .dimensions = { \
      {owner},                                                    \
      {"tracepoint", TSP_ARG_STRING},                             \
      {"name", TSP_ARG_STRING}                                    \
    }                                                             \
  }
#define KINDS(type, owner) \
  { KIND(type "_slice", false, owner), KIND(type "_counter", true, owner) }

static const tsp_track_kind kinds[][2] = {
    [THREAD] = KINDS("thread", "utid"),
    [PROCESS] = KINDS("process", "upid"),
    [CPU] = KINDS("cpu", "cpu"),
    [CUSTOM] = KINDS("custom", "scope"),
};

typedef struct track_event {
  bool has_type, has_value;
  int64_t type, value, owner;
  scope scope;
  tsp_strid track_name, slice_name;
} track_event;

static void read_number(track_event *found, tsp_str key, int64_t value) {
  if (tsp_str_is(key, "track_event_type")) {
    found->has_type = true;
    found->type = value;
  } else if (tsp_str_is(key, "counter_value")) {
    found->has_value = true;
    found->value = value;
  } else if (tsp_str_starts_with(key, TSP_STR("scope_"))) {
    found->owner = value;
    found->scope = CUSTOM;
    if (tsp_str_is(key, "scope_tgid")) found->scope = PROCESS;
    if (tsp_str_is(key, "scope_cpu")) found->scope = CPU;
  }
}

static track_event read_fields(const tsp_trace *trace, const tsp_kernel_event *event) {
  track_event found = {.track_name = event->name};
  tsp_arg_reader fields = tsp_args_unpack(&trace->args, event->args.data);
  for (tsp_arg field; tsp_args_next(&fields, &field);) {
    tsp_str key = tsp_pool_text(&trace->strings, field.name.key);
    if (field.type == TSP_ARG_INT || field.type == TSP_ARG_UINT)
      read_number(&found, key, field.value);
    else if (field.type == TSP_ARG_STRING && tsp_str_is(key, "track_name"))
      found.track_name = (tsp_strid)field.value;
    else if (field.type == TSP_ARG_STRING && tsp_str_is(key, "slice_name"))
      found.slice_name = (tsp_strid)field.value;
  }
  return found;
}

void tsp_apply_conventions(tsp_trackers *trackers, const tsp_kernel_event *event) {
  if (!event->args.size) return;
  track_event found = read_fields(trackers->draft.trace, event);
  bool is_slice = found.has_type && found.slice_name;
  if (!is_slice && !found.has_value) return;
  int64_t dimensions[TSP_MOST_DIMENSIONS] = {found.owner, event->name, found.track_name};
  if (found.scope == THREAD) dimensions[0] = tsp_thread_of(&trackers->processes, event->tid);
  if (found.scope == PROCESS) dimensions[0] = tsp_process_of(&trackers->processes, found.owner);
  tsp_row track = tsp_track_of(&trackers->tracks, &kinds[found.scope][!is_slice], dimensions, NULL);
  tsp_slice_event slice = {event->ts, track, .name = found.slice_name};
  if (!is_slice)
    tsp_draft_add_counter(&trackers->draft, event->ts, track, (double)found.value);
  else if (found.type == 'B')
    tsp_slice_begin(&trackers->slices, &slice);
  else if (found.type == 'E')
    tsp_slice_end(&trackers->slices, &(tsp_slice_event){event->ts, .track = track});
  else if (found.type == 'I')
    tsp_slice_complete(&trackers->slices, &slice, 0, NULL);
  else
    tsp_stats_at_time(&trackers->draft.scribe.stats, &tsp_stat_kernel_trackevent_format_error,
                      event->ts);
}
