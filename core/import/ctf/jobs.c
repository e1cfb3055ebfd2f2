/* The library gives up at the first damage, so a part that fails is cut in two and read again,
 * until what fails is one packet. Parts depend only on the files, and their runs are added in
 * order, so the tables do not depend on how many are read at once. */
#include "core/import/ctf/jobs.h"

#ifdef TSP_HAVE_babeltrace2
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "core/base/descriptor.h"
#include "core/import/ctf/child.h"
#include "core/import/ctf/decoder.h"
#include "core/import/ctf/part.h"
#include "core/import/ctf/reader.h"
#include "core/import/ctf/stats.h"

enum {
  MOST_JOBS = 16,
  LEAST_PART_BYTES = 4 << 20, /* Each reader parses the metadata again. */
  PARTS_WANTED = 64,
  MOST_SPLITS = 256,
  MOST_WARNINGS = 10,
  READ_BYTES = 256 << 10,
  POLL_MS = 50,
  /* Before its first event, the library parses the metadata and visits every packet. */
  LEAST_PATIENCE_S = 2,
  METADATA_BYTES_PER_S = 512 << 10,
  INDEXED_BYTES_PER_S = 32 << 20,
  /* A damaged length can make events out of no bytes at all. */
  MOST_GROWTH = 256,
  SPARE_OUTPUT_BYTES = 16 << 20,
};

typedef struct job {
  tsp_memory *memory; /* NULL while it is free. Owns the child and its folder. */
  tsp_ctf_part part;
  const char *folder;
  bool only_start;
  int pipe;
  uint64_t output_bytes, most_output_bytes;
  tsp_ctf_decoder decoder;
} job;

typedef struct result {
  tsp_ctf_part part;
  size_t index;
  tsp_run run;
} result;

typedef struct schedule {
  tsp_ctf_handler *handler;
  const tsp_import *import;
  TSP_ARRAY(tsp_ctf_part) waiting; /* The last is next. */
  TSP_ARRAY(result) results;
  job jobs[MOST_JOBS];
  size_t running, splits, warnings, unreadable_count;
  tsp_ctf_part clock_source;
  const char *problem; /* With the last unreadable metadata. */
} schedule;

static int compare_parts(const tsp_ctf_part *a, const tsp_ctf_part *b) {
  if (a->trace != b->trace) return a->trace < b->trace ? -1 : 1;
  if (a->first_file != b->first_file) return a->first_file < b->first_file ? -1 : 1;
  return (a->start > b->start) - (a->start < b->start);
}

static int by_place(const void *left, const void *right) {
  const result *a = left;
  const result *b = right;
  int order = compare_parts(&a->part, &b->part);
  return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int by_size(const void *left, const void *right) {
  uint64_t a = tsp_ctf_part_size(left);
  uint64_t b = tsp_ctf_part_size(right);
  return a != b ? (a > b) - (a < b) : compare_parts(right, left);
}

static void add_part(schedule *self, tsp_ctf_part part) {
  *TSP_PUSH(self->import->memory, &self->waiting) = part;
}

static void plan(schedule *self, const tsp_ctf_traces *traces) {
  for (size_t i = 0; i < traces->list.count; i++) {
    tsp_ctf_trace *trace = &traces->list.items[i];
    tsp_ctf_part whole = tsp_ctf_part_from(trace, 0, UINT64_MAX);
    uint64_t size = self->import->options->chunk_bytes;
    if (!size) size = TSP_MAX(tsp_ctf_part_size(&whole) / PARTS_WANTED, LEAST_PART_BYTES);
    size_t next = 0;
    do {
      tsp_ctf_part part = tsp_ctf_part_from(trace, next, size);
      add_part(self, part);
      next += part.file_count;
    } while (next < trace->files.count);
  }
  if (self->waiting.count)
    qsort(self->waiting.items, self->waiting.count, sizeof(tsp_ctf_part), by_size);
}

static void read_part(void *context, int pipe) {
  const job *own = context;
  tsp_ctf_read(own->folder, own->only_start, pipe);
}

static tsp_status start(schedule *self, job *next, tsp_ctf_part part, tsp_error *err) {
  *next = (job){tsp_memory_new(), part, .only_start = self->import->is_probe};
  if (!next->memory) return tsp_fail_no_memory(err);
  self->running++;
  next->most_output_bytes = tsp_ctf_part_size(&part) * MOST_GROWTH + SPARE_OUTPUT_BYTES;
  tsp_ctf_decoder_init(&next->decoder, self->handler, part.trace, next->memory);
  TSP_TRY(tsp_ctf_part_stage(&part, next->memory, &next->folder, err));
  uint64_t patience_s = LEAST_PATIENCE_S + part.trace->metadata.size / METADATA_BYTES_PER_S +
                        tsp_ctf_part_size(&part) / INDEXED_BYTES_PER_S;
  return tsp_child_start(next->memory, read_part, next, patience_s, &next->pipe, err);
}

static void keep(schedule *self, job *ended) {
  tsp_ctf_decoder *decoder = &ended->decoder;
  tsp_trackers *trackers = self->import->trackers;
  for (size_t i = 0; i < decoder->runs.count; i++)
    *TSP_PUSH(self->import->memory, &self->results) =
        (result){ended->part, i, decoder->runs.items[i]};
  tsp_stats_merge(&trackers->draft.scribe.stats, &decoder->stats);
  if (!decoder->has_clock || decoder->clock_offset == 0 ||
      (self->clock_source.trace && compare_parts(&self->clock_source, &ended->part) < 0))
    return;
  self->clock_source = ended->part;
  tsp_origin_anchor(trackers->origin, TSP_TIME_WALL, decoder->clock_offset, "CTF clock offset");
}

static void give_up_trace(schedule *self, const job *ended) {
  tsp_draft *draft = &self->import->trackers->draft;
  tsp_str cause = tsp_interned_text(&draft->scribe.strings, ended->decoder.failure);
  tsp_buffer problem = {.memory = self->import->memory};
  tsp_buffer_printf(&problem, "libbabeltrace2 cannot read %s%s%.*s",
                    tsp_ctf_shown_path(self->import, ended->part.trace->metadata.path),
                    cause.size ? ": " : "", (int)strcspn(cause.data, ":\n"), cause.data);
  self->problem = (const char *)problem.data;
  self->unreadable_count++;
  ended->part.trace->is_unreadable = true;
  tsp_draft_warn(draft, "A CTF trace was skipped: %s", self->problem);
}

static void note_damage(schedule *self, const tsp_ctf_part *part) {
  tsp_draft *draft = &self->import->trackers->draft;
  tsp_stats_add(&draft->scribe.stats, &tsp_stat_ctf_damaged_parts, TSP_NO_INDEX, 1);
  if (self->warnings++ >= MOST_WARNINGS) return;
  tsp_draft_warn(draft,
                 "CTF stream %s: %" PRIu64 " bytes from byte %" PRIu64 " are cut off or damaged",
                 tsp_ctf_shown_path(self->import, part->trace->files.items[part->first_file].path),
                 tsp_ctf_part_size(part), part->start);
}

/* Returns whether the part will be read again. The metadata is the first suspect. */
static bool retry(schedule *self, job *failed) {
  const tsp_ctf_part *part = &failed->part;
  tsp_ctf_part halves[2];
  if (!part->trace->is_checked) {
    add_part(self, *part);
    add_part(self, (tsp_ctf_part){.trace = part->trace});
    return true;
  }
  /* The library refuses a file that is cut before it gives any event. */
  bool seems_cut = !part->end && !failed->decoder.has_clock;
  if (self->splits == MOST_SPLITS || !tsp_ctf_part_split(part, seems_cut, failed->memory, halves))
    return false;
  self->splits++;
  add_part(self, halves[1]);
  add_part(self, halves[0]);
  return true;
}

/* Returns how many bytes of the input are done with. */
static uint64_t settle(schedule *self, job *ended) {
  tsp_ctf_decoder *decoder = &ended->decoder;
  tsp_ctf_trace *trace = ended->part.trace;
  tsp_ctf_decoder_flush(decoder);
  trace->is_checked |= decoder->is_done || decoder->has_clock;
  if (trace->is_unreadable) return 0;
  if (!decoder->is_done && ended->part.file_count == 0) {
    give_up_trace(self, ended);
    return 0;
  }
  if (!decoder->is_done && retry(self, ended)) {
    for (size_t i = 0; i < decoder->runs.count; i++)
      tsp_release(self->import->memory, decoder->runs.items[i].bytes);
    return 0;
  }
  if (!decoder->is_done) note_damage(self, &ended->part);
  keep(self, ended);
  return tsp_ctf_part_size(&ended->part);
}

static void end_jobs(void *object) {
  schedule *self = object;
  for (job *each = self->jobs; each < self->jobs + MOST_JOBS; each++) {
    tsp_memory_free(each->memory);
    each->memory = NULL;
  }
}

/* False once the job has no more to give. */
static bool receive(job *from) {
  tsp_buffer *pending = &from->decoder.pending;
  size_t size =
      tsp_descriptor_read(from->pipe, tsp_buffer_reserve(pending, READ_BYTES), READ_BYTES);
  pending->size += size;
  from->output_bytes += size;
  return size && from->output_bytes <= from->most_output_bytes && tsp_ctf_decode(&from->decoder);
}

static tsp_status serve(schedule *self, tsp_error *err) {
  struct pollfd pipes[MOST_JOBS];
  for (size_t i = 0; i < MOST_JOBS; i++)
    pipes[i] = (struct pollfd){self->jobs[i].memory ? self->jobs[i].pipe : -1, POLLIN, 0};
  (void)poll(pipes, MOST_JOBS, POLL_MS);
  uint64_t done_bytes = 0;
  for (size_t i = 0; i < MOST_JOBS; i++) {
    job *each = &self->jobs[i];
    if (!pipes[i].revents || receive(each)) continue;
    done_bytes += settle(self, each);
    tsp_memory_free(each->memory);
    each->memory = NULL;
    self->running--;
  }
  return self->import->progress->note(self->import->progress, done_bytes, err);
}

static tsp_status run_all(schedule *self, tsp_error *err) {
  const tsp_import *import = self->import;
  size_t threads = import->options->threads ? import->options->threads : uv_available_parallelism();
  size_t most_jobs = import->is_probe ? 1 : TSP_MIN(threads, MOST_JOBS);
  while ((self->waiting.count || self->running) && !(import->is_probe && self->results.count)) {
    for (job *each = self->jobs; each < self->jobs + most_jobs && self->waiting.count; each++) {
      if (each->memory) continue;
      tsp_ctf_part part = self->waiting.items[--self->waiting.count];
      if (!part.trace->is_unreadable) TSP_TRY(start(self, each, part, err));
    }
    if (self->running) TSP_TRY(serve(self, err));
  }
  return TSP_OK;
}

tsp_status tsp_ctf_run_jobs(tsp_ctf_handler *handler, const tsp_ctf_traces *traces,
                            tsp_error *err) {
  const tsp_import *import = handler->import;
  schedule *self = TSP_NEW(import->memory, schedule);
  self->handler = handler;
  self->import = import;
  tsp_memory_defer(import->memory, end_jobs, self);
  plan(self, traces);
  tsp_status status = run_all(self, err);
  end_jobs(self);
  TSP_TRY(status);
  if (self->unreadable_count == traces->list.count)
    return tsp_fail(err, TSP_BAD_INPUT, "%s", self->problem);
  if (self->results.count)
    qsort(self->results.items, self->results.count, sizeof(result), by_place);
  for (size_t i = 0; i < self->results.count; i++)
    tsp_sorter_add_run(import->sorter, i, self->results.items[i].run);
  return TSP_OK;
}

#else

#include "core/import/ctf/reader.h"

tsp_status tsp_ctf_run_jobs(tsp_ctf_handler *handler, const tsp_ctf_traces *traces,
                            tsp_error *err) {
  (void)handler, (void)traces;
  return tsp_ctf_reader_prepare(err);
}

#endif
