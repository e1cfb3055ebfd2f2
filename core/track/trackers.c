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

void *tsp_tracker_of(tsp_trackers *trackers, const tsp_tracker_type *type) {
  for (size_t i = 0; i < trackers->extras.count; i++)
    if (trackers->extras.items[i].type == type) return trackers->extras.items[i].tracker;
  void *tracker = tsp_alloc(trackers->draft.memory, type->size);
  type->init(tracker, trackers);
  *TSP_PUSH(trackers->draft.memory, &trackers->extras) = (extra){type, tracker};
  return tracker;
}

void tsp_trackers_finish(tsp_trackers *trackers) {
  for (size_t i = trackers->extras.count; i-- > 0;) {
    extra made = trackers->extras.items[i];
    if (made.type->finish) made.type->finish(made.tracker);
  }
  tsp_slices_finish(&trackers->slices);
  tsp_tracks_finish(&trackers->tracks);
  tsp_processes_finish(&trackers->processes);
  tsp_draft_finish(&trackers->draft);
}
