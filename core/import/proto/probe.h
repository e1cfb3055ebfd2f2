/* probe.h: what the modules for polled system and Android data have in common.
 *
 * Most of their packets need nothing resolved, so each is kept whole until its time comes:
 *
 *   typedef struct battery { tsp_probe probe; ... } battery;   // the module's state starts with it
 *   TSP_PROBE_OPEN(proto, battery, add_readings)               // in `open`
 *   {PACKET_BATTERY, .read = tsp_probe_defer}                  // its claim
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/import/proto/module.h"
#include "core/track/shared_tracks.h"

typedef void tsp_probe_handler(void *module, int64_t ts, const tsp_message *content);

typedef struct tsp_probe {
  tsp_trackers *trackers;
  tsp_scribe *scribe; /* The draft's. */
  tsp_probe_handler *handle;
  tsp_event_kind kind;
  tsp_buffer text; /* Scratch. */
} tsp_probe;

/* Makes a module's state, which is zero after its tsp_probe. `handle` may be NULL. */
void *tsp_probe_open(tsp_proto *proto, size_t size, tsp_probe_handler *handle);
#define TSP_PROBE_OPEN(proto, type, handle) ((type *)tsp_probe_open(proto, sizeof(type), handle))

/* A reader that passes the packet's content on to the module's handler. */
void tsp_probe_defer(void *module, const tsp_packet *packet);

/* Formats text in the scratch buffer, and returns its string id. */
tsp_strid tsp_probe_format(tsp_probe *probe, const char *format, ...) TSP_PRINTF(2, 3);

/* Converts a time inside a packet from one of the machine's clocks, or counts that it cannot. */
bool tsp_probe_time(const tsp_packet *packet, uint32_t clock_id, uint64_t ns, int64_t *out);

static inline void tsp_probe_problem(tsp_probe *probe, const tsp_stat *stat, int64_t ts) {
  tsp_stats_at_time(&probe->scribe->stats, stat, ts);
}

static inline tsp_strid tsp_probe_string(tsp_probe *probe, const tsp_message *message,
                                         uint32_t number) {
  return tsp_get_string(&probe->scribe->strings, message, number);
}

static inline void tsp_probe_arg(tsp_probe *probe, const char *key, tsp_arg_type type,
                                 int64_t value) {
  tsp_arg_add(&probe->scribe->args, tsp_arg_named(&probe->scribe->args, key), type, value);
}

/* Moves the args added so far into those of a track, a process or a CPU. */
static inline void tsp_probe_keep_args(tsp_probe *probe, tsp_buffer *held) {
  tsp_arg_merge(&probe->scribe->args, held, tsp_arg_take(&probe->scribe->args));
}

static inline tsp_strid tsp_probe_word(tsp_probe *probe, const char *text) {
  return tsp_intern_text(&probe->scribe->strings, text);
}

static inline tsp_row tsp_probe_track(tsp_probe *probe, const tsp_track_kind *kind,
                                      const int64_t *dimensions, bool *is_new) {
  return tsp_track_of(&probe->trackers->tracks, kind, dimensions, is_new);
}

static inline void tsp_probe_count(tsp_probe *probe, int64_t ts, const tsp_track_kind *kind,
                                   const int64_t *dimensions, double value) {
  tsp_row track = tsp_probe_track(probe, kind, dimensions, NULL);
  tsp_draft_add_counter(&probe->trackers->draft, ts, track, value);
}

/* Adds a counter's value, with the args added so far. */
void tsp_probe_count_with_args(tsp_probe *probe, int64_t ts, tsp_row track, double value);

/* Reads the next entry of a repeated message field. */
static inline bool tsp_next_message(tsp_fields *fields, uint32_t number, tsp_message *out) {
  tsp_str bytes;
  if (!tsp_next_bytes(fields, number, &bytes)) return false;
  tsp_message_read(out, bytes);
  return true;
}

/* A loop in which the tsp_message `entry` is each value of field `number` of `parent` in turn. */
#define TSP_EACH_MESSAGE(entry, parent, number)              \
  for (tsp_fields entry##_all = tsp_get_all(parent, number); \
       tsp_next_message(&entry##_all, number, &(entry));)

static inline double tsp_get_float(const tsp_message *message, uint32_t number) {
  uint32_t bits = (uint32_t)tsp_get_uint(message, number);
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}
