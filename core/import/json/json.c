/* JSON has no marks to cut it at, so chunks are cut where an event seems to start, and decoded on
 * that guess. The ordered step knows where the chunk before really ended. If the guess was wrong,
 * it decodes the chunk again from there, after whatever that chunk left unread. */
#include "core/import/json/json.h"

#include <stdatomic.h>

#include "core/import/json/document.h"
#include "core/import/json/handler.h"
#include "core/import/json/landmarks.h"
#include "core/import/json/metadata.h"
#include "core/import/json/stats.h"

TSP_DEFINE_STATS(tsp_json_stats, TSP_JSON_STATS)

/* Perfetto's number for times that are on no known clock. */
enum { CLOCK_OF_THE_FILE = 11 };

typedef struct importer {
  const tsp_import *import;
  tsp_json_handler *handler;
  tsp_event_kind kind, system_kind;
  atomic_bool has_complete_events;

  /* The rest is for the ordered step. */
  tsp_json_position position;
  tsp_buffer unread;
  size_t retry_size; /* Waiting for twice as much keeps the time for a long record linear. */
  bool has_trace, in_object;
} importer;

typedef struct thread_state {
  tsp_json_document document;
  bool guessed;
  size_t used; /* By the guess. */
} thread_state;

static bool detect(tsp_str head) {
  tsp_str text = tsp_skip_byte_order_mark(head);
  const char *at = text.data;
  const char *end = at + text.size;
  while (at < end && *at && tsp_json_is_space(*at)) at++;
  if (at == end || (*at != '[' && *at != '{')) return false;
  tsp_json_scanner scanner = {.end = end};
  bool is_array = *at == '[';
  at = tsp_json_first(&scanner, at);
  if (!at) return is_array;
  return is_array ? *at == '{' || *at == ']' : *at == '"' || *at == '}';
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  self->import = import;
  self->handler = tsp_json_handler_new(import->trackers);
  self->kind = tsp_sorter_add_handler(import->sorter, tsp_json_handle, self->handler);
  self->system_kind = tsp_ftrace_text_add_handler(import);
  self->unread.memory = import->memory;
  tsp_metadata_integer(&import->trackers->metadata, TSP_METADATA_SINGLE,
                       TSP_STR("trace_time_clock_id"), CLOCK_OF_THE_FILE);
  return self;
}

static size_t cut(void *context, tsp_str bytes) {
  (void)context;
  size_t event = tsp_json_last_event(bytes);
  return event ? event : bytes.size;
}

static size_t read_from(importer *self, tsp_chunk *chunk, tsp_json_position position,
                        tsp_str text) {
  tsp_json_document *document = &((thread_state *)chunk->state)->document;
  document->position = position;
  document->decoder.has_complete_events = self->has_complete_events;
  return tsp_json_document_read(document, text, chunk->offset + chunk->bytes.size - text.size,
                                chunk->is_last);
}

static void decode(void *context, tsp_chunk *chunk) {
  importer *self = context;
  thread_state *state = chunk->state;
  if (!state) {
    chunk->state = state = TSP_NEW(self->import->memory, thread_state);
    tsp_json_decoder_init(&state->document.decoder, &chunk->scribe, &chunk->events, self->kind);
    tsp_ftrace_decoder_init(&state->document.system_decoder, &chunk->scribe, &chunk->events,
                            self->system_kind);
  }
  state->guessed = chunk->offset > 0 && tsp_str_starts_with(chunk->bytes, TSP_STR("{"));
  if (state->guessed)
    state->used =
        read_from(self, chunk, (tsp_json_position){.place = TSP_JSON_AMONG_EVENTS}, chunk->bytes);
}

/* Takes over the outcome of a read that started from the true position. */
static void adopt(importer *self, tsp_json_document *document, size_t used) {
  const tsp_json_findings *found = &document->findings;
  self->position = document->position;
  self->has_trace |= found->has_trace;
  self->in_object = found->opened_object || (self->in_object && !found->closed_object);
  if (found->has_system_trace) tsp_processes_claim_idle(&self->import->trackers->processes);
  if (found->base_time > 0)
    tsp_origin_anchor(self->import->trackers->origin, TSP_TIME_WALL, found->base_time,
                      "baseTimeNanoseconds");
  if (document->decoder.has_complete_events) {
    self->has_complete_events = true;
    tsp_json_expect_complete_events(self->handler);
  }
  for (size_t i = 0; i < document->metadata.count; i++)
    tsp_json_add_metadata(self->import->trackers, &document->decoder.reader.scanner,
                          document->metadata.items[i]);
  if (self->unread.size)
    tsp_buffer_consume(&self->unread, used);
  else
    tsp_buffer_append(&self->unread, tsp_str_skip(document->text, used));
  self->retry_size = 2 * self->unread.size;
}

static void decode_in_order(importer *self, tsp_chunk *chunk) {
  tsp_events_truncate(&chunk->events, 0);
  tsp_stats_clear(&chunk->scribe.stats);
  tsp_str text = chunk->bytes;
  if (self->unread.size) {
    tsp_buffer_append(&self->unread, text);
    text = tsp_buffer_str(&self->unread);
    if (text.size < self->retry_size && !chunk->is_last) return;
  }
  thread_state *state = chunk->state;
  adopt(self, &state->document, read_from(self, chunk, self->position, text));
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  importer *self = context;
  thread_state *state = chunk->state;
  if (state->guessed && self->position.place == TSP_JSON_AMONG_EVENTS && self->unread.size == 0)
    adopt(self, &state->document, state->used);
  else
    decode_in_order(self, chunk);
  if (!chunk->is_last) return TSP_OK;

  if (!self->has_trace)
    return tsp_fail(err, TSP_BAD_INPUT, "%s",
                    self->in_object ? "the JSON ends before any \"traceEvents\" array"
                                    : "the JSON is not a trace: it has no \"traceEvents\" array");
  if (self->in_object && !state->document.findings.has_cut_record)
    tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_json_truncated,
                      chunk->offset + chunk->bytes.size);
  tsp_release(self->import->memory, self->unread.data);
  return TSP_OK;
}

const tsp_format tsp_json_format = {
    .name = "json",
    .title = "Chrome JSON",
    .stats = tsp_json_stats,
    .detect = detect,
    .open = open_importer,
    .cut = cut,
    .decode = decode,
    .commit = commit,
};
