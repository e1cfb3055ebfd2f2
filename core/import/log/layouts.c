#include "core/import/log/layouts.h"

#include "core/import/lines.h"
#include "core/import/log/text.h"

typedef struct level_name {
  tsp_str name;
  tsp_log_level level;
} level_name;

#define LEVEL(name, level) \
  { {name, sizeof(name) - 1}, TSP_LEVEL_##level }

/* In the order of syslog's numbers. */
static const level_name syslog_levels[] = {
    LEVEL("emerg", FATAL),  LEVEL("alert", FATAL),   LEVEL("crit", FATAL), LEVEL("err", ERROR),
    LEVEL("warn", WARNING), LEVEL("notice", NOTICE), LEVEL("info", INFO),  LEVEL("debug", DEBUG),
};

static const level_name python_levels[] = {
    LEVEL("DEBUG", DEBUG),     LEVEL("INFO", INFO),         LEVEL("VERBOSE", VERBOSE),
    LEVEL("WARNING", WARNING), LEVEL("WARN", WARNING),      LEVEL("ERROR", ERROR),
    LEVEL("CRITICAL", FATAL),  LEVEL("DEPRECATED", NOTICE), LEVEL("TRACE", VERBOSE),
};

static tsp_log_level level_called(tsp_str name, const level_name *levels, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (tsp_str_equal(name, levels[i].name)) return levels[i].level;
  return TSP_LEVEL_UNSTATED;
}

static tsp_log_level python_level(tsp_str name) {
  return level_called(name, python_levels, TSP_COUNT_OF(python_levels));
}

static bool take_id_cell(tsp_str *text, tsp_cell *out) {
  uint32_t id = 0;
  if (!tsp_take_id(text, &id)) return false;
  *out = id;
  return true;
}

/* The rest of the line, which is nothing or follows one space. */
static bool take_message(tsp_str text, tsp_log_line *out) {
  bool is_apart = text.size == 0 || tsp_take_char(&text, ' ');
  out->message = text;
  return is_apart;
}

/* "<6>" from `dmesg -r`, or "kern  :info  : " from `dmesg -x`. */
static bool take_facility_and_level(tsp_str *text, tsp_log_line *out) {
  static const char *const facilities[] = {
      "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
      "uucp",   "cron",   "authpriv", "ftp",    NULL,     NULL,     NULL,     NULL,
      "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
  if (tsp_take_char(text, '<')) {
    uint32_t number = 0;
    if (!tsp_take_id(text, &number)) return false;
    out->level = (uint8_t)syslog_levels[number % 8].level;
    if (number / 8 < TSP_COUNT_OF(facilities) && facilities[number / 8])
      out->tag = tsp_str_of(facilities[number / 8]);
    return tsp_take_char(text, '>');
  }
  if (tsp_first_char(*text) < 'a' || tsp_first_char(*text) > 'z') return true;
  tsp_str facility, level;
  if (!tsp_take_through(text, TSP_STR(":"), &facility) ||
      !tsp_take_through(text, TSP_STR(":"), &level))
    return false;
  out->tag = tsp_trim(facility);
  out->level = (uint8_t)level_called(tsp_trim(level), syslog_levels, TSP_COUNT_OF(syslog_levels));
  tsp_take_spaces(text);
  return out->level != TSP_LEVEL_UNSTATED;
}

/* "[  T123]" for a task or "[    C2]" for a CPU, from kernels that record the caller. */
static void take_caller(tsp_str *text, tsp_log_line *out) {
  tsp_str rest = *text;
  tsp_cell id = 0;
  tsp_take_char(&rest, ' ');
  if (!tsp_take_char(&rest, '[')) return;
  tsp_take_spaces(&rest);
  bool is_task = tsp_take_char(&rest, 'T');
  if (!(is_task || tsp_take_char(&rest, 'C')) || !take_id_cell(&rest, &id) ||
      !tsp_take_char(&rest, ']'))
    return;
  if (is_task) out->tid = id;
  *text = rest;
}

static bool split_dmesg(tsp_str text, tsp_log_line *out) {
  tsp_stamp *stamp = &out->stamp;
  if (!take_facility_and_level(&text, out)) return false;
  if (tsp_take_char(&text, '[')) {
    tsp_take_spaces(&text);
    if (tsp_take_seconds_stamp(&text, stamp)
            ? stamp->fraction_digits < 3
            : !tsp_take_ctime_stamp(&text, stamp) || !stamp->has_year)
      return false;
    tsp_str delta; /* From `dmesg -d`. */
    if (tsp_take(&text, TSP_STR(" <")) && !tsp_take_through(&text, TSP_STR(">"), &delta))
      return false;
    if (!tsp_take_char(&text, ']')) return false;
  } else {
    enum { COMMA_AT = sizeof "2019-05-09T20:02:30" - 1 };
    if (text.size <= COMMA_AT || text.data[COMMA_AT] != ',' ||
        !tsp_take_numeric_stamp(&text, stamp) || !stamp->has_zone || stamp->fraction_digits < 6)
      return false;
  }
  take_caller(&text, out);
  return take_message(text, out);
}

/* "STAMP - util.py[DEBUG]: ", or through syslog "STAMP host [CLOUDINIT] util.py[DEBUG]: ". */
static bool split_cloud_init(tsp_str text, tsp_log_line *out) {
  if (!tsp_take_numeric_stamp(&text, &out->stamp) && !tsp_take_ctime_stamp(&text, &out->stamp))
    return false;
  if (!tsp_take_spaces(&text)) return false;
  if (!tsp_take(&text, TSP_STR("- ")) && !tsp_take(&text, TSP_STR("[CLOUDINIT] "))) {
    tsp_take_word(&text);
    if (!tsp_take(&text, TSP_STR(" [CLOUDINIT] "))) return false;
  }
  tsp_str word = tsp_take_word(&text);
  if (!tsp_take_through(&word, TSP_STR("["), &out->tag) || !tsp_drop_suffix(&word, TSP_STR("]:")))
    return false;
  out->level = (uint8_t)python_level(word);
  return take_message(text, out);
}

static bool is_agent_part(tsp_str word) {
  return tsp_str_is(word, "Daemon") || tsp_str_is(word, "MainThread") ||
         tsp_str_is(word, "LogCollector") || tsp_drop_suffix(&word, TSP_STR("Handler")) ||
         tsp_str_is(word, "MonitorThread") || tsp_str_is(word, "TelemetryEventsCollector");
}

/* "STAMP INFO [thread ][part ]message". Nothing marks where the optional words end, so they stay in
 * the message. Stamps in UTC came with the thread's name; version 2.0 has no level. */
static bool split_waagent(tsp_str text, tsp_log_line *out) {
  if (!tsp_take_numeric_stamp(&text, &out->stamp) || !out->stamp.has_year ||
      !take_message(text, out))
    return false;
  text = out->message;
  out->level = (uint8_t)python_level(tsp_take_word(&text));
  if (out->level == TSP_LEVEL_UNSTATED) {
    if (tsp_take(&out->message, TSP_STR("ERROR:"))) out->level = TSP_LEVEL_ERROR;
    if (tsp_take(&out->message, TSP_STR("WARNING:"))) out->level = TSP_LEVEL_WARNING;
    return !out->stamp.has_zone && out->stamp.fraction_digits == 0;
  }
  take_message(text, out);
  text = out->message;
  tsp_str word = tsp_take_word(&text);
  if (word.size > 0 && (out->stamp.has_zone || is_agent_part(word))) out->tag = word;
  return true;
}

static bool take_priority(tsp_str *text, tsp_log_line *out) {
  static const uint8_t priorities[UINT8_MAX + 1] = {
      ['V'] = 2, ['D'] = 3, ['I'] = 4, ['W'] = 5, ['E'] = 6, ['F'] = 7, ['A'] = 7};
  if (text->size < 2 || (text->data[1] != ' ' && text->data[1] != '/')) return false;
  out->level = priorities[(unsigned char)text->data[0]];
  if (out->level) *text = tsp_str_skip(*text, 2);
  return out->level != 0;
}

static bool take_logcat_stamp(tsp_str *text, tsp_stamp *out) {
  /* `-v monotonic` looks like `-v epoch`, but no device has been up since 1973. */
  const int64_t longest_uptime = 100000000 * TSP_SECOND_NS;
  tsp_take_spaces(text);
  if (!tsp_take_numeric_stamp(text, out)) {
    if (!tsp_take_seconds_stamp(text, out)) return false;
    if (out->ns > longest_uptime) out->kind = TSP_STAMP_UNIX;
  }
  return tsp_take_spaces(text);
}

/* "pid tid P", where the long layout has a colon after the pid. */
static bool take_writer(tsp_str *text, tsp_log_line *out) {
  tsp_str rest = *text;
  if (!take_id_cell(&rest, &out->pid)) return false;
  bool has_colon = tsp_take_char(&rest, ':');
  if (!(tsp_take_spaces(&rest) || has_colon) || !take_id_cell(&rest, &out->tid) ||
      !tsp_take_spaces(&rest) || !take_priority(&rest, out))
    return false;
  *text = rest;
  return true;
}

/* A tag may hold colons, so it ends at one that a space or the end of the line follows. */
static bool take_tag_and_message(tsp_str text, tsp_log_line *out) {
  const char *start = text.data;
  for (tsp_str part; tsp_take_through(&text, TSP_STR(":"), &part);) {
    out->tag = tsp_trim((tsp_str){start, (size_t)(text.data - 1 - start)});
    if (take_message(text, out)) return true;
  }
  return false;
}

/* "Tag( pid): message" or "Tag( uid: pid): message". */
static bool split_time_layout(tsp_str text, tsp_log_line *out) {
  const char *start = text.data;
  for (tsp_str part; tsp_take_through(&text, TSP_STR(")"), &part);) {
    if (!tsp_take_char(&text, ':')) continue;
    size_t digits = part.size;
    while (digits > 0 && tsp_digit_value(part.data[digits - 1], 10) < 10) digits--;
    size_t open = digits;
    while (open > 0 && part.data[open - 1] != '(') open--;
    tsp_str pid = tsp_str_skip(part, digits);
    if (open == 0 || !take_id_cell(&pid, &out->pid)) continue;
    out->tag = tsp_trim((tsp_str){start, (size_t)(part.data + open - 1 - start)});
    return take_message(text, out);
  }
  return false;
}

static bool split_logcat(tsp_str text, tsp_log_line *out) {
  bool is_long = tsp_take_char(&text, '['); /* Its message is on the lines that follow. */
  if (!take_logcat_stamp(&text, &out->stamp)) return false;
  if (take_priority(&text, out)) return split_time_layout(text, out);
  if (!take_writer(&text, out)) {
    tsp_take_word(&text); /* A uid, as a number or a name. */
    if (!tsp_take_spaces(&text) || !take_writer(&text, out)) return false;
  }
  if (!is_long) return take_tag_and_message(text, out);
  out->message = tsp_str_skip(text, text.size);
  if (!tsp_drop_suffix(&text, TSP_STR("]"))) return false;
  out->tag = tsp_trim(text);
  return true;
}

bool tsp_log_split(tsp_log_source source, tsp_str text, tsp_log_line *out) {
  *out = (tsp_log_line){.pid = TSP_NULL, .tid = TSP_NULL};
  switch (source) {
    case TSP_LOG_DMESG: return split_dmesg(text, out);
    case TSP_LOG_CLOUD_INIT: return split_cloud_init(text, out);
    case TSP_LOG_WAAGENT: return split_waagent(text, out);
    default: return split_logcat(text, out);
  }
}

bool tsp_log_is_distinctive(tsp_log_source source, const tsp_log_line *line) {
  if (source != TSP_LOG_WAAGENT) return true;
  return tsp_str_is(line->tag, "Daemon") || tsp_str_is(line->tag, "ExtHandler") ||
         tsp_str_is(line->tag, "MonitorHandler") || tsp_str_is(line->tag, "EnvHandler") ||
         tsp_contains(line->message, TSP_STR(" ExtHandler ")) ||
         tsp_contains(line->message, TSP_STR("Azure Linux Agent")) ||
         tsp_contains(line->message, TSP_STR("WALinuxAgent"));
}
