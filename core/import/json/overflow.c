/* A track has room for a slice if its innermost open slice is over, or outlasts the new one. A tree
 * of the least and greatest of those ends finds the first such track in logarithmic time, however
 * many slices overlap. */
#include "core/import/json/overflow.h"

#define EMPTY                                                                        \
  INT64_MAX /* As the end of a track with no open slice, inside which anything fits. \
             */

typedef TSP_ARRAY(int64_t) open_ends;

typedef struct range {
  int64_t least, greatest;
} range;

typedef struct tsp_json_side_tracks {
  /* Node n has children 2n and 2n + 1, and track i is node `leaves + i`. The last leaf is unused,
   * so there is always room. */
  range *tree;
  open_ends *tracks;
  size_t leaves;
} side_tracks;

static void update(side_tracks *side, size_t track) {
  const open_ends *ends = &side->tracks[track];
  int64_t end = ends->count ? ends->items[ends->count - 1] : EMPTY;
  size_t node = side->leaves + track;
  side->tree[node] = (range){end, end};
  while ((node /= 2) > 0) {
    const range *children = &side->tree[2 * node];
    side->tree[node] = (range){TSP_MIN(children[0].least, children[1].least),
                               TSP_MAX(children[0].greatest, children[1].greatest)};
  }
}

static void grow(tsp_memory *memory, side_tracks *side) {
  side->leaves = side->leaves ? 2 * side->leaves : 2;
  side->tracks = tsp_resize(memory, side->tracks, side->leaves * sizeof *side->tracks);
  side->tree = tsp_resize(memory, side->tree, 2 * side->leaves * sizeof *side->tree);
  for (size_t track = 0; track < side->leaves; track++) update(side, track);
}

static void close_until(side_tracks *side, int64_t ts) {
  while (side->tree[1].least <= ts && side->tree[1].least != EMPTY) {
    size_t node = 1;
    while (node < side->leaves)
      node = 2 * node + (side->tree[2 * node].least != side->tree[node].least);
    side->tracks[node - side->leaves].count--;
    update(side, node - side->leaves);
  }
}

static size_t first_with_room(const side_tracks *side, int64_t end) {
  size_t node = 1;
  while (node < side->leaves) node = 2 * node + (side->tree[2 * node].greatest < end);
  return node - side->leaves;
}

tsp_row tsp_json_overflow_track(tsp_json_overflow *overflow, tsp_row utid, int64_t ts,
                                int64_t dur) {
  static const tsp_track_kind kind = {"thread_overlapping_slice", .dimensions = {{"utid"}}};
  tsp_memory *memory = overflow->lanes->tracks->draft->memory;
  side_tracks *side = TSP_REACH(memory, &overflow->threads, utid);
  if (side->leaves == 0) grow(memory, side);
  int64_t end = dur < EMPTY - ts ? ts + dur : EMPTY;

  close_until(side, ts);
  size_t track = first_with_room(side, end);
  *TSP_PUSH(memory, &side->tracks[track]) = end;
  update(side, track);
  if (track == side->leaves - 1) grow(memory, side);
  tsp_row group = tsp_lane_group_of(overflow->lanes, &kind, (int64_t[]){utid});
  return tsp_lane_at(overflow->lanes, group, track, NULL);
}
