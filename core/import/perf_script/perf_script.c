/* Chunks start at headings, so each is decoded alone. Its stacks get their ids in the ordered step,
 * and its samples then become events. */
#include "core/import/perf_script/perf_script.h"

#include "core/base/take.h"
#include "core/import/lines.h"
#include "core/import/perf_script/columns.h"
#include "core/track/stack_batch.h"

#define PERF_SCRIPT_STATS(X)                                                                    \
  X(perf_text_parse_failure, ERROR, TRACE, "Samples or lines of perf text that cannot be read") \
  X(perf_text_importer_sample_no_frames, NOTICE, TRACE, "Samples of perf text without a stack") \
  X(perf_text_other_records, INFO, TRACE, "Records in perf text that are not samples")
PERF_SCRIPT_STATS(TSP_DECLARE_STAT)
TSP_DEFINE_STATS(tsp_perf_script_stats, PERF_SCRIPT_STATS)

enum { CLOCK_MONOTONIC_ID = 3, MOST_PREAMBLE_LINES = 20 };

typedef struct importer {
  tsp_memory *memory;
  tsp_processes *processes;
  tsp_stacks *stacks;
  tsp_event_kind kind;
  tsp_strid source, count_unit, unnamed_event;
} importer;

typedef struct sample {
  tsp_cell ts, pid, tid, cpu;
  int64_t weight;
  tsp_strid name, event, unit;
  tsp_batch_node stack;
} sample;

typedef enum place {
  BETWEEN_SAMPLES,
  IN_STACK,
  AFTER_STACK, /* A blank line has passed. */
  SKIPPING,    /* The lines under a heading, which are not frames or are not wanted. */
} place;

typedef struct decoder {
  const importer *importer;
  tsp_scribe *scribe;
  tsp_stack_batch batch;
  TSP_ARRAY(sample) samples;

  place place;
  bool has_heading;
  bool has_own_frame; /* The only frame is from the heading, and gives way to a stack. */
  tsp_script_heading heading;
  uint64_t heading_offset;
  TSP_ARRAY(tsp_script_frame) frames;
} decoder;

static bool is_indented(tsp_str line) {
  return tsp_take_spaces(&line);
}

static bool is_other_record(const tsp_script_heading *heading) {
  const tsp_str prefix = TSP_STR("PERF_RECORD_");
  return tsp_str_starts_with(heading->event.size ? heading->event : heading->rest, prefix);
}

/* Whether a heading is unlike any line of a log, even with no frame under it. */
static bool is_sure_heading(const tsp_script_heading *heading, bool starts_text) {
  tsp_script_frame frame;
  bool has_frame = tsp_script_own_frame(heading, &frame);
  if (has_frame && (tsp_first_char(frame.mapping) == '/' || tsp_first_char(frame.mapping) == '['))
    return true;
  return heading->ts != TSP_NULL && heading->tid != TSP_NULL &&
         (is_other_record(heading) || (starts_text && (heading->event.size || has_frame)));
}

static bool detect(tsp_str head) {
  tsp_lines lines = tsp_lines_of(head, 0);
  size_t others = 0;
  bool after_heading = false;
  for (tsp_line line; others < MOST_PREAMBLE_LINES && tsp_lines_next(&lines, &line);) {
    if (memchr(line.text.data, '\0', line.text.size)) return false;
    if (tsp_trim(line.text).size == 0 || line.text.data[0] == '#') continue;
    tsp_script_heading heading;
    tsp_script_frame frame;
    if (tsp_script_split_heading(line.text, &heading)) {
      if (is_sure_heading(&heading, others <= 1)) return true;
      after_heading = true;
    } else if (after_heading && is_indented(line.text) &&
               tsp_script_split_frame(line.text, &frame)) {
      return true;
    } else {
      after_heading = false;
    }
    others++;
  }
  return false;
}

static size_t cut(void *context, tsp_str bytes) {
  size_t end = tsp_lines_cut(context, bytes);
  while (end > 0) {
    while (end > 0 && (bytes.data[end - 1] == '\n' || bytes.data[end - 1] == '\r')) end--;
    size_t start = end;
    while (start > 0 && bytes.data[start - 1] != '\n' && bytes.data[start - 1] != '\r') start--;
    tsp_script_heading heading;
    tsp_str line = tsp_skip_byte_order_mark((tsp_str){bytes.data + start, end - start});
    if (tsp_script_split_heading(line, &heading)) return start;
    end = start;
  }
  return 0;
}

static void put_cell(tsp_buffer *payload, tsp_cell cell) {
  tsp_buffer_varint(payload, cell == TSP_NULL ? 0 : (uint64_t)cell + 1);
}

static tsp_cell take_cell(const uint8_t **payload) {
  uint64_t value = tsp_varint_take(payload);
  return value ? (tsp_cell)(value - 1) : TSP_NULL;
}

static tsp_row take_thread(tsp_processes *processes, const uint8_t **payload) {
  tsp_cell pid = take_cell(payload);
  tsp_cell tid = take_cell(payload);
  tsp_strid name = (tsp_strid)tsp_varint_take(payload);
  if (tid == TSP_NULL) return TSP_NO_ROW;
  tsp_row utid =
      pid == TSP_NULL ? tsp_thread_of(processes, tid) : tsp_thread_in(processes, pid, tid);
  tsp_thread_name(processes, utid, name, TSP_THREAD_NAME_GUESSED);
  if (pid == tid)
    tsp_process_name(processes, tsp_thread_at(processes, utid)->upid, name,
                     TSP_PROCESS_NAME_GUESSED);
  return utid;
}

static void handle(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  (void)size;
  const importer *self = context;
  tsp_sample row = {.source = self->source};
  row.ts = *payload++ ? ts : TSP_NULL;
  row.utid = take_thread(self->processes, &payload);
  row.cpu = take_cell(&payload);
  row.weight = (int64_t)tsp_varint_take(&payload);
  row.event = (tsp_strid)tsp_varint_take(&payload);
  row.unit = (tsp_strid)tsp_varint_take(&payload);
  row.callsite = (tsp_row)tsp_varint_take(&payload);
  tsp_cpu_sample_add(self->stacks, &row, 0);
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  tsp_interner *strings = &import->trackers->draft.scribe.strings;
  *self = (importer){import->memory,
                     &import->trackers->processes,
                     tsp_stacks_of(import->trackers),
                     tsp_sorter_add_handler(import->sorter, handle, self),
                     .source = tsp_intern_text(strings, tsp_perf_script_format.name),
                     .count_unit = tsp_intern_text(strings, "count"),
                     .unnamed_event = tsp_intern_text(strings, "samples")};
  import->trackers->origin->base = TSP_TIME_SCHEDULER;
  tsp_metadata_integer(&import->trackers->metadata, TSP_METADATA_SINGLE,
                       TSP_STR("trace_time_clock_id"), CLOCK_MONOTONIC_ID);
  return self;
}

static tsp_strid intern_unless_empty(decoder *self, tsp_str text) {
  return text.size ? tsp_intern(&self->scribe->strings, text) : 0;
}

static tsp_batch_node stack_of_frames(decoder *self) {
  tsp_batch_node stack = 0;
  tsp_str mapping = {0};
  tsp_named_frame named = {0};
  for (size_t i = self->frames.count; i-- > 0;) {
    const tsp_script_frame *frame = &self->frames.items[i];
    if (!tsp_str_equal(frame->mapping, mapping))
      named.mapping = intern_unless_empty(self, mapping = frame->mapping);
    named.name = intern_unless_empty(self, frame->symbol);
    named.source_file = intern_unless_empty(self, frame->source_file);
    named.line_number = frame->line_number;
    stack = tsp_stack_batch_call(&self->batch, stack, named);
  }
  return stack;
}

static void end_sample(decoder *self) {
  if (!self->has_heading) return;
  self->has_heading = false;
  const tsp_script_heading *heading = &self->heading;
  sample *out = TSP_PUSH(self->importer->memory, &self->samples);
  *out = (sample){heading->ts,
                  heading->pid,
                  heading->tid,
                  heading->cpu,
                  .weight = 1,
                  .name = intern_unless_empty(self, heading->name),
                  .event = self->importer->unnamed_event,
                  .unit = self->importer->count_unit};
  if (heading->event.size) out->event = tsp_intern(&self->scribe->strings, heading->event);
  if (heading->period != TSP_NULL) {
    out->weight = heading->period;
    out->unit = tsp_intern_text(&self->scribe->strings, tsp_unit_of_perf_event(heading->event));
  }
  out->stack = stack_of_frames(self);
  if (!out->stack)
    tsp_stats_at_byte(&self->scribe->stats, &tsp_stat_perf_text_importer_sample_no_frames,
                      self->heading_offset);
}

static void start_sample(decoder *self, const tsp_script_heading *heading, uint64_t offset) {
  end_sample(self);
  if (is_other_record(heading)) {
    tsp_stats_at_byte(&self->scribe->stats, &tsp_stat_perf_text_other_records, offset);
    self->place = SKIPPING;
    return;
  }
  self->place = IN_STACK;
  self->has_heading = true;
  self->heading = *heading;
  self->heading_offset = offset;
  self->frames.count = 0;
  tsp_script_frame frame;
  self->has_own_frame = tsp_script_own_frame(heading, &frame);
  if (self->has_own_frame) *TSP_PUSH(self->importer->memory, &self->frames) = frame;
}

/* Whether the line, which is indented, belongs to the open sample. */
static bool read_under_heading(decoder *self, tsp_str text) {
  tsp_script_frame frame;
  if (tsp_script_split_frame(text, &frame)) {
    if (self->has_own_frame) self->frames.count = 0;
    self->has_own_frame = false;
    *TSP_PUSH(self->importer->memory, &self->frames) = frame;
    self->place = IN_STACK;
    return true;
  }
  if (tsp_str_is(tsp_trim(text), "tracing data:")) {
    self->place = SKIPPING;
    return true;
  }
  /* Without a source line, perf prints the file and the address in brackets. */
  return (self->frames.count &&
          tsp_script_split_source(text, &self->frames.items[self->frames.count - 1])) ||
         tsp_drop_suffix(&text, TSP_STR("]"));
}

static void read_line(decoder *self, tsp_line line) {
  tsp_script_heading heading;
  if (tsp_trim(line.text).size == 0 || line.text.data[0] == '#') {
    if (self->place == IN_STACK) self->place = AFTER_STACK;
  } else if (tsp_script_split_heading(line.text, &heading)) {
    start_sample(self, &heading, line.offset);
  } else {
    bool indented = is_indented(line.text);
    if (indented && (self->place == SKIPPING ||
                     (self->place != BETWEEN_SAMPLES && read_under_heading(self, line.text))))
      return;
    if (tsp_str_starts_with(line.text, TSP_STR("PERF_RECORD_"))) return;
    tsp_stats_at_byte(&self->scribe->stats, &tsp_stat_perf_text_parse_failure, line.offset);
    /* It may be a damaged heading, whose frames must not join the sample above. */
    if (!indented || self->place != IN_STACK) self->place = SKIPPING;
  }
}

/* Whether the input was cut in a line of the open sample, which has then lost its outer frames. */
static bool ends_within_frame(const decoder *self, tsp_str bytes) {
  if (self->place != IN_STACK || self->frames.count < 2) return false;
  const tsp_script_frame *last = &self->frames.items[self->frames.count - 1];
  char end = bytes.data[bytes.size - 1];
  return end != '\n' && end != '\r' && !last->mapping.size && last[-1].mapping.size;
}

static void decode(void *context, tsp_chunk *chunk) {
  const importer *owner = context;
  decoder *self = chunk->state;
  if (!self) {
    chunk->state = self = TSP_NEW(owner->memory, decoder);
    *self = (decoder){owner, &chunk->scribe, .batch.node_ids.memory = owner->memory};
  }
  tsp_stack_batch_start(&self->batch);
  self->samples.count = 0;
  self->place = BETWEEN_SAMPLES;
  tsp_lines lines = tsp_lines_of(chunk->bytes, chunk->offset);
  for (tsp_line line; tsp_lines_next(&lines, &line);) read_line(self, line);
  if (self->has_heading && ends_within_frame(self, chunk->bytes)) {
    tsp_stats_at_byte(&self->scribe->stats, &tsp_stat_perf_text_parse_failure,
                      self->heading_offset);
    self->has_heading = false;
  }
  end_sample(self);
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  (void)err;
  const importer *self = context;
  tsp_stack_batch_commit(&((decoder *)chunk->state)->batch, self->stacks);
  return TSP_OK;
}

static void expand(void *context, tsp_chunk *chunk) {
  const importer *self = context;
  const decoder *decoded = chunk->state;
  for (size_t i = 0; i < decoded->samples.count; i++) {
    const sample *next = &decoded->samples.items[i];
    tsp_buffer *payload = tsp_event_start(&chunk->events, self->kind, TSP_MAX(next->ts, 0), 0);
    tsp_buffer_byte(payload, next->ts != TSP_NULL);
    put_cell(payload, next->pid);
    put_cell(payload, next->tid);
    tsp_buffer_varint(payload, next->name);
    put_cell(payload, next->cpu);
    tsp_buffer_varint(payload, (uint64_t)next->weight);
    tsp_buffer_varint(payload, next->event);
    tsp_buffer_varint(payload, next->unit);
    tsp_buffer_varint(payload, tsp_stack_batch_callsite(&decoded->batch, next->stack));
  }
}

const tsp_format tsp_perf_script_format = {
    .name = "perf_text",
    .title = "perf script text",
    .stats = tsp_perf_script_stats,
    .detect = detect,
    .open = open_importer,
    .cut = cut,
    .decode = decode,
    .commit = commit,
    .expand = expand,
};
