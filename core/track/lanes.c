/* A tree of minima over the times at which lanes come free finds the first free one in logarithmic
 * time, however many slices are open at once. A cookie's lane is free always, or never. */
#include "core/track/lanes.h"

#define ALWAYS INT64_MIN
#define NEVER INT64_MAX

typedef struct lane {
  tsp_row track;
  uint32_t open;
  int64_t cookie; /* The last to hold it, which gets it again if no other has. */
} lane;

typedef struct tsp_lane_group {
  const tsp_track_kind *kind;
  int64_t dimensions[TSP_MOST_DIMENSIONS];
  TSP_ARRAY(lane) lanes;
  size_t instants; /* The lane that is kept for them, plus one. */
  /* Node n has children 2n and 2n + 1, and lane i is node `leaves + i`. Lanes that do not exist yet
   * are free, and there is always one. */
  int64_t *free_at;
  size_t leaves;
} lane_group;

static tsp_memory *memory_of(const tsp_lanes *lanes) {
  return lanes->tracks->draft->memory;
}

void tsp_lanes_init(tsp_lanes *lanes, tsp_tracks *tracks) {
  tsp_map empty = {.memory = tracks->draft->memory};
  *lanes = (tsp_lanes){tracks, .by_cookie = empty, .async_names = empty};
}

static void grow_tree(tsp_memory *memory, lane_group *group) {
  size_t leaves = group->leaves ? 2 * group->leaves : 2;
  int64_t *tree = tsp_alloc(memory, 2 * leaves * sizeof *tree);
  for (size_t i = 0; i < leaves; i++)
    tree[leaves + i] = i < group->leaves ? group->free_at[group->leaves + i] : ALWAYS;
  for (size_t node = leaves - 1; node > 0; node--)
    tree[node] = TSP_MIN(tree[2 * node], tree[2 * node + 1]);
  tsp_release(memory, group->free_at);
  group->free_at = tree;
  group->leaves = leaves;
}

static void set_free_at(lane_group *group, size_t index, int64_t ts) {
  int64_t *tree = group->free_at;
  size_t node = group->leaves + index;
  tree[node] = ts;
  while ((node /= 2) > 0) tree[node] = TSP_MIN(tree[2 * node], tree[2 * node + 1]);
}

static size_t first_free(const lane_group *group, int64_t ts) {
  size_t node = 1;
  while (node < group->leaves) node = 2 * node + (group->free_at[2 * node] > ts);
  return node - group->leaves;
}

tsp_row tsp_lane_group_of(tsp_lanes *lanes, const tsp_track_kind *kind, const int64_t *dimensions) {
  size_t key = tsp_track_key(lanes->tracks, kind, dimensions);
  tsp_row *known = TSP_REACH(memory_of(lanes), &lanes->by_key, key);
  if (!*known) {
    lane_group group = {.kind = kind};
    for (size_t i = 0; i < TSP_MOST_DIMENSIONS && kind->dimensions[i].name; i++)
      group.dimensions[i] = dimensions[i];
    grow_tree(memory_of(lanes), &group);
    *TSP_PUSH(memory_of(lanes), &lanes->groups) = group;
    *known = (tsp_row)lanes->groups.count;
  }
  return *known - 1;
}

tsp_row tsp_lane_at(tsp_lanes *lanes, tsp_row group, size_t index, bool *is_new) {
  lane_group *state = &lanes->groups.items[group];
  if (is_new) *is_new = index == state->lanes.count;
  if (index == state->lanes.count) {
    tsp_row track = tsp_track_add(lanes->tracks, state->kind, state->dimensions);
    tsp_track_at(lanes->tracks, track)->group = group;
    tsp_track_at(lanes->tracks, track)->lane = (tsp_row)index;
    *TSP_PUSH(memory_of(lanes), &state->lanes) = (lane){.track = track};
    if (state->lanes.count == state->leaves) grow_tree(memory_of(lanes), state);
  }
  return state->lanes.items[index].track;
}

tsp_row tsp_lane_for_span(tsp_lanes *lanes, tsp_row group, int64_t ts, int64_t dur, bool *is_new) {
  size_t index = first_free(&lanes->groups.items[group], ts);
  tsp_row track = tsp_lane_at(lanes, group, index, is_new);
  int64_t end = 0;
  set_free_at(&lanes->groups.items[group], index,
              __builtin_add_overflow(ts, dur, &end) ? NEVER : end);
  return track;
}

tsp_row tsp_lane_for_cookie(tsp_lanes *lanes, tsp_row group, int64_t cookie, tsp_lane_step step,
                            bool *is_new) {
  lane_group *state = &lanes->groups.items[group];
  size_t known = tsp_map_get(&lanes->by_cookie, group, (uint64_t)cookie);
  size_t index = known ? known - 1 : first_free(state, ALWAYS);
  if (!known) {
    if (index < state->lanes.count)
      tsp_map_set(&lanes->by_cookie, group, (uint64_t)state->lanes.items[index].cookie, 0);
    tsp_map_set(&lanes->by_cookie, group, (uint64_t)cookie, index + 1);
  }
  tsp_row track = tsp_lane_at(lanes, group, index, is_new);
  lane *taken = &state->lanes.items[index];
  taken->cookie = cookie;
  if (step == TSP_LANE_BEGIN) taken->open++;
  if (step == TSP_LANE_BEGIN_UNNESTED) taken->open = 1;
  if (step == TSP_LANE_END && taken->open > 0) taken->open--;
  set_free_at(state, index, taken->open ? NEVER : ALWAYS);
  return track;
}

tsp_row tsp_lane_for_instants(tsp_lanes *lanes, tsp_row group) {
  lane_group *state = &lanes->groups.items[group];
  if (!state->instants) {
    tsp_lane_at(lanes, group, state->lanes.count, NULL);
    state->instants = state->lanes.count;
    set_free_at(state, state->instants - 1, NEVER);
  }
  return state->lanes.items[state->instants - 1].track;
}

static void describe_async_track(tsp_tracks *tracks, tsp_row id, const tsp_async_event *event) {
  tsp_arg_writer *args = &tracks->draft->scribe.args;
  /* The event's own args may be in the writer already, so these take the way that avoids it. */
  const tsp_arg_key keys[] = {{tsp_arg_named(args, "source"), TSP_ARG_STRING},
                              {tsp_arg_named(args, "trace_id_is_process_scoped"), TSP_ARG_BOOL},
                              {tsp_arg_named(args, "upid"), TSP_ARG_UINT},
                              {tsp_arg_named(args, "source_scope"), TSP_ARG_STRING}};
  const int64_t values[] = {tsp_intern_text(args->strings, "chrome"), event->process_scoped,
                            event->upid, event->scope};
  tsp_track *track = tsp_track_at(tracks, id);
  track->name = event->name;
  tsp_arg_pack_values(tsp_arg_shape(args, keys, TSP_COUNT_OF(keys)), keys, values,
                      TSP_COUNT_OF(keys), &track->args);
}

tsp_row tsp_lane_for_async(tsp_lanes *lanes, const tsp_async_event *event) {
  static const tsp_track_kind in_process = {
      "legacy_async_process_slice",
      .dimensions = {{"upid"}, {"scope", TSP_ARG_STRING}, {"name", TSP_ARG_STRING}}};
  static const tsp_track_kind global = {
      "legacy_async_global_slice",
      .dimensions = {{"scope", TSP_ARG_STRING}, {"name", TSP_ARG_STRING}}};
  /* Nested events have other names than the first with their id, and stay in its group. */
  tsp_row owner = event->process_scoped ? event->upid : TSP_NO_ROW;
  uint64_t first_name = tsp_map_get(&lanes->async_names, owner, (uint64_t)event->id);
  if (!first_name)
    tsp_map_set(&lanes->async_names, owner, (uint64_t)event->id, first_name = event->name + 1ULL);

  int64_t dimensions[TSP_MOST_DIMENSIONS + 1] = {event->upid, event->scope,
                                                 (int64_t)first_name - 1};
  tsp_row group = event->process_scoped ? tsp_lane_group_of(lanes, &in_process, dimensions)
                                        : tsp_lane_group_of(lanes, &global, dimensions + 1);
  bool is_new = false;
  tsp_row track = tsp_lane_for_cookie(lanes, group, event->id, event->step, &is_new);
  if (is_new) describe_async_track(lanes->tracks, track, event);
  return track;
}
