#include "core/import/json/fields.h"

#include "core/import/json/landmarks.h"

enum { MICROSECOND_DIGITS = 3 };

/* With a literal, this compiles to a comparison of sizes and one or two of words. */
#define IS(text, literal) \
  ((text).size == sizeof(literal) - 1 && memcmp((text).data, literal, sizeof(literal) - 1) == 0)

void tsp_json_reader_init(tsp_json_reader *reader, tsp_scribe *scribe) {
  *reader = (tsp_json_reader){tsp_json_scanner_in(scribe->args.memory), scribe,
                              tsp_json_flattener_new(&scribe->args),
                              tsp_arg_named(&scribe->args, "args")};
}

static void set_flag(tsp_json_event *event, unsigned flag, bool on) {
  event->flags = on ? event->flags | flag : event->flags & ~flag;
}

static tsp_str text_of(const tsp_json_value *value) {
  return value->type == TSP_JSON_STRING ? value->text : TSP_STR("");
}

static tsp_strid name_of(tsp_json_reader *reader, const tsp_json_value *value) {
  tsp_str text = text_of(value);
  return text.size ? tsp_intern(&reader->scribe->strings, text) : 0;
}

static bool is_true(const tsp_json_value *value) {
  return value->type == TSP_JSON_BOOL && value->truth;
}

static TSP_ALWAYS_INLINE bool read_time(tsp_json_value *value, int64_t *nanoseconds) {
  return tsp_json_as_number(value) &&
         tsp_json_scale(&value->number, MICROSECOND_DIGITS, nanoseconds);
}

/* A pid or a tid. */
static TSP_ALWAYS_INLINE bool read_owner(tsp_json_reader *reader, const tsp_json_value *value,
                                         tsp_json_event *event, unsigned is_name, int64_t *out) {
  set_flag(event, is_name, value->type == TSP_JSON_STRING);
  if (TSP_LIKELY(tsp_json_rounded(value, out))) return true;
  *out = value->type == TSP_JSON_STRING ? tsp_intern(&reader->scribe->strings, value->text) : 0;
  return *out != 0;
}

static tsp_json_id id_of(tsp_json_reader *reader, const tsp_json_value *value) {
  int64_t bits = 0;
  if (tsp_json_rounded(value, &bits)) return (tsp_json_id){TSP_JSON_INTEGER_ID, (uint64_t)bits};
  if (value->type != TSP_JSON_STRING) return (tsp_json_id){TSP_JSON_NO_ID, 0};
  return (tsp_json_id){TSP_JSON_TEXT_ID, tsp_intern(&reader->scribe->strings, value->text)};
}

static void read_scoped_ids(tsp_json_reader *reader, const char *at, tsp_json_fields *out) {
  tsp_json_scanner *scanner = &reader->scanner;
  tsp_json_member member;
  while (tsp_json_next_member(scanner, &at, &member)) {
    if (IS(member.key, "local")) out->local_id = id_of(reader, &member.value);
    if (IS(member.key, "global")) out->global_id = id_of(reader, &member.value);
  }
}

static void set_rare_field(tsp_json_reader *reader, tsp_str key, tsp_json_value *value,
                           tsp_json_fields *out) {
  tsp_json_event *event = &out->event;
  if (IS(key, "tts")) {
    set_flag(event, TSP_JSON_HAS_TTS, read_time(value, &event->tts));
  } else if (IS(key, "tdur")) {
    set_flag(event, TSP_JSON_HAS_TDUR, read_time(value, &event->tdur));
  } else if (IS(key, "id")) {
    out->id = id_of(reader, value);
  } else if (IS(key, "bp")) {
    set_flag(event, TSP_JSON_BINDS_TO_ENCLOSING, tsp_str_is(text_of(value), "e"));
  } else if (IS(key, "s")) {
    set_flag(event, TSP_JSON_IN_PROCESS, tsp_str_is(text_of(value), "p"));
    set_flag(event, TSP_JSON_GLOBAL, tsp_str_is(text_of(value), "g"));
  } else if (IS(key, "bind_id")) {
    out->bind_id = id_of(reader, value);
  } else if (IS(key, "flow_in")) {
    set_flag(event, TSP_JSON_FLOW_IN, is_true(value));
  } else if (IS(key, "flow_out")) {
    set_flag(event, TSP_JSON_FLOW_OUT, is_true(value));
  } else if (IS(key, "id2") && value->type == TSP_JSON_CONTAINER && *value->text.data == '{') {
    read_scoped_ids(reader, value->text.data, out);
  }
}

static TSP_ALWAYS_INLINE void set_field(tsp_json_reader *reader, tsp_str key, tsp_json_value *value,
                                        tsp_json_fields *out) {
  tsp_json_event *event = &out->event;
  if (IS(key, "ph")) {
    tsp_str text = text_of(value);
    event->phase = (char)(text.size && !tsp_json_is_space(*text.data) ? *text.data : 0);
  } else if (IS(key, "ts")) {
    out->has_ts = read_time(value, &out->ts);
  } else if (IS(key, "name")) {
    event->name = name_of(reader, value);
  } else if (IS(key, "cat")) {
    event->category = name_of(reader, value);
  } else if (IS(key, "pid")) {
    out->has_pid = read_owner(reader, value, event, TSP_JSON_PID_IS_NAME, &event->pid);
  } else if (IS(key, "tid")) {
    out->has_tid = read_owner(reader, value, event, TSP_JSON_TID_IS_NAME, &event->tid);
  } else if (IS(key, "dur")) {
    set_flag(event, TSP_JSON_HAS_DUR, read_time(value, &event->dur));
  } else {
    set_rare_field(reader, key, value, out);
  }
}

static const char *read_args(tsp_json_reader *reader, const char *at, tsp_json_fields *out) {
  tsp_json_scanner *scanner = &reader->scanner;
  out->args = at;
  char phase = out->event.phase;
  const char *after = !phase || tsp_json_is_slice_phase(phase)
                          ? tsp_json_flatten(reader->flattener, scanner, at, reader->args_name)
                          : tsp_json_skip(scanner, at);
  if (TSP_LIKELY(after) || scanner->starved) return after;
  out->has_damaged_args = true;
  return tsp_json_skip_damaged(scanner, at);
}

const char *tsp_json_read_fields(tsp_json_reader *reader, const char *at, tsp_json_fields *out) {
  tsp_json_scanner *scanner = &reader->scanner;
  tsp_arg_truncate(&reader->scribe->args, 0);
  *out = (tsp_json_fields){0};
  for (at = tsp_json_first(scanner, at); at && *at != '}'; at = tsp_json_next(scanner, at, '}')) {
    out->has_members = true;
    tsp_str key;
    at = tsp_json_key(scanner, at, &scanner->key, &key);
    if (TSP_UNLIKELY(!at)) return NULL;
    if (IS(key, "args") && tsp_json_peek(scanner, at) == '{') {
      at = read_args(reader, at, out);
      continue;
    }
    tsp_json_value value;
    at = tsp_json_read(scanner, at, &value);
    if (TSP_LIKELY(at)) set_field(reader, key, &value, out);
  }
  return at ? at + 1 : NULL;
}
