/* A pipe is "PERFILE2", the size 16, and records. A file is:
 *
 *   "PERFILE2" | u64 header size | u64 attr size | attrs | data | event types | 256 feature bits
 *   the ids and the attrs, each attr followed by the section of its ids
 *   the data: records
 *   a section for each feature bit that is set, and then what they point at
 *
 * where a section is a u64 offset and a u64 size. Chunks are cut anywhere, since compressed records
 * can only be told apart in order. Commit finds the records, and expand decodes the samples. */
#include "core/import/perf/perf.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/sync.h"
#include "core/import/perf/features.h"
#include "core/import/perf/records.h"
#include "core/import/perf/rows.h"
#include "core/import/perf/stats.h"

TSP_DEFINE_STATS(tsp_perf_stats, TSP_PERF_STATS)

enum { PIPE_HEADER_BYTES = 16, FEATURE_BITS_OFFSET = 72, FILE_HEADER_BYTES = 104 };
enum { SECTION_BYTES = 16, FEATURE_WORDS = 4, AHEAD_OF_ALL = -2, PROBED_TAIL_BYTES = 4 << 20 };

#define ENDLESS UINT64_MAX

typedef struct section {
  uint64_t offset, size;
} section;

typedef struct perf_importer {
  const tsp_import *import;
  tsp_event_kind start_kind;

  tsp_buffer head;      /* The input, until the attrs have been read. */
  uint64_t head_wanted; /* 0 from then on. */
  bool is_unfinished;
  uint64_t data_end; /* Or ENDLESS. */
  uint64_t features[FEATURE_WORDS];
  tsp_buffer tail; /* What follows the data. */

  tsp_perf_recording recording;
  tsp_perf_spaces spaces;
  tsp_perf_chains chains;
  tsp_perf_user_stacks stacks;
  tsp_perf_records records;
  tsp_perf_tasks tasks;
  tsp_perf_rows rows;
} perf_importer;

static bool detect(tsp_str head) {
  return tsp_str_starts_with(head, TSP_STR("PERFILE2")) ||
         tsp_str_starts_with(head, TSP_STR("2ELIFREP"));
}

/* The handler of an event ahead of each chunk's others, of which only the first counts. By then
 * every chunk has been through every step. */
static void start_rows(void *importer, int64_t ts, const uint8_t *payload, size_t size) {
  (void)ts, (void)payload, (void)size;
  perf_importer *self = importer;
  const tsp_import *import = self->import;
  if (self->rows.recording) return;
  tsp_release(import->memory, self->head.data);
  tsp_processes_claim_idle(&import->trackers->processes);
  tsp_symbolizer_set_origin(
      tsp_symbolizer_of(import->trackers, import->options),
      tsp_pool_text(&import->trackers->draft.trace->strings, self->recording.release));
  tsp_perf_spaces_settle(&self->spaces, &self->recording);
  tsp_perf_unwind_all(&self->stacks, import, self->recording.arch, &self->spaces, &self->chains);
  tsp_pool_drop_index(&self->chains.pool);
  self->rows =
      (tsp_perf_rows){&self->recording, &self->spaces, &self->tasks,
                      .tracepoints = tsp_perf_tracepoints_new(&self->recording, import->options)};
  self->rows.callsites = tsp_perf_callsites_new(import, &self->recording, &self->spaces,
                                                &self->chains, &self->records.deferred);
  self->tasks.fills_sched = !tsp_perf_tracepoints_fill_sched(self->rows.tracepoints);
  tsp_perf_rows_start(&self->rows);
  const tsp_events *untimed = &self->records.untimed;
  for (size_t i = 0; i < untimed->list.count; i++)
    tsp_perf_handle_task_event(
        &self->tasks, 0,
        untimed->bytes.data + untimed->list.items[i].start + sizeof(tsp_event_kind), 0);
}

static void *open_import(const tsp_import *import) {
  tsp_memory *memory = import->memory;
  perf_importer *self = TSP_NEW(memory, perf_importer);
  self->import = import;
  self->start_kind = tsp_sorter_add_handler(import->sorter, start_rows, self);
  self->head.memory = self->tail.memory = self->spaces.timelines.memory = memory;
  self->head_wanted = PIPE_HEADER_BYTES;
  self->data_end = ENDLESS;
  self->tasks.trackers = import->trackers;
  tsp_perf_recording_init(&self->recording, import->trackers);
  self->stacks.file = tsp_perf_file_open(import);
  tsp_pool_init(&self->chains.pool, memory);
  self->chains.lock = tsp_mutex_new(memory);
  self->records = (tsp_perf_records){
      &self->recording,
      &self->spaces,
      &self->chains,
      &self->stacks,
      .sample_kind = tsp_sorter_add_handler(import->sorter, tsp_perf_handle_sample, &self->rows),
      .task_kind =
          tsp_sorter_add_handler(import->sorter, tsp_perf_handle_task_event, &self->tasks)};
  tsp_perf_records_init(&self->records);
  return self;
}

static size_t cut(void *importer, tsp_str bytes) {
  (void)importer;
  return bytes.size;
}

static section take_section(tsp_perf_reader *reader) {
  uint64_t offset = tsp_perf_u64(reader);
  return (section){offset, tsp_perf_u64(reader)};
}

static uint64_t end_of(section part) {
  return part.size ? part.offset + TSP_MIN(part.size, ENDLESS - part.offset) : 0;
}

/* Whether the head reaches `end`. If not, that much is waited for. */
static bool has_head(perf_importer *self, uint64_t end) {
  self->head_wanted = self->head.size < end ? end : 0;
  return !self->head_wanted;
}

static tsp_str head_part(const perf_importer *self, section part) {
  return part.size ? (tsp_str){(const char *)self->head.data + part.offset, part.size}
                   : TSP_STR("");
}

static section ids_of(tsp_str entry) {
  tsp_perf_reader reader = tsp_perf_reader_of(tsp_str_skip(entry, entry.size - SECTION_BYTES));
  return take_section(&reader);
}

static tsp_status read_attrs(perf_importer *self, tsp_str attrs, uint64_t each, tsp_error *err) {
  uint64_t end = 0;
  uint64_t id_bytes = 0; /* No two lists overlap, so the head is at least as long as all. */
  for (size_t at = 0; attrs.size - at >= each; at += each) {
    section ids = ids_of((tsp_str){attrs.data + at, each});
    id_bytes += TSP_MIN(ids.size, ENDLESS - id_bytes);
    end = TSP_MAX(end, end_of(ids));
  }
  if (!has_head(self, TSP_MAX(end, id_bytes))) return TSP_OK;
  for (size_t at = 0; attrs.size - at >= each; at += each)
    if (!tsp_perf_add_attr(&self->recording, (tsp_str){attrs.data + at, each - SECTION_BYTES},
                           head_part(self, ids_of((tsp_str){attrs.data + at, each}))))
      return tsp_fail(err, TSP_BAD_INPUT, "perf.data: the header's events are too short");
  return TSP_OK;
}

/* Leaves `head_wanted` 0, and the records' offset set, once it has read all that it needs. */
static tsp_status read_head(perf_importer *self, tsp_error *err) {
  tsp_perf_reader header = tsp_perf_reader_of(tsp_buffer_str(&self->head));
  if (!tsp_str_is(tsp_perf_take(&header, sizeof(uint64_t)), "PERFILE2"))
    return tsp_fail(err, TSP_UNSUPPORTED, "perf.data: big-endian recordings are not supported");
  uint64_t size = self->records.file.offset = tsp_perf_u64(&header);
  if (size != PIPE_HEADER_BYTES && size != FEATURE_BITS_OFFSET && size < FILE_HEADER_BYTES)
    return tsp_fail(err, TSP_BAD_INPUT, "perf.data: the header gives its size as %" PRIu64, size);
  if (!has_head(self, size) || size == PIPE_HEADER_BYTES) return TSP_OK;

  uint64_t attr_bytes = tsp_perf_u64(&header);
  section attrs = take_section(&header);
  section data = take_section(&header);
  take_section(&header); /* Event types, which the features have replaced. */
  for (size_t i = 0; i < FEATURE_WORDS && size >= FILE_HEADER_BYTES; i++)
    self->features[i] = tsp_perf_u64(&header);
  if (attr_bytes <= SECTION_BYTES || attrs.size < attr_bytes || data.offset < size)
    return tsp_fail(err, TSP_BAD_INPUT, "perf.data: the header lists no events, or no data");
  if (!has_head(self, TSP_MAX(end_of(attrs), data.offset))) return TSP_OK;
  self->records.file.offset = data.offset;
  self->is_unfinished = data.size == 0;
  if (!self->is_unfinished) self->data_end = end_of(data);
  return read_attrs(self, head_part(self, attrs), attr_bytes, err);
}

/* False if the file ends ahead of any of them. */
static bool read_features(perf_importer *self, tsp_chunk *chunk) {
  tsp_perf_reader sections = tsp_perf_reader_of(tsp_buffer_str(&self->tail));
  bool whole = true;
  for (uint64_t id = 0; id < 64ULL * FEATURE_WORDS; id++) {
    if (!(self->features[id / 64] >> id % 64 & 1)) continue;
    section feature = take_section(&sections);
    tsp_perf_reader tail = tsp_perf_reader_of(tsp_buffer_str(&self->tail));
    if (feature.size) tsp_perf_take(&tail, feature.offset - self->data_end);
    if (!tsp_perf_read_feature(&self->recording, id, tsp_perf_take(&tail, feature.size)))
      tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_perf_feature_damaged, feature.offset);
    whole &= !tail.failed;
  }
  return whole && !sections.failed;
}

static void name_host(const tsp_perf_recording *recording) {
  const tsp_pool *strings = &recording->trackers->draft.trace->strings;
  tsp_origin *origin = recording->trackers->origin;
  if (recording->host)
    (void)snprintf(origin->host, sizeof origin->host, "%s %s",
                   tsp_pool_text(strings, recording->host).data,
                   tsp_pool_text(strings, recording->release).data);
}

static void end_input(perf_importer *self, tsp_chunk *chunk) {
  uint64_t size = chunk->offset + chunk->bytes.size;
  bool has_tail = self->data_end != ENDLESS;
  /* A probe is given only the start of the input, but wants the host and the clock data. */
  if (has_tail && self->import->is_probe && self->stacks.file)
    tsp_perf_reread(self->stacks.file, self->data_end, PROBED_TAIL_BYTES, &self->tail);
  bool whole =
      has_tail ? read_features(self, chunk) && size >= self->data_end : !self->is_unfinished;
  tsp_release(self->import->memory, self->tail.data);
  name_host(&self->recording);
  if (!tsp_perf_end_records(&self->records, chunk) || !whole)
    tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_perf_file_truncated, size);
  if (!self->records.has_events) tsp_event_start(&chunk->events, self->start_kind, 0, AHEAD_OF_ALL);
}

static tsp_status commit(void *importer, tsp_chunk *chunk, tsp_error *err) {
  perf_importer *self = importer;
  tsp_str bytes = chunk->bytes;
  if (self->head_wanted) {
    tsp_buffer_append(&self->head, bytes);
    if (self->head.size >= self->head_wanted) TSP_TRY(read_head(self, err));
    if (self->head_wanted && chunk->is_last)
      return tsp_fail(
          err, TSP_BAD_INPUT,
          "perf.data: the file ends at byte %zu, inside its header, which needs %" PRIu64,
          self->head.size, self->head_wanted);
    if (self->head_wanted) return TSP_OK;
    bytes = tsp_str_skip(tsp_buffer_str(&self->head), self->records.file.offset);
  }
  tsp_str data = {bytes.data, TSP_MIN(bytes.size, self->data_end - self->records.file.offset)};
  tsp_perf_read_records(&self->records, chunk, data);
  tsp_buffer_append(&self->tail, tsp_str_skip(bytes, data.size));
  if (chunk->is_last) end_input(self, chunk);
  return TSP_OK;
}

static void expand(void *importer, tsp_chunk *chunk) {
  const perf_importer *self = importer;
  tsp_perf_decode_listed(chunk);
  uint64_t first = UINT64_MAX; /* Negative times, which are dropped, count as the highest. */
  for (size_t i = 0; i < chunk->events.list.count; i++)
    first = TSP_MIN(first, (uint64_t)chunk->events.list.items[i].ts);
  if (first <= INT64_MAX)
    tsp_event_start(&chunk->events, self->start_kind, (int64_t)first, AHEAD_OF_ALL);
}

const tsp_format tsp_perf_format = {
    .name = "perf",
    .title = "perf.data",
    .stats = tsp_perf_stats,
    .detect = detect,
    .open = open_import,
    .cut = cut,
    .commit = commit,
    .expand = expand,
};
