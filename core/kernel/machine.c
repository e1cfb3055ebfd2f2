#include "core/kernel/machine.h"

static void init(void *tracker, tsp_trackers *trackers) {
  (void)trackers;
  ((tsp_machine *)tracker)->page_size = TSP_USUAL_PAGE_SIZE;
}

tsp_machine *tsp_machine_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {sizeof(tsp_machine), .init = init};
  return tsp_tracker_of(trackers, &type);
}
