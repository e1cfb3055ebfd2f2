/* Each place has a function that takes a position before the end of the text and returns a later
 * one, or the same one in another place, or NULL to wait there for more input. */
#include "core/import/json/document.h"

#include "core/import/json/landmarks.h"
#include "core/import/json/stats.h"

enum { LARGEST_RECORD = 256 << 20 };

static const char *end_of(const tsp_json_document *document) {
  return document->text.data + document->text.size;
}

static tsp_str rest_of(const tsp_json_document *document, const char *at) {
  return (tsp_str){at, (size_t)(end_of(document) - at)};
}

static uint64_t offset_of(const tsp_json_document *document, const char *at) {
  return document->offset + (uint64_t)(at - document->text.data);
}

static void count(tsp_json_document *document, const tsp_stat *stat, const char *at) {
  tsp_stats_at_byte(&document->decoder.reader.scribe->stats, stat, offset_of(document, at));
}

static const char *enter(tsp_json_document *document, tsp_json_place place, const char *at) {
  document->position = (tsp_json_position){.place = place};
  document->findings.has_trace |= place == TSP_JSON_AMONG_EVENTS;
  return at;
}

/* Points the scanner at a record: an event, or a member of the outer object. */
static tsp_json_scanner *start_record(tsp_json_document *document, const char *at) {
  tsp_json_scanner *scanner = &document->decoder.reader.scanner;
  scanner->end = at + TSP_MIN(rest_of(document, at).size, LARGEST_RECORD);
  scanner->starved = false;
  return scanner;
}

static bool ran_out(const tsp_json_document *document, const char *record) {
  return document->decoder.reader.scanner.starved &&
         rest_of(document, record).size < LARGEST_RECORD;
}

static const char *enter_damage(tsp_json_document *document, const tsp_stat *stat, const char *at) {
  count(document, stat, at);
  document->position = (tsp_json_position){TSP_JSON_IN_DAMAGE, .depth = *at == '{'};
  return at + 1;
}

/* The search for the next event starts just inside the record, since one that lacks a closing quote
 * or bracket has swallowed those that follow it. */
static const char *fail_record(tsp_json_document *document, const char *record) {
  if (!ran_out(document, record))
    return enter_damage(document, &tsp_stat_json_tokenizer_failure, record);
  if (!document->is_last) return NULL;
  if (tsp_json_last_event(rest_of(document, record)))
    return enter_damage(document, &tsp_stat_json_tokenizer_failure, record);
  count(document, &tsp_stat_json_truncated, record);
  document->findings.has_cut_record = true;
  return end_of(document);
}

static const char *among_events(tsp_json_document *document, const char *at) {
  if (TSP_LIKELY(*at == '{')) {
    start_record(document, at);
    const char *after = tsp_json_decode_event(&document->decoder, at, offset_of(document, at));
    if (TSP_UNLIKELY(!after)) return fail_record(document, at);
    return tsp_json_skip_space(after + (after < end_of(document) && *after == ','),
                               end_of(document));
  }
  if (*at == ']') return enter(document, TSP_JSON_OUTSIDE, at + 1);
  /* A second bracket is from a writer that was restarted and appended to its file. */
  if (*at == ',' || *at == '[' || tsp_json_is_space(*at)) return at + 1;
  return enter_damage(document, &tsp_stat_json_tokenizer_failure, at);
}

static const char *read_member(tsp_json_document *document, const char *at) {
  tsp_json_scanner *scanner = start_record(document, at);
  tsp_str key;
  const char *value = tsp_json_key(scanner, at, NULL, &key);
  if (!value || !tsp_json_peek(scanner, value)) return fail_record(document, at);

  if (tsp_str_is(key, "traceEvents") && *value == '[')
    return enter(document, TSP_JSON_AMONG_EVENTS, value + 1);
  if (tsp_str_is(key, "metadata") && *value == '{') {
    const char *after = tsp_json_skip(scanner, value);
    if (!after && ran_out(document, at) && !document->is_last) return NULL;
    const char *known_end = after ? after : scanner->end;
    *TSP_PUSH(scanner->key.memory, &document->metadata) =
        (tsp_str){value, (size_t)(known_end - value)};
    if (after) return after;
    if (!ran_out(document, at)) count(document, &tsp_stat_json_tokenizer_failure, at);
  } else if (tsp_str_is(key, "baseTimeNanoseconds") && *value != '{' && *value != '[') {
    tsp_json_value base;
    if (!tsp_json_read(scanner, value, &base)) {
      if (ran_out(document, at) && !document->is_last) return NULL;
    } else if (tsp_json_as_number(&base)) {
      tsp_json_scale(&base.number, 0, &document->findings.base_time);
    }
  } else if (tsp_str_is(key, "displayTimeUnit")) {
    count(document, &tsp_stat_json_display_time_unit, at);
  } else if (tsp_str_is(key, "systemTraceEvents")) {
    document->findings.has_trace = true;
    document->findings.has_system_trace |= *value == '"';
    if (*value == '"') return enter(document, TSP_JSON_IN_SYSTEM_TRACE, value + 1);
    count(document, &tsp_stat_json_system_trace_skipped, at);
  }
  return enter(document, TSP_JSON_IN_UNWANTED_VALUE, value);
}

static const char *mark_object(tsp_json_document *document, const char *brace) {
  document->findings.opened_object = *brace == '{';
  document->findings.closed_object = *brace == '}';
  return enter(document, TSP_JSON_OUTSIDE, brace + 1);
}

static const char *outside(tsp_json_document *document, const char *at) {
  if (*at == ',' || *at == ']' || tsp_json_is_space(*at)) return at + 1;
  if (*at == '"') return read_member(document, at);
  if (*at == '[') return enter(document, TSP_JSON_AMONG_EVENTS, at + 1);
  if (*at == '}') return mark_object(document, at);
  if (*at != '{') return enter_damage(document, &tsp_stat_json_tokenizer_failure, at);
  tsp_json_object_kind kind = tsp_json_probe(at, end_of(document));
  if (kind == TSP_JSON_CUT_OBJECT && !document->is_last) return NULL;
  return kind == TSP_JSON_EVENT_OBJECT ? enter(document, TSP_JSON_AMONG_EVENTS, at)
                                       : mark_object(document, at);
}

static const char *in_unwanted_string(tsp_json_document *document, const char *at) {
  const char *stop = tsp_json_find_quote(at, end_of(document));
  if (stop > at) return stop;
  tsp_str rest = rest_of(document, at);
  const tsp_str events_key = TSP_STR("\"traceEvents\"");
  if (rest.size < events_key.size && !document->is_last) return NULL;
  if (*at == '\\') return at + TSP_MIN(rest.size, 2);
  if (tsp_str_starts_with(rest, events_key)) { /* A stray quote has turned strings inside out. */
    count(document, &tsp_stat_json_tokenizer_failure, at);
    return enter(document, TSP_JSON_OUTSIDE, at);
  }
  document->position.in_string = false;
  return at + 1;
}

static const char *in_unwanted_value(tsp_json_document *document, const char *at) {
  tsp_json_position *position = &document->position;
  if (position->in_string) return in_unwanted_string(document, at);
  for (const char *end = end_of(document); at < end && !position->in_string; at++) {
    bool closes = *at == '}' || *at == ']';
    if (position->depth == 0 && (closes || *at == ','))
      return enter(document, TSP_JSON_OUTSIDE, at);
    position->depth += (*at == '{' || *at == '[') - closes;
    position->in_string = *at == '"';
  }
  return at;
}

/* Where the line of a string that starts at `at` ends: after a "\n" or at the closing quote. NULL
 * if neither comes. */
static const char *find_line_end(const char *at, const char *end) {
  for (; (at = tsp_json_find_quote(at, end)) < end && *at != '"'; at += 2) {
    if (end - at < 2) return NULL;
    if (at[1] == 'n') return at + 2;
  }
  return at < end ? at : NULL;
}

/* The string is ftrace text, of any size, and is read a line at a time. */
static const char *in_system_trace(tsp_json_document *document, const char *at) {
  if (*at == '"') return enter(document, TSP_JSON_OUTSIDE, at + 1);
  const char *line_end = find_line_end(at, end_of(document));
  if (!line_end) return document->is_last ? end_of(document) : NULL;
  tsp_json_scanner *scanner = &document->decoder.reader.scanner;
  scanner->end = line_end + (line_end < end_of(document) && *line_end == '"');
  tsp_str whole;
  tsp_json_escaped_string(scanner, at, &scanner->value, &whole);
  tsp_systrace_read(&document->system_decoder, &document->position.system,
                    tsp_lines_of(tsp_buffer_str(&scanner->value), offset_of(document, at)));
  return line_end;
}

/* Quotes cannot be trusted here. The damage ends at an object that is plainly an event, or once its
 * braces have balanced. */
static const char *in_damage(tsp_json_document *document, const char *at) {
  tsp_json_position *position = &document->position;
  if (*at == '{' && !position->after_colon) {
    tsp_json_object_kind kind = tsp_json_probe(at, end_of(document));
    if (kind == TSP_JSON_CUT_OBJECT && !document->is_last) return NULL;
    if (kind == TSP_JSON_TRACE_OBJECT) return mark_object(document, at);
    if (kind == TSP_JSON_EVENT_OBJECT || (position->depth <= 0 && position->after_comma))
      return enter(document, TSP_JSON_AMONG_EVENTS, at);
  }
  if (*at == ']' && position->depth <= 0) return enter(document, TSP_JSON_OUTSIDE, at + 1);
  position->depth += (*at == '{') - (*at == '}');
  if (*at != ' ') position->after_colon = *at == ':';
  if (!tsp_json_is_space(*at)) position->after_comma = *at == ',';
  return at + 1;
}

size_t tsp_json_document_read(tsp_json_document *document, tsp_str text, uint64_t offset,
                              bool is_last) {
  document->text = text;
  document->offset = offset;
  document->is_last = is_last;
  document->findings = (tsp_json_findings){0};
  document->metadata.count = 0;
  if (offset == 0 && text.size < 3 && !is_last) return 0; /* It may be part of a mark. */

  const char *at = offset == 0 ? tsp_skip_byte_order_mark(text).data : text.data;
  while (at < end_of(document)) {
    const char *next = NULL;
    switch (document->position.place) {
      case TSP_JSON_AMONG_EVENTS: next = among_events(document, at); break;
      case TSP_JSON_OUTSIDE: next = outside(document, at); break;
      case TSP_JSON_IN_UNWANTED_VALUE: next = in_unwanted_value(document, at); break;
      case TSP_JSON_IN_SYSTEM_TRACE: next = in_system_trace(document, at); break;
      case TSP_JSON_IN_DAMAGE: next = in_damage(document, at); break;
    }
    if (!next) break;
    at = next;
  }
  return (size_t)(at - text.data);
}
