#include "core/import/ftrace_text/decoder.h"

#include "core/base/take.h"
#include "core/import/ftrace_text/columns.h"
#include "core/import/ftrace_text/layouts.h"
#include "core/import/ftrace_text/pattern.h"
#include "core/import/ftrace_text/stats.h"
#include "core/kernel/kernel.h"

/* How to read the events of one name. */
typedef struct plan {
  tsp_strid name; /* 0 if no module handles them, so that their fields are not read. */
  const tsp_pattern *patterns[TSP_MOST_PATTERNS + 1];
  bool may_be_pairs;
  tsp_strid needed[TSP_MOST_NEEDED_KEYS + 1];
} plan;

void tsp_ftrace_decoder_init(tsp_ftrace_decoder *decoder, tsp_scribe *scribe, tsp_events *events,
                             tsp_event_kind kind) {
  *decoder = (tsp_ftrace_decoder){scribe, events, kind, .plans = {.memory = events->bytes.memory}};
}

static const plan *make_plan(tsp_scribe *scribe, tsp_str name) {
  static const plan unused = {0};
  if (!tsp_kernel_handles(name) || tsp_ftrace_is_unreadable(name)) return &unused;
  plan *made = TSP_NEW(scribe->args.memory, plan);
  made->name = tsp_intern(&scribe->strings, name);
  const tsp_ftrace_layout *layout = tsp_ftrace_layout_of(name);
  made->may_be_pairs = !layout || layout->needed[0];
  for (size_t i = 0; layout && i < TSP_MOST_PATTERNS && layout->patterns[i]; i++)
    made->patterns[i] = tsp_pattern_new(&scribe->args, layout->patterns[i]);
  for (size_t i = 0; layout && i < TSP_MOST_NEEDED_KEYS; i++)
    made->needed[i] = tsp_intern_text(&scribe->strings, layout->needed[i]);
  return made;
}

static const plan *plan_for(tsp_ftrace_decoder *decoder, tsp_str printed) {
  tsp_strid id = tsp_intern(&decoder->scribe->strings, printed);
  const plan *found = tsp_map_get_pointer(&decoder->plans, id, 0);
  if (TSP_LIKELY(found)) return found;
  found = make_plan(decoder->scribe, tsp_ftrace_binary_name(printed));
  tsp_map_set_pointer(&decoder->plans, id, 0, found);
  return found;
}

static bool has_number(const tsp_arg_writer *fields, tsp_strid key) {
  for (size_t i = 0; i < fields->keys.count; i++)
    if (fields->keys.items[i].name.key == key) return fields->keys.items[i].type == TSP_ARG_INT;
  return false;
}

static bool read_fields(const plan *how, tsp_str body, tsp_arg_writer *fields) {
  for (const tsp_pattern *const *pattern = how->patterns; *pattern; pattern++)
    if (tsp_pattern_match(*pattern, body, fields)) return true;
  if (!how->may_be_pairs) return false;
  tsp_read_pairs(body, fields);
  for (const tsp_strid *key = how->needed; *key; key++) {
    if (has_number(fields, *key)) continue;
    tsp_arg_truncate(fields, 0);
    return false;
  }
  return true;
}

/* Atrace writes the monotonic clock in seconds, and the wall clock in milliseconds. */
static void read_clock_sync(tsp_origin *synced, int64_t ts, tsp_str text) {
  tsp_take(&text, TSP_STR("tracing_mark_write: "));
  if (!tsp_take(&text, TSP_STR("trace_event_clock_sync: "))) return;
  bool is_wall = tsp_take(&text, TSP_STR("realtime_ts="));
  uint64_t whole = 0;
  uint64_t fraction = 0;
  if (!(is_wall || tsp_take(&text, TSP_STR("parent_ts="))) || !tsp_take_digits(&text, 10, &whole))
    return;
  if (!is_wall && tsp_take_char(&text, '.')) tsp_ftrace_take_fraction(&text, &fraction);
  tsp_time_base clock = is_wall ? TSP_TIME_WALL : TSP_TIME_MONOTONIC;
  int64_t ns = 0;
  if (!synced->anchors[clock].known &&
      !__builtin_mul_overflow(whole, is_wall ? 1000000 : 1000000000, &ns) &&
      !__builtin_add_overflow(ns, fraction, &ns))
    tsp_origin_anchor(synced, clock, ns - ts, "clock sync mark");
}

static void add_event(tsp_ftrace_decoder *decoder, const tsp_ftrace_columns *columns,
                      uint64_t offset) {
  tsp_scribe *scribe = decoder->scribe;
  const plan *how = plan_for(decoder, columns->event);
  tsp_ftrace_text_event event = {
      .tid = columns->tid,
      .pid = columns->tgid,
      .cpu = columns->cpu,
      .has_pid = columns->has_tgid,
      .task = columns->task.size ? tsp_intern(&scribe->strings, columns->task) : 0};
  if (TSP_UNLIKELY(tsp_first_char(columns->body) == 't'))
    read_clock_sync(&decoder->synced, columns->ts, columns->body);
  if (!how->name)
    tsp_stats_at_byte(&scribe->stats, &tsp_stat_systrace_unused_events, offset);
  else if (read_fields(how, columns->body, &scribe->args))
    event.name = how->name;
  else
    tsp_stats_at_byte(&scribe->stats, &tsp_stat_systrace_parse_failure, offset);
  tsp_arg_pack(&scribe->args,
               tsp_ftrace_text_add(decoder->events, decoder->kind, columns->ts, &event));
}

/* "CPU:1 [LOST 5 EVENTS]" from the kernel, or "CPU:1 [5 EVENTS DROPPED]" from trace-cmd. Without a
 * number, at least one was lost. */
static bool read_loss(tsp_stats *stats, tsp_str text) {
  uint32_t cpu = 0;
  uint32_t count = 1;
  if (!tsp_take(&text, TSP_STR("CPU:")) || !tsp_take_id(&text, &cpu) ||
      !tsp_take(&text, TSP_STR(" [")))
    return false;
  tsp_take(&text, TSP_STR("LOST "));
  tsp_take_id(&text, &count);
  tsp_take_spaces(&text);
  if (!tsp_take(&text, TSP_STR("EVENTS"))) return false;
  tsp_stats_add(stats, &tsp_stat_systrace_lost_events, TSP_NO_INDEX, count);
  return true;
}

static void read_comment(tsp_stats *stats, tsp_str text) {
  uint32_t kept = 0;
  uint32_t written = 0;
  if (tsp_take(&text, TSP_STR("# entries-in-buffer/entries-written: ")) &&
      tsp_take_id(&text, &kept) && tsp_take_char(&text, '/') && tsp_take_id(&text, &written) &&
      written > kept)
    tsp_stats_add(stats, &tsp_stat_systrace_overwritten_events, TSP_NO_INDEX, written - kept);
}

/* What atrace and trace-cmd print before the events, and the frames of a stack trace. */
static bool is_recorder_note(tsp_str text) {
  static const char *const starts[] = {"TRACE:", "capturing trace", "cpus=", "version = ", "CPU ",
                                       "=> "};
  for (size_t i = 0; i < TSP_COUNT_OF(starts); i++)
    if (tsp_str_starts_with(text, tsp_str_of(starts[i]))) return true;
  return false;
}

bool tsp_ftrace_decode_line(tsp_ftrace_decoder *decoder, tsp_line line) {
  tsp_stats *stats = &decoder->scribe->stats;
  if (tsp_first_char(line.text) == '#') {
    read_comment(stats, line.text);
    return true;
  }
  tsp_str text = tsp_trim(line.text);
  tsp_ftrace_columns columns = {0};
  if (TSP_UNLIKELY(!tsp_ftrace_split(text, &columns)))
    return text.size == 0 || text.data[0] == '#' || read_loss(stats, text) ||
           is_recorder_note(text);
  add_event(decoder, &columns, line.offset);
  return true;
}
