#include "core/import/json/handler.h"

#include "core/import/json/event.h"
#include "core/import/json/overflow.h"
#include "core/import/json/stats.h"
#include "core/import/json/v8_profile.h"
#include "core/track/instants.h"
#include "core/track/sched.h"

/* A pid or tid that is a name gets a number from here up, where no system has one. */
#define FIRST_NAMED_ID (1LL << 32)

enum { RECENT_THREAD_BITS = 10 };

struct tsp_json_handler {
  tsp_trackers *trackers;
  tsp_sched *sched;
  tsp_json_overflow overflow;
  tsp_map named_ids;    /* From a string id. */
  tsp_map sort_indexes; /* Has the kind and the row of each that is set. */
  tsp_strid no_name, running;
  char end_phase;                                  /* The one of the two that counts. */
  tsp_row recent_threads[1 << RECENT_THREAD_BITS]; /* By a hash of the ids; 0 for none. */
};

/* An event at its turn. */
typedef struct arrival {
  tsp_json_event event;
  int64_t ts;
  tsp_row utid;
  tsp_str details;
} arrival;

tsp_json_handler *tsp_json_handler_new(tsp_trackers *trackers) {
  tsp_memory *memory = trackers->draft.memory;
  tsp_interner *strings = &trackers->draft.scribe.strings;
  tsp_json_handler *handler = TSP_NEW(memory, tsp_json_handler);
  *handler = (tsp_json_handler){.trackers = trackers,
                                .sched = tsp_sched_of(trackers),
                                .overflow.lanes = &trackers->lanes,
                                .named_ids.memory = memory,
                                .sort_indexes.memory = memory,
                                .no_name = tsp_intern_text(strings, "[No name]"),
                                .running = tsp_intern_text(strings, "Running"),
                                .end_phase = TSP_JSON_END_IN_ORDER};
  return handler;
}

void tsp_json_expect_complete_events(tsp_json_handler *handler) {
  handler->end_phase = TSP_JSON_EARLY_END;
}

static void count(tsp_json_handler *handler, const tsp_stat *stat, int64_t ts) {
  tsp_stats_at_time(&handler->trackers->draft.scribe.stats, stat, ts);
}

static int64_t id_of_name(tsp_json_handler *handler, int64_t name) {
  uint64_t id = tsp_map_get(&handler->named_ids, (uint64_t)name, 0);
  if (!id) {
    id = FIRST_NAMED_ID + handler->named_ids.count;
    tsp_map_set(&handler->named_ids, (uint64_t)name, 0, id);
  }
  return (int64_t)id;
}

static tsp_row upid_of(const tsp_json_handler *handler, tsp_row utid) {
  return tsp_thread_at(&handler->trackers->processes, utid)->upid;
}

static tsp_row thread_in(tsp_json_handler *handler, int64_t pid, int64_t tid) {
  tsp_processes *processes = &handler->trackers->processes;
  size_t slot = tsp_hash_pair((uint64_t)tid, (uint64_t)pid) % TSP_COUNT_OF(handler->recent_threads);
  tsp_row *recent = &handler->recent_threads[slot];
  const tsp_thread *thread = tsp_thread_at(processes, *recent);
  /* Kernel events in the same trace may have ended it. */
  if (!*recent || !thread->listed || thread->tid != tid ||
      tsp_process_at(processes, thread->upid)->pid != pid ||
      tsp_process_at(processes, thread->upid)->replaced)
    *recent = tsp_thread_in(processes, pid, tid);
  return *recent;
}

static tsp_row thread_of(tsp_json_handler *handler, const tsp_json_event *event) {
  tsp_processes *processes = &handler->trackers->processes;
  bool named_pid = event->flags & TSP_JSON_PID_IS_NAME;
  bool named_tid = event->flags & TSP_JSON_TID_IS_NAME;
  int64_t pid = named_pid ? id_of_name(handler, event->pid) : event->pid;
  int64_t tid = named_tid ? id_of_name(handler, event->tid) : event->tid;
  tsp_row utid = thread_in(handler, pid, tid ? tid : pid);
  if (named_pid)
    tsp_process_name(processes, upid_of(handler, utid), (tsp_strid)event->pid,
                     TSP_PROCESS_NAME_SYSTEM);
  if (named_tid) tsp_thread_name(processes, utid, (tsp_strid)event->tid, TSP_THREAD_NAME_GUESSED);
  return utid;
}

static tsp_row thread_track(tsp_json_handler *handler, const arrival *it) {
  return tsp_track_of_thread(&handler->trackers->tracks, it->utid);
}

static tsp_slice_event slice_on(tsp_row track, const arrival *it) {
  return (tsp_slice_event){it->ts, track, it->event.category, it->event.name, it->details};
}

static tsp_slice_event named_slice_on(const tsp_json_handler *handler, tsp_row track,
                                      const arrival *it) {
  tsp_slice_event slice = slice_on(track, it);
  if (!slice.name) slice.name = handler->no_name;
  return slice;
}

static void set_time(tsp_json_handler *handler, tsp_row slice, size_t column, tsp_cell time) {
  if (time != TSP_NULL && slice != TSP_NO_ROW)
    tsp_builder_set(handler->trackers->slices.table, slice, column, time);
}

/* The newer kind of flow, which is part of a slice's own event. */
static void bind_flow(tsp_json_handler *handler, const arrival *it, tsp_row track) {
  if (TSP_LIKELY(!(it->event.flags & TSP_JSON_HAS_BIND_ID))) return;
  tsp_flows *flows = &handler->trackers->flows;
  tsp_row slice = tsp_slice_innermost(&handler->trackers->slices, track);
  switch (it->event.flags & (TSP_JSON_FLOW_IN | TSP_JSON_FLOW_OUT)) {
    case 0: count(handler, &tsp_stat_flow_without_direction, it->ts); break;
    case TSP_JSON_FLOW_OUT: tsp_flow_begin(flows, it->ts, it->event.bind_id, slice); break;
    case TSP_JSON_FLOW_IN: tsp_flow_end(flows, it->ts, it->event.bind_id, slice, false); break;
    default: tsp_flow_step(flows, it->ts, it->event.bind_id, slice); break;
  }
}

static void on_complete(tsp_json_handler *handler, const arrival *it) {
  tsp_slices *slices = &handler->trackers->slices;
  tsp_slice_event slice = named_slice_on(handler, thread_track(handler, it), it);
  bool overlaps = false;
  tsp_row row = tsp_slice_complete(slices, &slice, it->event.dur, &overlaps);
  if (TSP_UNLIKELY(overlaps)) {
    count(handler, &tsp_stat_slice_spill_overlapping_complete_event, it->ts);
    slice.track = tsp_json_overflow_track(&handler->overflow, it->utid, it->ts, it->event.dur);
    row = tsp_slice_complete(slices, &slice, it->event.dur, NULL);
  }
  set_time(handler, row, TSP_COL_slice_thread_ts, it->event.tts);
  set_time(handler, row, TSP_COL_slice_thread_dur, it->event.tdur);
  bind_flow(handler, it, slice.track);
}

static void on_begin(tsp_json_handler *handler, const arrival *it) {
  tsp_slice_event slice = named_slice_on(handler, thread_track(handler, it), it);
  tsp_row row = tsp_slice_begin(&handler->trackers->slices, &slice);
  set_time(handler, row, TSP_COL_slice_thread_ts, it->event.tts);
  bind_flow(handler, it, slice.track);
}

static void on_end(tsp_json_handler *handler, const arrival *it) {
  tsp_slices *slices = &handler->trackers->slices;
  tsp_slice_event slice = slice_on(thread_track(handler, it), it);
  tsp_row row = tsp_slice_end(slices, &slice);
  if (row == TSP_NO_ROW || it->event.tts == TSP_NULL) return;
  tsp_cell start = tsp_builder_get(slices->table, row, TSP_COL_slice_thread_ts);
  int64_t dur = 0;
  if (start != TSP_NULL && !__builtin_sub_overflow(it->event.tts, start, &dur))
    set_time(handler, row, TSP_COL_slice_thread_dur, dur);
}

static void on_async(tsp_json_handler *handler, const arrival *it, tsp_lane_step step) {
  tsp_slices *slices = &handler->trackers->slices;
  tsp_async_event async = {.name = it->event.name,
                           .upid = upid_of(handler, it->utid),
                           .id = (int64_t)it->event.id,
                           .process_scoped = it->event.flags & TSP_JSON_IN_PROCESS,
                           .step = step};
  tsp_row track = tsp_lane_for_async(&handler->trackers->lanes, &async);
  tsp_slice_event slice =
      step == TSP_LANE_BEGIN ? named_slice_on(handler, track, it) : slice_on(track, it);
  if (step == TSP_LANE_END) {
    tsp_slice_end(slices, &slice);
    return;
  }
  if (step == TSP_LANE_BEGIN)
    tsp_slice_begin(slices, &slice);
  else
    tsp_slice_complete(slices, &slice, 0, NULL);
  bind_flow(handler, it, track);
}

static tsp_row wide_instant_track(tsp_json_handler *handler, const arrival *it) {
  tsp_row upid = it->event.flags & TSP_JSON_GLOBAL ? TSP_NO_ROW : upid_of(handler, it->utid);
  return tsp_track_of_instants(&handler->trackers->tracks, upid);
}

static void on_instant(tsp_json_handler *handler, const arrival *it) {
  bool wide = it->event.flags & (TSP_JSON_GLOBAL | TSP_JSON_IN_PROCESS);
  tsp_slice_event slice = wide ? slice_on(wide_instant_track(handler, it), it)
                               : named_slice_on(handler, thread_track(handler, it), it);
  tsp_row row = tsp_slice_complete(&handler->trackers->slices, &slice, 0, NULL);
  if (!wide) set_time(handler, row, TSP_COL_slice_thread_ts, it->event.tts);
}

static void on_flow(tsp_json_handler *handler, const arrival *it) {
  const tsp_json_event *event = &it->event;
  tsp_flows *flows = &handler->trackers->flows;
  tsp_row track = thread_track(handler, it);
  tsp_row slice = tsp_slice_innermost(&handler->trackers->slices, track);
  uint64_t id = tsp_flow_legacy_id(flows, event->id, event->category, event->name);
  if (event->phase == 's')
    tsp_flow_begin(flows, it->ts, id, slice);
  else if (event->phase == 't')
    tsp_flow_step(flows, it->ts, id, slice);
  else if (event->flags & TSP_JSON_BINDS_TO_ENCLOSING)
    tsp_flow_end(flows, it->ts, id, slice, false);
  else
    tsp_flow_end_at_next(flows, id, track);
}

static void on_counters(tsp_json_handler *handler, const arrival *it) {
  static const tsp_track_kind kind = {"json_counter", .counter = true,
                                      .dimensions = {{"upid"}, {"name", TSP_ARG_STRING}}};
  tsp_tracks *tracks = &handler->trackers->tracks;
  const uint8_t *end = (const uint8_t *)it->details.data + it->details.size;
  for (const uint8_t *at = (const uint8_t *)it->details.data; at < end; at += sizeof(double)) {
    tsp_strid name = (tsp_strid)tsp_varint_take(&at);
    double value = 0;
    memcpy(&value, at, sizeof value);
    tsp_row track =
        tsp_track_of(tracks, &kind, (int64_t[]){upid_of(handler, it->utid), name}, NULL);
    tsp_track_at(tracks, track)->name = name;
    tsp_draft_add_counter(&handler->trackers->draft, it->ts, track, value);
  }
}

static void on_thread_state(tsp_json_handler *handler, const arrival *it) {
  tsp_json_thread_state details;
  memcpy(&details, it->details.data, sizeof details);
  tsp_thread_state state = {.ts = it->ts,
                            .dur = it->event.dur,
                            .utid = it->utid,
                            .state = it->event.name ? it->event.name : handler->no_name,
                            .io_wait = details.io_wait,
                            .blocked_function = tsp_cell_string(details.blocked_function)};
  tsp_sched_add_state(handler->sched, &state);
  if (state.state != handler->running || details.cpu == TSP_NULL) return;
  if (tsp_sched_add_run(handler->sched, it->ts, state.dur, (uint64_t)details.cpu, it->utid) ==
      TSP_NO_ROW)
    count(handler, &tsp_stat_json_parser_failure, it->ts);
}

/* The first index that a process or thread is given is the one that it keeps. */
static void set_sort_index(tsp_json_handler *handler, tsp_json_property property, tsp_row row,
                           const char *key, tsp_buffer *held) {
  if (tsp_map_get(&handler->sort_indexes, property.kind, row)) return;
  tsp_map_set(&handler->sort_indexes, property.kind, row, true);
  tsp_arg_writer *args = &handler->trackers->draft.scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, key), TSP_ARG_INT, (int32_t)property.value);
  tsp_arg_merge(args, held, tsp_arg_take(args));
}

static void on_property(tsp_json_handler *handler, const arrival *it) {
  if (it->details.size == 0) return;
  tsp_json_property property;
  memcpy(&property, it->details.data, sizeof property);
  tsp_processes *processes = &handler->trackers->processes;
  tsp_row upid = upid_of(handler, it->utid);
  switch (property.kind) {
    case TSP_JSON_PROCESS_NAME:
      tsp_process_name(processes, upid, property.value, TSP_PROCESS_NAME_SYSTEM);
      break;
    case TSP_JSON_THREAD_NAME:
      tsp_thread_name(processes, it->utid, property.value, TSP_THREAD_NAME_GUESSED);
      break;
    case TSP_JSON_PROCESS_SORT_INDEX:
      set_sort_index(handler, property, upid, "process_sort_index_hint",
                     &tsp_process_at(processes, upid)->args);
      break;
    case TSP_JSON_THREAD_SORT_INDEX:
      set_sort_index(handler, property, it->utid, "thread_sort_index_hint",
                     &tsp_thread_at(processes, it->utid)->args);
      break;
  }
}

void tsp_json_handle(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_json_handler *handler = context;
  char phase = (char)*payload;
  if ((phase == TSP_JSON_EARLY_END || phase == TSP_JSON_END_IN_ORDER) &&
      phase != handler->end_phase)
    return;
  arrival it;
  it.ts = ts;
  it.details = tsp_json_event_unpack(payload, size, &it.event);
  it.utid = thread_of(handler, &it.event);
  switch (phase) {
    case 'X': on_complete(handler, &it); break;
    case 'B': on_begin(handler, &it); break;
    case TSP_JSON_EARLY_END:
    case TSP_JSON_END_IN_ORDER: on_end(handler, &it); break;
    case 'b': on_async(handler, &it, TSP_LANE_BEGIN); break;
    case 'e': on_async(handler, &it, TSP_LANE_END); break;
    case 'n': on_async(handler, &it, TSP_LANE_INSTANT); break;
    case 'i':
    case 'I':
    case 'R': on_instant(handler, &it); break;
    case 's':
    case 't':
    case 'f': on_flow(handler, &it); break;
    case 'C': on_counters(handler, &it); break;
    case 'T': on_thread_state(handler, &it); break;
    case 'M': on_property(handler, &it); break;
    case 'P': tsp_v8_profile_add(handler->trackers, ts, it.utid, it.event.id, it.details); break;
    default: break;
  }
}
