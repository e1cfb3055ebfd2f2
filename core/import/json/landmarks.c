#include "core/import/json/landmarks.h"

enum { PROBE_SIZE = 64 << 10 };

tsp_json_object_kind tsp_json_probe(const char *at, const char *end) {
  bool whole_window = end - at >= PROBE_SIZE;
  tsp_json_scanner scanner = {.end = whole_window ? at + PROBE_SIZE : end};
  for (at = tsp_json_first(&scanner, at); at && *at != '}'; at = tsp_json_next(&scanner, at, '}')) {
    tsp_str key;
    at = tsp_json_key(&scanner, at, NULL, &key);
    if (!at) break;
    if (tsp_str_is(key, "ph")) return TSP_JSON_EVENT_OBJECT;
    if (tsp_str_is(key, "traceEvents")) return TSP_JSON_TRACE_OBJECT;
    at = tsp_json_skip(&scanner, at);
  }
  return scanner.starved && !whole_window ? TSP_JSON_CUT_OBJECT : TSP_JSON_OTHER_OBJECT;
}

/* Whether the brace at `at` opens a member's value, which an event never is. */
static bool follows_colon(const char *start, const char *at) {
  while (at > start && at[-1] == ' ') at--;
  return at > start && at[-1] == ':';
}

size_t tsp_json_last_event(tsp_str text) {
  for (size_t i = text.size; i-- > 1;) {
    const char *at = text.data + i;
    if (*at == '{' && !follows_colon(text.data, at) &&
        tsp_json_probe(at, text.data + text.size) == TSP_JSON_EVENT_OBJECT)
      return i;
  }
  return 0;
}

const char *tsp_json_skip_damaged(tsp_json_scanner *scanner, const char *at) {
  const char *start = at;
  int depth = 1;
  while (++at < scanner->end) {
    if (*at == '}' && --depth == 0) return at + 1;
    if (*at != '{') continue;
    if (++depth > 2 * TSP_JSON_MAX_DEPTH) return NULL;
    if (follows_colon(start, at)) continue;
    tsp_json_object_kind kind = tsp_json_probe(at, scanner->end);
    if (kind == TSP_JSON_CUT_OBJECT) break;
    if (kind != TSP_JSON_OTHER_OBJECT) return NULL;
  }
  scanner->starved = true;
  return NULL;
}
