/* graphics.c: the module for vertical blanks, fences and the jobs of the GPU scheduler.
 *
 * Fences on a timeline, and jobs on a ring, finish in order. So each has a queue, and its track
 * shows the one at the front. */
#include "core/kernel/rule.h"

static const tsp_track_kind vblank = {"drm_vblank", .name = "vblank-{0}",
                                      .dimensions = {{"drm_crtc"}}};
static const tsp_track_kind ring = {"drm_sched_ring", .name = "sched-{0}",
                                    .dimensions = {{"name", TSP_ARG_STRING}}};
static const tsp_track_kind timeline = {"drm_fence", .name = "fence-{0}-{1}",
                                        .dimensions = {{"name", TSP_ARG_STRING}, {"context"}}};

/* Newer kernels know a job by its fence's context and number, and older ones by an id. */
typedef enum work_kind { FENCE, FENCED_JOB, NUMBERED_JOB } work_kind;

typedef struct work {
  work_kind kind;
  uint64_t context, number;
  tsp_row submission; /* The slice from which a flow leads here, or TSP_NO_ROW. */
} work;

typedef struct queue {
  tsp_row track;
  TSP_ARRAY(work) waiting;
  size_t front;
  bool emits; /* Whether its driver reports dma_fence_emit, which is more exact than _init. */
} queue;

typedef struct graphics {
  tsp_rules rules;
  tsp_map timelines;   /* From a context to its queue. */
  tsp_map rings;       /* From a name to its queue. */
  tsp_map running;     /* From a job's fence to its ring's queue. */
  tsp_map submissions; /* From a job to its slice, plus one. */
} graphics;

static void init(void *state, tsp_trackers *trackers) {
  graphics *self = state;
  tsp_rules_init(&self->rules, trackers);
  self->timelines = self->rings = self->running = self->submissions =
      (tsp_map){.memory = trackers->draft.memory};
}

static queue *queue_of(tsp_map *queues, uint64_t key, tsp_tracks *tracks,
                       const tsp_track_kind *kind, const int64_t *dimensions) {
  queue *found = tsp_map_get_pointer(queues, key, 0);
  if (found) return found;
  found = TSP_NEW(queues->memory, queue);
  found->track = tsp_track_of(tracks, kind, dimensions, NULL);
  tsp_map_set_pointer(queues, key, 0, found);
  return found;
}

/* With any that are in the writer already. */
static tsp_str args_of(tsp_arg_writer *args, const work *item) {
  if (item->kind == FENCED_JOB)
    tsp_arg_add(args, tsp_arg_named(args, "fence context"), TSP_ARG_UINT, (int64_t)item->context);
  tsp_arg_add(args,
              tsp_arg_named(args, item->kind == NUMBERED_JOB ? "gpu sched job" : "fence seqno"),
              TSP_ARG_UINT, (int64_t)item->number);
  return tsp_arg_take(args);
}

static void begin_front(const queue *line, const tsp_kernel_event *event) {
  tsp_trackers *trackers = event->trackers;
  const work *item = &line->waiting.items[line->front];
  tsp_slice_event slice = {event->ts, line->track,
                           .args = args_of(&trackers->draft.scribe.args, item)};
  slice.name =
      tsp_intern_text(&trackers->draft.scribe.strings, item->kind == FENCE ? "fence" : "job");
  tsp_row row = tsp_slice_begin(&trackers->slices, &slice);
  if (row != TSP_NO_ROW && item->submission != TSP_NO_ROW)
    tsp_flow_link(&trackers->flows, item->submission, row);
}

static void enqueue(queue *line, const tsp_kernel_event *event, work item) {
  *TSP_PUSH(event->trackers->draft.memory, &line->waiting) = item;
  if (line->waiting.count == 1) begin_front(line, event);
}

/* Takes off the first `count`, or as many as there are. */
static void dequeue(queue *line, const tsp_kernel_event *event, size_t count) {
  if (!line->waiting.count) return;
  tsp_slice_end(&event->trackers->slices, &(tsp_slice_event){event->ts, .track = line->track});
  line->front += count;
  if (line->front < line->waiting.count)
    begin_front(line, event);
  else
    line->front = line->waiting.count = 0;
}

enum { CREATED, EMITTED, SIGNALED };

static void on_fence(void *state, const tsp_kernel_event *event) {
  enum { TIMELINE, CONTEXT, NUMBER };
  graphics *self = state;
  /* Containers of other fences each get a timeline of this name, and would flood the tracks. */
  if (tsp_str_is(tsp_field_text(event, TIMELINE), "unbound")) return;
  uint32_t context = (uint32_t)tsp_field_integer(event, CONTEXT);
  uint32_t number = (uint32_t)tsp_field_integer(event, NUMBER);
  queue *line = queue_of(&self->timelines, context, &event->trackers->tracks, &timeline,
                         (int64_t[]){tsp_field_string(event, TIMELINE), context});
  if (event->variant == SIGNALED) {
    if (line->waiting.count && number >= line->waiting.items[line->front].number)
      dequeue(line, event, 1);
    return;
  }
  if (event->variant == EMITTED && !line->emits) {
    line->emits = true;
    dequeue(line, event, line->waiting.count);
  }
  if (event->variant == EMITTED || !line->emits)
    enqueue(line, event, (work){FENCE, context, number, TSP_NO_ROW});
}

enum { RING, JOB_CONTEXT, JOB_NUMBER, JOB_FENCE }; /* The fields of a job that is queued or run. */

/* An id is unique only in its ring, which so stands for the context. */
static work job_of(const tsp_kernel_event *event) {
  uint64_t context = event->variant == NUMBERED_JOB
                         ? tsp_field_string(event, RING)
                         : (uint64_t)tsp_field_integer(event, JOB_CONTEXT);
  return (work){(work_kind)event->variant, context, (uint64_t)tsp_field_integer(event, JOB_NUMBER),
                TSP_NO_ROW};
}

static queue *ring_of(graphics *self, const tsp_kernel_event *event) {
  tsp_strid name = tsp_field_string(event, RING);
  return queue_of(&self->rings, name, &event->trackers->tracks, &ring, (int64_t[]){name});
}

static void on_job_queued(void *state, const tsp_kernel_event *event) {
  graphics *self = state;
  tsp_scribe *scribe = &event->trackers->draft.scribe;
  work job = job_of(event);
  tsp_slice_event slice =
      tsp_event_slice(event, 0, tsp_intern_text(&scribe->strings, "drm_sched_job_queue"));
  tsp_arg_add(&scribe->args, tsp_arg_named(&scribe->args, "gpu sched ring"), TSP_ARG_STRING,
              tsp_field_string(event, RING));
  slice.args = args_of(&scribe->args, &job);
  tsp_row row = tsp_slice_complete(&event->trackers->slices, &slice, 0, NULL);
  ring_of(self, event);
  if (row != TSP_NO_ROW) tsp_map_set(&self->submissions, job.context, job.number, row + 1ULL);
}

static void on_job_run(void *state, const tsp_kernel_event *event) {
  graphics *self = state;
  work job = job_of(event);
  uint64_t submission = tsp_map_get(&self->submissions, job.context, job.number);
  if (submission) job.submission = (tsp_row)(submission - 1);
  tsp_map_set(&self->submissions, job.context, job.number, 0);
  queue *line = ring_of(self, event);
  if (job.kind == FENCED_JOB)
    tsp_map_set_pointer(&self->running, job.context, job.number, line);
  else
    tsp_map_set_pointer(&self->running, (uint64_t)tsp_field_integer(event, JOB_FENCE), 0, line);
  enqueue(line, event, job);
}

static void on_job_done(void *state, const tsp_kernel_event *event) {
  graphics *self = state;
  uint64_t fence = (uint64_t)tsp_field_integer(event, 0); /* Its address, or its context. */
  uint64_t number = (uint64_t)tsp_field_integer(event, 1);
  queue *line = tsp_map_get_pointer(&self->running, fence, number);
  if (!line) return;
  tsp_map_set(&self->running, fence, number, 0);
  dequeue(line, event, 1);
}

#define VBLANK(event, what)                                         \
  TSP_RULE(event, TSP_INSTANT, &vblank, {"{crtc}"}, .name = (what), \
           .args = {{"vblank seqno", TSP_ARG_UINT, "{seq}"}})
#define FENCE_FIELDS .fields = {"timeline", "context", "seqno"}
#define JOB_FIELDS .fields = {"name", "fence_context", "id|fence_seqno", "fence"}

static const tsp_kernel_handler handlers[] = {
    VBLANK("drm_vblank_event", "signal"),
    VBLANK("drm_vblank_event_delivered", "deliver"),
    {"dma_fence_init", on_fence, FENCE_FIELDS, .variant = CREATED},
    {"dma_fence_emit", on_fence, FENCE_FIELDS, .variant = EMITTED},
    {"dma_fence_signaled", on_fence, FENCE_FIELDS, .variant = SIGNALED},
    TSP_RULE("dma_fence_wait_start", TSP_BEGIN, .name = "dma_fence_wait",
             .args = {{"fence context", TSP_ARG_UINT, "{context}"},
                      {"fence seqno", TSP_ARG_UINT, "{seqno}"}}),
    TSP_RULE("dma_fence_wait_end", TSP_END, .name = "dma_fence_wait"),
    {"drm_sched_job", on_job_queued, JOB_FIELDS, .variant = NUMBERED_JOB},
    {"drm_run_job", on_job_run, JOB_FIELDS, .variant = NUMBERED_JOB},
    {"drm_sched_process_job", on_job_done, .fields = {"fence", "fence_seqno"}},
    {"drm_sched_job_queue", on_job_queued, JOB_FIELDS, .variant = FENCED_JOB},
    {"drm_sched_job_run", on_job_run, JOB_FIELDS, .variant = FENCED_JOB},
    {"drm_sched_job_done", on_job_done, .fields = {"fence_context", "fence_seqno"}},
    {0},
};
static const tsp_tracker_type state = {.size = sizeof(graphics), .init = init};

const tsp_kernel_module tsp_graphics_module = {handlers, .state = &state};
