/* The caller fills a piece of input and queues it. A worker takes it through every step, so that
 * its bytes and events stay in one core's cache, and waits for its turn only to commit. Workers
 * start as pieces arrive, so a small trace pays for one. */
#include "core/load/pipeline.h"

#include <inttypes.h>

#include "core/base/channel.h"
#include "core/base/sync.h"

enum { DEFAULT_CHUNK_BYTES = 1 << 20, MOST_WORKERS = 32, SPARE_PIECES = 2 };

typedef struct piece {
  tsp_buffer bytes;
  size_t index;
  uint64_t offset;
  bool is_last;
} piece;

typedef struct numbered_run {
  size_t index;
  tsp_run run;
} numbered_run;

typedef struct worker {
  tsp_pipeline *pipeline;
  uv_thread_t thread;
  tsp_chunk chunk;
  tsp_run_maker run_maker;
  tsp_stats stats;
  TSP_ARRAY(numbered_run) runs;
} worker;

struct tsp_pipeline {
  const tsp_import *import;
  const tsp_format *format;
  void *importer;
  tsp_channel *ready, *spare; /* Of pieces. */

  /* The caller's. */
  piece *filling;
  size_t chunk_bytes, wanted; /* How much the format is shown at first, and next. */
  size_t piece_count, worker_count, joined_count, worker_limit;
  worker *workers[MOST_WORKERS];

  uv_mutex_t *lock; /* Guards the rest. */
  uv_cond_t *turn_passed;
  size_t turn;
  tsp_status status;
  tsp_error err;
};

/* Keeps the first failure, and wakes whoever waits. */
static void fail(tsp_pipeline *pipeline, tsp_status status, const tsp_error *err) {
  uv_mutex_lock(pipeline->lock);
  if (pipeline->status == TSP_OK) {
    pipeline->status = status;
    pipeline->err = *err;
  }
  uv_cond_broadcast(pipeline->turn_passed);
  uv_mutex_unlock(pipeline->lock);
  tsp_channel_close(pipeline->ready);
  tsp_channel_close(pipeline->spare);
}

static tsp_status outcome(tsp_pipeline *pipeline, tsp_error *err) {
  uv_mutex_lock(pipeline->lock);
  tsp_status status = pipeline->status;
  if (status != TSP_OK) *err = pipeline->err;
  uv_mutex_unlock(pipeline->lock);
  return status;
}

static tsp_status commit_in_turn(tsp_pipeline *pipeline, tsp_chunk *chunk, size_t index,
                                 tsp_error *err) {
  uv_mutex_lock(pipeline->lock);
  while (pipeline->turn != index && pipeline->status == TSP_OK)
    uv_cond_wait(pipeline->turn_passed, pipeline->lock);
  uv_mutex_unlock(pipeline->lock);
  TSP_TRY(outcome(pipeline, err));
  if (pipeline->format->commit) TSP_TRY(pipeline->format->commit(pipeline->importer, chunk, err));
  uv_mutex_lock(pipeline->lock);
  pipeline->turn++;
  uv_cond_broadcast(pipeline->turn_passed);
  uv_mutex_unlock(pipeline->lock);
  return TSP_OK;
}

static tsp_status work(void *context, tsp_error *err) {
  worker *self = context;
  tsp_pipeline *pipeline = self->pipeline;
  const tsp_format *format = pipeline->format;
  tsp_chunk *chunk = &self->chunk;
  for (piece *input = NULL; (input = tsp_channel_receive(pipeline->ready));) {
    size_t index = input->index;
    chunk->bytes = tsp_buffer_str(&input->bytes);
    chunk->offset = input->offset;
    chunk->is_last = input->is_last;
    if (format->decode) format->decode(pipeline->importer, chunk);
    TSP_TRY(commit_in_turn(pipeline, chunk, index, err));
    if (format->expand) format->expand(pipeline->importer, chunk);
    tsp_channel_send(pipeline->spare, input);
    *TSP_PUSH(pipeline->import->memory, &self->runs) =
        (numbered_run){index, tsp_run_make(&self->run_maker, &chunk->events, &chunk->scribe.stats)};
    tsp_stats_merge(&self->stats, &chunk->scribe.stats);
  }
  return TSP_OK;
}

static void worker_thread(void *context) {
  worker *self = context;
  tsp_error err;
  tsp_status status = tsp_guard(work, self, &err);
  if (status != TSP_OK) fail(self->pipeline, status, &err);
}

static void join_workers(tsp_pipeline *pipeline) {
  tsp_channel_close(pipeline->ready);
  for (; pipeline->joined_count < pipeline->worker_count; pipeline->joined_count++)
    uv_thread_join(&pipeline->workers[pipeline->joined_count]->thread);
}

void tsp_pipeline_stop(tsp_pipeline *pipeline) {
  tsp_error err;
  fail(pipeline, tsp_fail(&err, TSP_CANCELLED, "the load was stopped"), &err);
  join_workers(pipeline);
}

static void stop(void *pipeline) {
  tsp_pipeline_stop(pipeline);
}

static tsp_status start_worker(tsp_pipeline *pipeline, tsp_error *err) {
  tsp_memory *memory = pipeline->import->memory;
  worker *self = TSP_NEW(memory, worker);
  *self =
      (worker){pipeline, .chunk.events.bytes.memory = memory, .run_maker.packed.memory = memory};
  tsp_scribe_init(&self->chunk.scribe, &pipeline->import->trackers->draft);
  tsp_stats_init(&self->stats, memory);
  int code = uv_thread_create(&self->thread, worker_thread, self);
  if (code != 0)
    return tsp_fail(err, TSP_NO_MEMORY, "cannot start a thread: %s", uv_strerror(code));
  pipeline->workers[pipeline->worker_count++] = self;
  return TSP_OK;
}

/* NULL if the load has failed. */
static piece *take_piece(tsp_pipeline *pipeline) {
  if (pipeline->piece_count == pipeline->worker_limit + SPARE_PIECES)
    return tsp_channel_receive(pipeline->spare);
  pipeline->piece_count++;
  piece *fresh = TSP_NEW(pipeline->import->memory, piece);
  fresh->bytes.memory = pipeline->import->memory;
  return fresh;
}

tsp_pipeline *tsp_pipeline_new(const tsp_import *import, const tsp_format *format, void *importer) {
  const tsp_load_options *options = import->options;
  tsp_pipeline *pipeline = TSP_NEW(import->memory, tsp_pipeline);
  *pipeline = (tsp_pipeline){.import = import, .format = format, .importer = importer};
  pipeline->chunk_bytes = pipeline->wanted =
      options->chunk_bytes ? options->chunk_bytes : DEFAULT_CHUNK_BYTES;
  size_t threads = options->threads ? options->threads : uv_available_parallelism();
  pipeline->worker_limit = TSP_MIN(threads, MOST_WORKERS);
  pipeline->ready = tsp_channel_new(import->memory, MOST_WORKERS + SPARE_PIECES);
  pipeline->spare = tsp_channel_new(import->memory, MOST_WORKERS + SPARE_PIECES);
  pipeline->lock = tsp_mutex_new(import->memory);
  pipeline->turn_passed = tsp_condition_new(import->memory);
  pipeline->filling = take_piece(pipeline);
  import->sorter->heap = &import->trackers->draft.trace->heap;
  tsp_memory_defer(import->memory, stop, pipeline);
  return pipeline;
}

static tsp_status queue(tsp_pipeline *pipeline, piece *input, tsp_error *err) {
  memset(tsp_buffer_reserve(&input->bytes, TSP_CHUNK_PADDING), 0, TSP_CHUNK_PADDING);
  if (pipeline->worker_count < pipeline->worker_limit) TSP_TRY(start_worker(pipeline, err));
  tsp_channel_send(pipeline->ready, input);
  return outcome(pipeline, err);
}

/* Queues what the format takes of the piece being filled, and moves the rest to the next. */
static tsp_status cut(tsp_pipeline *pipeline, tsp_error *err) {
  piece *full = pipeline->filling;
  size_t size = pipeline->format->cut(pipeline->importer, tsp_buffer_str(&full->bytes));
  if (size == 0) {
    if (pipeline->wanted >= TSP_MOST_CHUNK_BYTES)
      return tsp_fail(err, TSP_BAD_INPUT,
                      "the record at byte %" PRIu64 " is over the limit of 1 GiB", full->offset);
    pipeline->wanted = TSP_MIN(2 * pipeline->wanted, TSP_MOST_CHUNK_BYTES);
    return TSP_OK;
  }
  piece *next = take_piece(pipeline);
  if (!next) return outcome(pipeline, err);
  next->index = full->index + 1;
  next->offset = full->offset + size;
  next->bytes.size = 0;
  tsp_buffer_append(&next->bytes, tsp_str_skip(tsp_buffer_str(&full->bytes), size));
  full->bytes.size = size;
  pipeline->filling = next;
  pipeline->wanted =
      TSP_MAX(pipeline->chunk_bytes, TSP_MIN(2 * next->bytes.size, TSP_MOST_CHUNK_BYTES));
  return queue(pipeline, full, err);
}

tsp_status tsp_pipeline_write(tsp_pipeline *pipeline, tsp_str bytes, tsp_error *err) {
  while (bytes.size > 0) {
    tsp_buffer *filling = &pipeline->filling->bytes;
    size_t part = TSP_MIN(bytes.size, pipeline->wanted - filling->size);
    tsp_buffer_reserve(filling, part + TSP_CHUNK_PADDING);
    tsp_buffer_append(filling, (tsp_str){bytes.data, part});
    bytes = tsp_str_skip(bytes, part);
    if (filling->size == pipeline->wanted) TSP_TRY(cut(pipeline, err));
  }
  return TSP_OK;
}

tsp_status tsp_pipeline_finish(tsp_pipeline *pipeline, tsp_error *err) {
  const tsp_import *import = pipeline->import;
  pipeline->filling->is_last = true;
  TSP_TRY(queue(pipeline, pipeline->filling, err));
  join_workers(pipeline);
  TSP_TRY(outcome(pipeline, err));
  for (size_t i = 0; i < pipeline->worker_count; i++) {
    worker *done = pipeline->workers[i];
    tsp_stats_merge(&import->trackers->draft.scribe.stats, &done->stats);
    for (size_t r = 0; r < done->runs.count; r++)
      tsp_sorter_add_run(import->sorter, done->runs.items[r].index, done->runs.items[r].run);
    tsp_release(import->memory, done->chunk.events.list.items);
    tsp_release(import->memory, done->chunk.events.bytes.data);
    tsp_release(import->memory, done->run_maker.keys.items);
    tsp_release(import->memory, done->run_maker.packed.data);
  }
  tsp_channel_close(pipeline->spare);
  for (piece *used = NULL; (used = tsp_channel_receive(pipeline->spare));)
    tsp_release(import->memory, used->bytes.data);
  return TSP_OK;
}
