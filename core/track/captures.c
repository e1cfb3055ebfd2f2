/* The trackers hold the state of the capture whose turn it is, and the others' waits here. So code
 * that handles events knows nothing of captures, and a load of one pays nothing for them. */
#include "core/track/captures.h"

#define OF_CAPTURE(X)                \
  X(stats, draft.scribe.stats)       \
  X(metadata, metadata.rows)         \
  X(flows, flows)                    \
  X(track_keys, tracks.keys)         \
  X(thread_tracks, tracks.by_thread) \
  X(extras, extras)

/* Every boot has the same idle task, in its own list of the threads that tid 0 may mean. */
#define OF_BOOT(X)                                     \
  X(by_pid, processes.by_pid)                          \
  X(by_tid, processes.by_tid)                          \
  X(idle_is_listed, processes.threads.items[0].listed) \
  X(older_than_idle, processes.threads.items[0].older) \
  X(newer_than_idle, processes.threads.items[0].newer) \
  X(idle_is_replaced, processes.processes.items[0].replaced)

#define AS_FIELD(name, place) __typeof__(((tsp_trackers *)NULL)->place) name;
#define SAVE(name, place) saved->name = trackers->place;
#define RESTORE(name, place) trackers->place = saved->name;

typedef struct capture_state {
  OF_CAPTURE(AS_FIELD)
  tsp_origin origin;
} capture_state;

typedef struct boot_state {
  OF_BOOT(AS_FIELD)
} boot_state;

struct tsp_captures {
  tsp_trackers *trackers;
  capture_state *captures;
  boot_state *boots;
};

static void save_capture(capture_state *saved, const tsp_trackers *trackers) {
  OF_CAPTURE(SAVE)
}

static void restore_capture(const capture_state *saved, tsp_trackers *trackers) {
  OF_CAPTURE(RESTORE)
}

static void save_boot(boot_state *saved, const tsp_trackers *trackers) {
  OF_BOOT(SAVE)
}

static void restore_boot(const boot_state *saved, tsp_trackers *trackers) {
  OF_BOOT(RESTORE)
  trackers->processes.era++;
}

tsp_captures *tsp_captures_new(tsp_trackers *trackers, const unsigned *boots, size_t count) {
  tsp_draft *draft = &trackers->draft;
  tsp_captures *self = TSP_NEW(draft->memory, tsp_captures);
  *self = (tsp_captures){trackers, tsp_alloc(draft->memory, count * sizeof(capture_state)),
                         tsp_alloc(draft->memory, count * sizeof(boot_state))};
  draft->boots = boots;
  draft->offsets = tsp_alloc(draft->memory, count * sizeof *draft->offsets);
  for (size_t i = 0; i < count; i++) { /* Copies of containers that are still empty. */
    save_capture(&self->captures[i], trackers);
    save_boot(&self->boots[i], trackers);
  }
  trackers->origin = &self->captures[0].origin;
  return self;
}

void tsp_captures_enter(tsp_captures *captures, size_t index) {
  tsp_trackers *trackers = captures->trackers;
  tsp_draft *draft = &trackers->draft;
  save_capture(&captures->captures[draft->input], trackers);
  restore_capture(&captures->captures[index], trackers);
  trackers->origin = &captures->captures[index].origin;
  if (draft->boots[index] != draft->boots[draft->input]) {
    save_boot(&captures->boots[draft->boots[draft->input]], trackers);
    restore_boot(&captures->boots[draft->boots[index]], trackers);
  }
  tsp_draft_set_input(draft, (tsp_input_id)index);
}
