/* residency.c: the module for the time that each part of a device has spent in each power state. */
#include "core/import/proto/probe.h"

#define RESIDENCY_STATS(X)                                                                \
  X(entity_state_residency_invalid, ERROR, ANALYSIS, "Residency packets with no samples") \
  X(entity_state_residency_lookup_failed, ERROR, ANALYSIS, "Residencies in an unknown state")
TSP_DEFINE_STATS(tsp_residency_stats, RESIDENCY_STATS)

extern const tsp_stat tsp_stat_energy_descriptor_invalid;

enum { PACKET_RESIDENCY = 91, STATES = 1, SAMPLES = 2, ENTITY = 1, STATE = 2 };

typedef struct residency {
  tsp_probe probe;
  tsp_map names; /* From the indexes of an entity and a state to their two string ids. */
} residency;

static const int64_t *names_of(const residency *self, const tsp_message *message) {
  return tsp_map_get_pointer(&self->names, tsp_get_uint(message, ENTITY),
                             tsp_get_uint(message, STATE));
}

static void handle_samples(void *module, int64_t ts, const tsp_message *content) {
  enum { TOTAL_MS = 3 };
  static const tsp_track_kind kind = {
      "entity_state", true, "Entity residency: {0} is {1}",
      .dimensions = {{"entity_name", TSP_ARG_STRING}, {"state_name", TSP_ARG_STRING}}};
  if (!tsp_has(content, SAMPLES))
    tsp_probe_problem(module, &tsp_stat_entity_state_residency_invalid, ts);
  tsp_message sample;
  TSP_EACH_MESSAGE(sample, content, SAMPLES) {
    const int64_t *names = names_of(module, &sample);
    if (names)
      tsp_probe_count(module, ts, &kind, names, (double)tsp_get_uint(&sample, TOTAL_MS));
    else
      tsp_probe_problem(module, &tsp_stat_entity_state_residency_lookup_failed, ts);
  }
}

static void add_state(residency *self, const tsp_packet *packet, const tsp_message *state) {
  enum { ENTITY_NAME = 3, STATE_NAME = 4 };
  if (!tsp_has(state, ENTITY) || !tsp_has(state, STATE)) {
    tsp_packet_problem(packet, &tsp_stat_energy_descriptor_invalid);
  } else if (!names_of(self, state)) {
    int64_t *names = tsp_alloc(self->names.memory, 2 * sizeof *names);
    names[0] = tsp_probe_string(&self->probe, state, ENTITY_NAME);
    names[1] = tsp_probe_string(&self->probe, state, STATE_NAME);
    tsp_map_set_pointer(&self->names, tsp_get_uint(state, ENTITY), tsp_get_uint(state, STATE),
                        names);
  }
}

static void read_residency(void *module, const tsp_packet *packet) {
  tsp_message content, state;
  tsp_message_read(&content, packet->content);
  TSP_EACH_MESSAGE(state, &content, STATES) add_state(module, packet, &state);
  tsp_probe_defer(module, packet);
}

static void *open_residency(tsp_proto *proto) {
  residency *self = TSP_PROBE_OPEN(proto, residency, handle_samples);
  self->names.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_RESIDENCY, .read = read_residency}, {0}};

const tsp_proto_module tsp_residency_module = {claims, tsp_residency_stats, open_residency};
