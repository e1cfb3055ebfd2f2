/* logs.c: the module that fills `android_logs` and `log` from logcat's text and binary events. */
#include <inttypes.h>

#include "core/import/proto/probe.h"
#include "core/track/logs.h"

#define LOG_STATS(X)                                                                      \
  X(android_log_num_total, INFO, TRACE, "Log entries that the recorder saw")              \
  X(android_log_num_failed, ERROR, TRACE, "Log entries that the recorder could not read") \
  X(android_log_num_skipped, INFO, TRACE, "Log entries that the recorder filtered out")
TSP_DEFINE_STATS(tsp_android_log_stats, LOG_STATS)

enum { PACKET_ANDROID_LOG = 39, REALTIME_CLOCK = 1, INFO_PRIORITY = 4 };
enum { PID = 2, TID = 3, TIME = 5, TAG = 6, PRIORITY = 7, MESSAGE = 8, VALUES = 9 };

/* An event's payload. */
typedef struct log_entry {
  uint32_t pid, tid, priority;
  tsp_strid tag, message;
} log_entry;

static void add_entry(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_trackers *trackers = ((tsp_probe *)module)->trackers;
  log_entry entry;
  memcpy(&entry, payload, size);
  tsp_logs_add_android(tsp_logs_of(trackers), ts, entry.priority,
                       &(tsp_log_entry){entry.pid, entry.tid, entry.tag, entry.message});
}

/* A binary event has named values, which follow its message as ` name=value`. */
static tsp_str full_message(tsp_buffer *text, const tsp_message *event) {
  enum { NAME = 1, INTEGER = 2, REAL = 3, STRING = 4 };
  if (!tsp_has(event, VALUES)) return tsp_get_bytes(event, MESSAGE);
  text->size = 0;
  tsp_buffer_append(text, tsp_get_bytes(event, MESSAGE));
  tsp_message value;
  TSP_EACH_MESSAGE(value, event, VALUES) {
    tsp_str name = tsp_get_bytes(&value, NAME), string = tsp_get_bytes(&value, STRING);
    tsp_buffer_printf(text, " %.*s=", TSP_STR_ARGS(name));
    if (tsp_has(&value, INTEGER))
      tsp_buffer_printf(text, "%" PRId64, tsp_get_int(&value, INTEGER));
    else if (tsp_has(&value, REAL))
      tsp_buffer_printf(text, "%f", tsp_get_float(&value, REAL));
    else if (tsp_has(&value, STRING))
      tsp_buffer_printf(text, "\"%.*s\"", TSP_STR_ARGS(string));
  }
  return tsp_buffer_str(text);
}

static void read_event(tsp_probe *probe, const tsp_packet *packet, const tsp_message *event) {
  int64_t ts = 0;
  if (!tsp_probe_time(packet, REALTIME_CLOCK, tsp_get_uint(event, TIME), &ts)) return;
  tsp_interner *strings = &packet->chunk->scribe.strings;
  uint8_t priority = (uint8_t)tsp_get_uint(event, PRIORITY);
  log_entry entry = {(uint32_t)tsp_get_uint(event, PID), (uint32_t)tsp_get_uint(event, TID),
                     .priority = priority ? priority : INFO_PRIORITY};
  entry.tag = tsp_intern(strings, tsp_get_bytes(event, TAG));
  entry.message = tsp_intern(strings, full_message(&probe->text, event));
  tsp_buffer_append(tsp_event_start(&packet->chunk->events, probe->kind, ts, 0),
                    (tsp_str){(const char *)&entry, sizeof entry});
}

static void read_logs(void *module, const tsp_packet *packet) {
  enum { EVENTS = 1, TOTALS = 2 };
  tsp_probe *probe = module;
  tsp_message logs, part;
  tsp_message_read(&logs, packet->content);
  TSP_EACH_MESSAGE(part, &logs, EVENTS) read_event(probe, packet, &part);
  /* The stats are listed in the order of their fields. */
  tsp_get_message(&logs, TOTALS, &part);
  for (uint32_t i = 0; tsp_android_log_stats[i]; i++)
    if (tsp_has(&part, i + 1))
      tsp_stats_set(&probe->scribe->stats, tsp_android_log_stats[i], TSP_NO_INDEX,
                    tsp_get_int(&part, i + 1));
}

static void *open_logs(tsp_proto *proto) {
  tsp_probe *probe = TSP_PROBE_OPEN(proto, tsp_probe, NULL);
  probe->kind = tsp_sorter_add_handler(proto->import->sorter, add_entry, probe);
  return probe;
}

static const tsp_packet_claim claims[] = {{PACKET_ANDROID_LOG, .read = read_logs}, {0}};

const tsp_proto_module tsp_android_log_module = {claims, tsp_android_log_stats, open_logs};
