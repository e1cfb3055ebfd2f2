/* layout.c: the owners, types, parents and args of described tracks. */
#include "core/import/proto/track_event/layout.h"

enum { MOST_ANCESTORS = 100 };

typedef enum scope { THREAD, PROCESS, GLOBAL, SCOPES } scope;

#define UTID {"utid", TSP_ARG_INT},
#define UPID {"upid", TSP_ARG_INT},
#define UUID \
  { "track_uuid", TSP_ARG_INT }
#define MERGE_KEY                                                        \
  {"parent_track_uuid", TSP_ARG_INT}, {"merge_key_type", TSP_ARG_INT}, { \
    "merge_key_value", TSP_ARG_STRING                                    \
  }

static const tsp_track_kind slice_kinds[SCOPES] = {
    {"thread_track_event", .dimensions = {UTID UUID}},
    {"process_track_event", .dimensions = {UPID UUID}},
    {"global_track_event", .dimensions = {UUID}},
};
static const tsp_track_kind counter_kinds[SCOPES] = {
    {"thread_counter_track_event", .counter = true, .dimensions = {UTID UUID}},
    {"process_counter_track_event", .counter = true, .dimensions = {UPID UUID}},
    {"global_counter_track_event", .counter = true, .dimensions = {UUID}},
};
static const tsp_track_kind state_kinds[SCOPES] = {
    {"thread_state_track_event", .dimensions = {UTID UUID}},
    {"process_state_track_event", .dimensions = {UPID UUID}},
    {"global_state_track_event", .dimensions = {UUID}},
};
static const tsp_track_kind merged_kinds[SCOPES] = {
    {"thread_merged_track_event", .dimensions = {UTID MERGE_KEY}},
    {"process_merged_track_event", .dimensions = {UPID MERGE_KEY}},
    {"global_merged_track_event", .dimensions = {MERGE_KEY}},
};

static bool is_root(const tsp_event_track *track) {
  return track->identity.role == TSP_ROLE_THREAD || track->identity.role == TSP_ROLE_PROCESS;
}

/* NULL at the top, and for a parent that nothing has described. */
static tsp_event_track *parent_of(const tsp_track_events *self, const tsp_event_track *track) {
  uint64_t uuid = track->identity.parent_uuid;
  tsp_event_track *parent = uuid ? tsp_map_get_pointer(&self->tracks_by_uuid, uuid, 0) : NULL;
  return parent && parent->described ? parent : NULL;
}

static const tsp_stat *check_ancestry(const tsp_track_events *self, const tsp_event_track *track) {
  for (int depth = 1; depth < MOST_ANCESTORS; depth++) {
    if (!track->identity.parent_uuid) return NULL;
    if (!(track = parent_of(self, track))) return &tsp_stat_track_hierarchy_missing_uuid;
  }
  const tsp_event_track *above = track;
  for (int depth = 0; depth < MOST_ANCESTORS && (above = parent_of(self, above)); depth++)
    if (above == track) return &tsp_stat_track_event_track_hierarchy_loop;
  return &tsp_stat_track_event_track_hierarchy_too_deep;
}

/* Whether another track has the owner already, which means that its id has been used again. */
static bool claim_owner(tsp_track_events *self, scope kind, tsp_row owner) {
  bool claimed = tsp_map_get(&self->described_owners, kind, owner);
  tsp_map_set(&self->described_owners, kind, owner, 1);
  return claimed;
}

static void keep_rank(tsp_track_events *self, const tsp_event_track *track, const char *key,
                      tsp_buffer *held) {
  if (!track->has_rank) return;
  tsp_arg_writer *args = &self->trackers->draft.scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, key), TSP_ARG_INT, track->rank);
  tsp_arg_merge(args, held, tsp_arg_take(args));
}

/* A process in a pid namespace describes itself by the ids that it sees. */
static void leave_namespace(const tsp_processes *processes, uint32_t writer_pid, int64_t *pid,
                            int64_t *tid) {
  int64_t outer_pid = tsp_outer_id(processes, writer_pid, (uint32_t)*pid);
  int64_t outer_tid = tsp_outer_id(processes, writer_pid, (uint32_t)*tid);
  if (outer_pid && *tid >> 32) *tid = tsp_sandboxed_tid(outer_pid, (uint32_t)*tid);
  if (outer_pid) *pid = outer_pid;
  if (outer_tid) *tid = outer_tid;
}

static void set_owner(tsp_track_events *self, tsp_event_track *track) {
  tsp_processes *processes = &self->trackers->processes;
  const tsp_event_track *top = self->tracks.items[0];
  int64_t pid = track->identity.pid, tid = track->identity.tid;
  leave_namespace(processes, track->writer_pid, &pid, &tid);
  tsp_event_track *parent = track->parent = parent_of(self, track);
  if (parent && !parent->has_owner) set_owner(self, parent);
  track->has_owner = true;
  track->utid = parent && !is_root(track) ? parent->utid : TSP_NO_ROW;
  track->upid = parent && !is_root(track) ? parent->upid : TSP_NO_ROW;

  if (track->identity.role == TSP_ROLE_THREAD) {
    track->utid = tsp_thread_in(processes, pid, tid);
    if (claim_owner(self, THREAD, track->utid)) {
      track->utid = tsp_thread_start(processes, TSP_NULL, tid);
      tsp_thread_join(processes, track->utid, tsp_process_of(processes, pid));
    }
    if (top->ranks_threads)
      keep_rank(self, track, "thread_sort_index_hint",
                &tsp_thread_at(processes, track->utid)->args);
  } else if (track->identity.role == TSP_ROLE_PROCESS) {
    track->upid = tsp_process_of(processes, pid);
    if (claim_owner(self, PROCESS, track->upid))
      track->upid = tsp_process_start(processes, TSP_NULL, pid);
    if (top->ranks_processes)
      keep_rank(self, track, "process_sort_index_hint",
                &tsp_process_at(processes, track->upid)->args);
  }
}

bool tsp_layout_find_owner(tsp_track_events *self, tsp_event_track *track, int64_t ts) {
  if (track->has_owner) return true;
  tsp_scribe *scribe = &self->trackers->draft.scribe;
  if (!track->described && track->uuid == 0)
    track->name = tsp_intern_text(&scribe->strings, "Default Track");
  track->described = true;
  const tsp_stat *problem = check_ancestry(self, track);
  if (problem)
    tsp_stats_at_time(&scribe->stats, problem, ts);
  else
    set_owner(self, track);
  return !problem;
}

static void add_string(tsp_arg_writer *args, const char *key, tsp_strid value) {
  if (value) tsp_arg_add(args, tsp_arg_named(args, key), TSP_ARG_STRING, value);
}

/* Fills in a row that was just made for the track. */
static void describe_row(tsp_track_events *self, const tsp_event_track *track, tsp_row id) {
  static const char *const orderings[] = {NULL, "lexicographic", "chronological", "explicit"};
  tsp_arg_writer *args = &self->trackers->draft.scribe.args;
  tsp_arg_add_text(args, tsp_arg_named(args, "source"), TSP_STR("descriptor"));
  tsp_arg_add(args, tsp_arg_named(args, "trace_id"), TSP_ARG_INT, (int64_t)track->uuid);
  tsp_arg_add(args, tsp_arg_named(args, "is_root_in_scope"), TSP_ARG_BOOL,
              is_root(track) || track->uuid == 0);
  add_string(args, "category", track->identity.category);
  add_string(args, "builtin_counter_type", track->identity.builtin_type);
  add_string(args, "y_axis_share_key", track->identity.y_axis_key);
  if (track->has_first_packet)
    tsp_arg_add(args, tsp_arg_named(args, "has_first_packet_on_sequence"), TSP_ARG_BOOL, true);
  add_string(args, "child_ordering",
             tsp_intern_text(args->strings, orderings[track->child_ordering]));
  if (track->has_rank)
    tsp_arg_add(args, tsp_arg_named(args, "sibling_order_rank"), TSP_ARG_INT, track->rank);
  add_string(args, "description", track->description);

  tsp_track *row = tsp_track_at(&self->trackers->tracks, id);
  tsp_arg_pack(args, &row->args);
  row->name = track->name;
  row->unit = track->unit;
  row->parent = track->parent_row;
}

/* The row that the children of a placed track hang from. */
static tsp_row first_row(tsp_track_events *self, const tsp_event_track *track) {
  if (track->row != TSP_NO_ROW) return track->row;
  bool is_new = false;
  tsp_row row = tsp_lane_at(&self->trackers->lanes, track->group, 0, &is_new);
  if (is_new) describe_row(self, track, row);
  return row;
}

void tsp_layout_place(tsp_track_events *self, tsp_event_track *track, tsp_strid event_name,
                      const tsp_sequence *sequence) {
  if (track->placed) return;
  const tsp_track_identity *identity = &track->identity;
  track->placed = true;
  track->has_first_packet = sequence && sequence->has_first_packet;
  track->row = track->parent_row = TSP_NO_ROW;
  if (track->parent) {
    tsp_layout_place(self, track->parent, 0, sequence);
    tsp_row parent_row = first_row(self, track->parent);
    if (!is_root(track) && !is_root(track->parent)) track->parent_row = parent_row;
  }
  if (identity->role == TSP_ROLE_THREAD && !track->separate) {
    track->row = tsp_track_of_thread(&self->trackers->tracks, track->utid);
    track->thread_row_is_known = track->uuid != 0;
    return;
  }
  if (!track->name && !is_root(track) && identity->role != TSP_ROLE_COUNTER)
    track->name = event_name;

  /* A global track has no first dimension. */
  scope owner = track->utid != TSP_NO_ROW ? THREAD : track->upid != TSP_NO_ROW ? PROCESS : GLOBAL;
  if (owner == PROCESS) track->name = tsp_process_track_name(self, track->name);
  int64_t owned[] = {owner == THREAD ? track->utid : track->upid, (int64_t)track->uuid, 0, 0};
  const int64_t *dimensions = owner == GLOBAL ? owned + 1 : owned;
  if (identity->role == TSP_ROLE_SLICES && identity->merging != TSP_MERGE_NEVER) {
    owned[1] = (int64_t)identity->parent_uuid;
    owned[2] = identity->merging;
    owned[3] = identity->merging == TSP_MERGE_BY_KEY ? identity->merge_key : track->name;
    track->group = tsp_lane_group_of(&self->trackers->lanes, &merged_kinds[owner], dimensions);
    return;
  }
  const tsp_track_kind *kinds = identity->role == TSP_ROLE_COUNTER ? counter_kinds
                                : identity->role == TSP_ROLE_STATE ? state_kinds
                                                                   : slice_kinds;
  track->row = tsp_track_add(&self->trackers->tracks, &kinds[owner], dimensions);
  describe_row(self, track, track->row);
}

tsp_row tsp_layout_lane(tsp_track_events *self, const tsp_event_track *track, tsp_lane_step step) {
  if (track->row != TSP_NO_ROW) return track->row;
  bool is_new = false;
  tsp_row row = tsp_lane_for_cookie(&self->trackers->lanes, track->group, (int64_t)track->uuid,
                                    step, &is_new);
  if (is_new) describe_row(self, track, row);
  return row;
}
