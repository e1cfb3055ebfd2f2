/* Each place has a function that reads a line and returns the place of the next. */
#include "core/import/ftrace_text/sections.h"

#include <strings.h>

#include "core/base/take.h"
#include "core/import/ftrace_text/stats.h"

static bool contains(tsp_str text, const char *part) {
  return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static bool starts_in_any_case(tsp_str text, tsp_str start) {
  return text.size >= start.size && strncasecmp(text.data, start.data, start.size) == 0;
}

bool tsp_systrace_starts_page(tsp_str line) {
  line = tsp_trim(line);
  return starts_in_any_case(line, TSP_STR("<!doctype html")) ||
         starts_in_any_case(line, TSP_STR("<html"));
}

static void count_failure(tsp_ftrace_decoder *decoder, tsp_line line) {
  tsp_stats_at_byte(&decoder->scribe->stats, &tsp_stat_systrace_parse_failure, line.offset);
}

static bool starts_process_dump(tsp_line line) {
  return tsp_str_starts_with(tsp_trim(line.text), TSP_STR("PROCESS DUMP"));
}

static tsp_systrace_place in_events(tsp_ftrace_decoder *decoder, tsp_line line) {
  if (TSP_LIKELY(tsp_ftrace_decode_line(decoder, line))) return TSP_SYSTRACE_EVENTS;
  if (starts_process_dump(line)) return TSP_SYSTRACE_PROCESSES;
  count_failure(decoder, line);
  return TSP_SYSTRACE_EVENTS;
}

static tsp_systrace_place in_preamble(tsp_ftrace_decoder *decoder, tsp_line line) {
  if (tsp_systrace_starts_page(line.text)) return TSP_SYSTRACE_MARKUP;
  if (starts_process_dump(line)) return TSP_SYSTRACE_PROCESSES;
  size_t count = decoder->events->list.count;
  tsp_ftrace_decode_line(decoder, line);
  return decoder->events->list.count > count || contains(line.text, "# tracer:")
             ? TSP_SYSTRACE_EVENTS
             : TSP_SYSTRACE_PREAMBLE;
}

static tsp_systrace_place in_markup(tsp_line line) {
  tsp_str text = tsp_trim(line.text);
  if (tsp_drop_suffix(&text, TSP_STR("linuxPerfData = \"\\"))) return TSP_SYSTRACE_SCRIPT_STRING;
  return tsp_drop_suffix(&text, TSP_STR("<script class=\"trace-data\" type=\"application/text\">"))
             ? TSP_SYSTRACE_SECTION_START
             : TSP_SYSTRACE_MARKUP;
}

static tsp_systrace_place at_section_start(tsp_ftrace_decoder *decoder, tsp_line line) {
  tsp_str text = tsp_trim(line.text);
  if (text.size == 0) return TSP_SYSTRACE_SECTION_START;
  if (text.data[0] != '{' && text.data[0] != '[' &&
      !tsp_str_starts_with(text, TSP_STR("CGROUP DUMP")))
    return in_events(decoder, line);
  tsp_stats_at_byte(&decoder->scribe->stats, &tsp_stat_systrace_section_skipped, line.offset);
  return TSP_SYSTRACE_SKIPPED_SECTION;
}

static tsp_systrace_place in_script_string(tsp_ftrace_decoder *decoder, tsp_line line) {
  bool goes_on = tsp_drop_suffix(&line.text, TSP_STR("\\"));
  if (!goes_on) tsp_drop_suffix(&line.text, TSP_STR("\";"));
  tsp_drop_suffix(&line.text, TSP_STR("\\n"));
  in_events(decoder, line);
  return goes_on ? TSP_SYSTRACE_SCRIPT_STRING : TSP_SYSTRACE_MARKUP;
}

static tsp_str take_column(tsp_str *text) {
  tsp_str column = tsp_take_word(text);
  tsp_take_spaces(text);
  return column;
}

/* The output of ps, in two lists:
 *
 *   USER PID PPID VSZ RSS WCHAN PC S NAME COMM
 *   USER PID TID CMD */
static tsp_systrace_place in_list(tsp_ftrace_decoder *decoder, tsp_systrace_place place,
                                  tsp_line line) {
  enum { COLUMNS_BEFORE_NAME = 5 };
  tsp_str text = tsp_trim(line.text);
  if (text.size == 0) return place;
  if (text.data[0] == '#') return in_events(decoder, line);
  if (tsp_str_is(take_column(&text), "USER"))
    return contains(text, "PPID") ? TSP_SYSTRACE_PROCESSES : TSP_SYSTRACE_THREADS;

  uint32_t pid = 0;
  uint32_t other = 0;
  if (!tsp_take_id(&text, &pid) || !tsp_take_spaces(&text) || !tsp_take_id(&text, &other) ||
      !tsp_take_spaces(&text)) {
    count_failure(decoder, line);
    return place;
  }
  tsp_ftrace_text_event listed = {TSP_FTRACE_TEXT_LISTED_THREAD, .tid = other, .pid = pid,
                                  .has_pid = true};
  if (place == TSP_SYSTRACE_PROCESSES) {
    listed = (tsp_ftrace_text_event){TSP_FTRACE_TEXT_LISTED_PROCESS, .tid = pid, .pid = other,
                                     .has_pid = true};
    for (int i = 0; i < COLUMNS_BEFORE_NAME; i++) take_column(&text);
    text = take_column(&text);
  }
  listed.task = text.size ? tsp_intern(&decoder->scribe->strings, text) : 0;
  tsp_ftrace_text_add(decoder->events, decoder->kind, 0, &listed);
  return place;
}

static tsp_systrace_place read_line(tsp_ftrace_decoder *decoder, tsp_systrace_place place,
                                    tsp_line line) {
  switch (place) {
    case TSP_SYSTRACE_EVENTS: return in_events(decoder, line);
    case TSP_SYSTRACE_PREAMBLE: return in_preamble(decoder, line);
    case TSP_SYSTRACE_MARKUP: return in_markup(line);
    case TSP_SYSTRACE_SECTION_START: return at_section_start(decoder, line);
    case TSP_SYSTRACE_SCRIPT_STRING: return in_script_string(decoder, line);
    case TSP_SYSTRACE_PROCESSES:
    case TSP_SYSTRACE_THREADS: return in_list(decoder, place, line);
    case TSP_SYSTRACE_SKIPPED_SECTION: break;
  }
  return place;
}

void tsp_systrace_read(tsp_ftrace_decoder *decoder, tsp_systrace_position *position,
                       tsp_lines lines) {
  for (tsp_line line; tsp_lines_next(&lines, &line);) {
    bool ends_section = false;
    if (position->in_page) {
      line.text = tsp_trim(line.text);
      ends_section = tsp_drop_suffix(&line.text, TSP_STR("</script>"));
    }
    position->place = read_line(decoder, position->place, line);
    if (ends_section) position->place = TSP_SYSTRACE_MARKUP;
    position->in_page |= position->place == TSP_SYSTRACE_MARKUP;
  }
}
