/* Nearly all of an input is events, so each chunk is decoded on the guess that it starts among
 * them. The ordered step knows where the chunk before really ended, and decodes it again if not. */
#include "core/import/ftrace_text/ftrace_text.h"

#include <stdatomic.h>

#include "core/import/ftrace_text/columns.h"
#include "core/import/ftrace_text/sections.h"
#include "core/import/ftrace_text/stats.h"

TSP_DEFINE_STATS(tsp_ftrace_text_stats, TSP_FTRACE_TEXT_STATS)

enum { CLOCK_MONOTONIC_ID = 3, MOST_PREAMBLE_LINES = 50 };

typedef struct importer {
  tsp_memory *memory;
  tsp_event_kind kind;
  atomic_bool is_page;

  /* The rest is for the ordered step. */
  tsp_origin *origin;
  tsp_systrace_position position;
  bool has_events;
} importer;

typedef struct thread_state {
  tsp_ftrace_decoder decoder;
  bool guessed_page;
  tsp_systrace_position end;
} thread_state;

static bool is_sure_sign(tsp_str line) {
  tsp_ftrace_columns columns;
  return tsp_str_starts_with(line, TSP_STR("# tracer:")) || tsp_str_is(line, "TRACE:") ||
         tsp_str_is(line, "PROCESS DUMP") || tsp_str_starts_with(line, TSP_STR("cpus=")) ||
         tsp_systrace_starts_page(line) || tsp_ftrace_split(line, &columns);
}

static bool detect(tsp_str head) {
  tsp_lines lines = tsp_lines_of(head, 0);
  size_t others = 0;
  for (tsp_line line; others < MOST_PREAMBLE_LINES && tsp_lines_next(&lines, &line);) {
    tsp_str text = tsp_trim(line.text);
    if (memchr(text.data, '\0', text.size)) return false; /* A binary file may hold such text. */
    if (is_sure_sign(text)) return true;
    others += text.size && text.data[0] != '#' && !tsp_str_starts_with(text, TSP_STR("CPU"));
  }
  return false;
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  self->memory = import->memory;
  self->origin = import->trackers->origin;
  self->origin->base = TSP_TIME_SCHEDULER;
  self->kind = tsp_ftrace_text_add_handler(import);
  tsp_metadata_integer(&import->trackers->metadata, TSP_METADATA_SINGLE,
                       TSP_STR("trace_time_clock_id"), CLOCK_MONOTONIC_ID);
  return self;
}

static void read_from(tsp_systrace_position start, tsp_chunk *chunk) {
  thread_state *state = chunk->state;
  state->end = start;
  state->decoder.synced = (tsp_origin){0};
  tsp_systrace_read(&state->decoder, &state->end, tsp_lines_of(chunk->bytes, chunk->offset));
}

static void decode(void *context, tsp_chunk *chunk) {
  importer *self = context;
  thread_state *state = chunk->state;
  if (!state) {
    chunk->state = state = TSP_NEW(self->memory, thread_state);
    tsp_ftrace_decoder_init(&state->decoder, &chunk->scribe, &chunk->events, self->kind);
  }
  state->guessed_page = self->is_page;
  if (chunk->offset > 0)
    read_from((tsp_systrace_position){TSP_SYSTRACE_EVENTS, state->guessed_page}, chunk);
}

/* The first mark of each clock holds. */
static void add_anchors(tsp_origin *origin, const tsp_origin *synced) {
  for (tsp_time_base clock = 0; clock < TSP_TIME_BASES; clock++)
    if (synced->anchors[clock].known && !origin->anchors[clock].known)
      tsp_origin_anchor(origin, clock, synced->anchors[clock].ahead, synced->anchor_source);
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  importer *self = context;
  thread_state *state = chunk->state;
  if (self->position.place != TSP_SYSTRACE_EVENTS ||
      self->position.in_page != state->guessed_page) {
    tsp_events_truncate(&chunk->events, 0);
    tsp_stats_clear(&chunk->scribe.stats);
    read_from(self->position, chunk);
  }
  add_anchors(self->origin, &state->decoder.synced);
  self->position = state->end;
  self->is_page = state->end.in_page;
  self->has_events |= chunk->events.list.count > 0;
  if (chunk->is_last && self->is_page && !self->has_events)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "the HTML page holds no ftrace text: it is not from systrace, or no kernel "
                    "events were recorded");
  return TSP_OK;
}

const tsp_format tsp_ftrace_text_format = {
    .name = "systrace",
    .title = "ftrace text",
    .stats = tsp_ftrace_text_stats,
    .detect = detect,
    .open = open_importer,
    .cut = tsp_lines_cut,
    .decode = decode,
    .commit = commit,
};
