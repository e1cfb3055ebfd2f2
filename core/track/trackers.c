#include "core/track/trackers.h"

typedef struct tsp_extra_tracker {
  const tsp_tracker_type *type;
  void *tracker;
} extra;

void tsp_trackers_init(tsp_trackers *trackers, tsp_trace *trace, tsp_memory *memory) {
  tsp_draft *draft = &trackers->draft;
  tsp_draft_init(draft, trace, memory);
  tsp_metadata_init(&trackers->metadata, draft);
  tsp_processes_init(&trackers->processes, draft);
  tsp_tracks_init(&trackers->tracks, draft);
  tsp_lanes_init(&trackers->lanes, &trackers->tracks);
  tsp_flows_init(&trackers->flows, draft);
  tsp_slices_init(&trackers->slices, draft, &trackers->flows);
}

static void *find(const tsp_extra_trackers *made, const tsp_tracker_type *type) {
  for (size_t i = 0; i < made->count; i++)
    if (made->items[i].type == type) return made->items[i].tracker;
  return NULL;
}

static void *find_or_make(tsp_trackers *trackers, tsp_extra_trackers *made,
                          const tsp_tracker_type *type) {
  void *tracker = find(made, type);
  if (tracker) return tracker;
  tracker = tsp_alloc(trackers->draft.memory, type->size);
  type->init(tracker, trackers);
  *TSP_PUSH(trackers->draft.memory, made) = (extra){type, tracker};
  return tracker;
}

void *tsp_tracker_find(const tsp_trackers *trackers, const tsp_tracker_type *type) {
  return find(&trackers->extras, type);
}

void *tsp_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type) {
  return find_or_make(trackers, &trackers->extras, type);
}

void *tsp_shared_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type) {
  return find_or_make(trackers, &trackers->shared_extras, type);
}

static void finish_extras(const tsp_extra_trackers *extras) {
  for (size_t i = extras->count; i-- > 0;) {
    extra made = extras->items[i];
    if (made.type->finish) made.type->finish(made.tracker);
  }
}

void tsp_trackers_finish_capture(tsp_trackers *trackers) {
  finish_extras(&trackers->extras);
  if (trackers->draft.input == 0) finish_extras(&trackers->shared_extras);
}

void tsp_trackers_finish(tsp_trackers *trackers) {
  tsp_slices_finish(&trackers->slices);
  tsp_tracks_finish(&trackers->tracks);
  tsp_processes_finish(&trackers->processes);
  tsp_draft_finish(&trackers->draft);
}
