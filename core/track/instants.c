#include "core/track/instants.h"

tsp_row tsp_track_of_instants(tsp_tracks *tracks, tsp_row upid) {
  static const tsp_track_kind global = {.type = "legacy_chrome_global_instants"};
  static const tsp_track_kind in_process = {"chrome_process_instant", .dimensions = {{"upid"}}};
  bool is_new = false;
  tsp_row track =
      tsp_track_of(tracks, upid == TSP_NO_ROW ? &global : &in_process, (int64_t[]){upid}, &is_new);
  if (is_new) {
    tsp_arg_writer *args = &tracks->draft->scribe.args;
    tsp_arg_add_text(args, tsp_arg_named(args, "source"), TSP_STR("chrome"));
    tsp_arg_pack(args, &tsp_track_at(tracks, track)->args);
  }
  return track;
}
