#include "core/import/collapsed/collapsed.h"

#include "core/base/take.h"
#include "core/import/lines.h"
#include "core/track/stack_batch.h"

#define COLLAPSED_STATS(X) \
  X(collapsed_stack_parse_failure, ERROR, TRACE, "Lines that are not a stack and a count")
COLLAPSED_STATS(TSP_DECLARE_STAT)
TSP_DEFINE_STATS(tsp_collapsed_stats, COLLAPSED_STATS)

typedef struct importer {
  tsp_memory *memory;
  tsp_stacks *stacks;
  tsp_aggregate profile;
  tsp_strid mapping;
} importer;

typedef struct total {
  double value;
  int64_t weight;
  tsp_batch_node stack;
} total;

typedef struct thread_state {
  tsp_stack_batch batch;
  TSP_ARRAY(total) totals;
  /* Lines are usually sorted, so one starts with most of the frames of the one before. */
  tsp_str last_stack;
  TSP_ARRAY(struct prefix {
    size_t size; /* With the semicolon after it. */
    tsp_batch_node node;
  })
  prefixes;
} thread_state;

static bool is_remark(tsp_str line) {
  return line.size == 0 || line.data[0] == '#';
}

static bool read_count(tsp_str text, total *out) {
  uint64_t whole = 0;
  if (!tsp_take_digits(&text, 10, &whole) || whole >= INT64_MAX) return false;
  double fraction = 0;
  double scale = 1;
  if (tsp_take_char(&text, '.'))
    for (unsigned digit = 0; (digit = tsp_digit_value(tsp_first_char(text), 10)) < 10;) {
      if (scale < 1e15) {
        fraction = 10 * fraction + digit;
        scale *= 10;
      }
      text = tsp_str_skip(text, 1);
    }
  out->value = (double)whole + fraction / scale;
  out->weight = (int64_t)whole + (2 * fraction >= scale);
  return text.size == 0;
}

static bool split(tsp_str line, tsp_str *stack, total *count) {
  size_t start = line.size;
  while (start > 0 && line.data[start - 1] != ' ' && line.data[start - 1] != '\t') start--;
  *stack = tsp_trim((tsp_str){line.data, start});
  return stack->size && read_count(tsp_str_skip(line, start), count);
}

/* The start of one stack that is too deep for its count to be in sight. */
static bool is_deep_stack(tsp_str head) {
  enum { CONVINCING_FRAMES = 64 };
  size_t frames = 0;
  for (size_t i = 0; i < head.size; i++) {
    if ((unsigned char)head.data[i] < ' ' || head.data[i] == '"') return false;
    frames += head.data[i] == ';';
  }
  return head.size == TSP_DETECT_BYTES && frames >= CONVINCING_FRAMES;
}

/* Whether it could be one function's name, and is unlike a line of a log or of a table. */
static bool is_name(tsp_str text) {
  bool has_letter = false;
  for (size_t i = 0; i < text.size; i++) has_letter |= ((uint8_t)text.data[i] | 0x20U) - 'a' < 26;
  return has_letter && !memmem(text.data, text.size, ": ", 2);
}

/* A line of a log may end with a number too, so nearly all of them must. */
static bool detect(tsp_str head) {
  if (memchr(head.data, '\0', head.size)) return false;
  if (is_deep_stack(head)) return true;
  size_t good = 0, bad = 0, nested = 0, names = 0;
  tsp_lines lines = tsp_lines_of(head, 0);
  for (tsp_line line; tsp_lines_next(&lines, &line);) {
    tsp_str text = tsp_trim(line.text);
    tsp_str stack;
    total count;
    if (is_remark(text)) continue;
    if (split(text, &stack, &count)) {
      const char *semicolon = memchr(stack.data, ';', stack.size);
      nested += semicolon && semicolon[1] != ' ';
      names += is_name(stack);
      good++;
    } else {
      bad += lines.rest.size > 0 || head.size < TSP_DETECT_BYTES; /* The last may be cut. */
    }
  }
  if (good > 0 && bad == 0 && names == good) return true; /* A profile without callers. */
  return nested > 0 && bad <= TSP_MIN(nested, 2 + good / 10);
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  tsp_interner *strings = &import->trackers->draft.scribe.strings;
  self->memory = import->memory;
  self->stacks = tsp_stacks_of(import->trackers);
  self->mapping = tsp_intern_text(strings, "[collapsed_stack]");
  self->profile = (tsp_aggregate){.scope = tsp_intern_text(strings, "collapsed_stack_file"),
                                  .name = tsp_intern_text(strings, "collapsed_stack samples"),
                                  .event = tsp_intern_text(strings, "samples"),
                                  .unit = tsp_intern_text(strings, "count"),
                                  .source = tsp_intern_text(strings, tsp_collapsed_format.name)};
  tsp_aggregate_open(self->stacks, &self->profile);
  return self;
}

/* Keeps the prefixes that `stack` shares with the last one, and returns the longest. */
static struct prefix shared_prefix(thread_state *state, tsp_str stack) {
  struct prefix shared = {0};
  size_t count = 0;
  for (; count < state->prefixes.count; count++) {
    struct prefix next = state->prefixes.items[count];
    if (next.size > stack.size ||
        memcmp(stack.data + shared.size, state->last_stack.data + shared.size,
               next.size - shared.size) != 0)
      break;
    shared = next;
  }
  state->prefixes.count = count;
  state->last_stack = stack;
  return shared;
}

static tsp_batch_node read_stack(const importer *self, tsp_chunk *chunk, tsp_str stack) {
  thread_state *state = chunk->state;
  struct prefix done = shared_prefix(state, stack);
  while (done.size < stack.size) {
    tsp_str name = tsp_str_skip(stack, done.size);
    const char *semicolon = memchr(name.data, ';', name.size);
    if (semicolon) name.size = (size_t)(semicolon - name.data);
    if (name.size) {
      tsp_named_frame frame = {self->mapping, .name = tsp_intern(&chunk->scribe.strings, name)};
      done.node = tsp_stack_batch_call(&state->batch, done.node, frame);
    }
    done.size += name.size + 1;
    if (semicolon) *TSP_PUSH(self->memory, &state->prefixes) = done;
  }
  return done.node;
}

static void decode(void *context, tsp_chunk *chunk) {
  const importer *self = context;
  thread_state *state = chunk->state;
  if (!state) {
    chunk->state = state = TSP_NEW(self->memory, thread_state);
    state->batch.node_ids.memory = self->memory;
  }
  tsp_stack_batch_start(&state->batch);
  state->totals.count = state->prefixes.count = 0;
  tsp_lines lines = tsp_lines_of(chunk->bytes, chunk->offset);
  for (tsp_line line; tsp_lines_next(&lines, &line);) {
    tsp_str text = tsp_trim(line.text);
    tsp_str stack;
    total count = {0};
    if (is_remark(text)) continue;
    bool readable = split(text, &stack, &count);
    if (readable && count.value == 0) continue;
    if (readable && (count.stack = read_stack(self, chunk, stack)))
      *TSP_PUSH(self->memory, &state->totals) = count;
    else
      tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_collapsed_stack_parse_failure, line.offset);
  }
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  (void)err;
  importer *self = context;
  thread_state *state = chunk->state;
  tsp_stack_batch_commit(&state->batch, self->stacks);
  for (size_t i = 0; i < state->totals.count; i++) {
    const total *count = &state->totals.items[i];
    tsp_aggregate_add(self->stacks, &self->profile,
                      tsp_stack_batch_callsite(&state->batch, count->stack), count->value,
                      count->weight);
  }
  return TSP_OK;
}

const tsp_format tsp_collapsed_format = {
    .name = "collapsed_stack",
    .title = "collapsed stacks",
    .stats = tsp_collapsed_stats,
    .detect = detect,
    .open = open_importer,
    .cut = tsp_lines_cut,
    .decode = decode,
    .commit = commit,
};
