/* energy.c: the module for the energy that Android estimates each part and each app to have used.
 */
#include "core/import/proto/probe.h"

#define ENERGY_STATS(X)                                                                       \
  X(energy_descriptor_invalid, ERROR, ANALYSIS, "Energy consumers or states that have no id") \
  X(energy_breakdown_missing_values, ERROR, ANALYSIS,                                         \
    "Energy estimates with no value or no known consumer")                                    \
  X(energy_uid_breakdown_missing_values, ERROR, ANALYSIS, "Energy shares with no uid or no value")
TSP_DEFINE_STATS(tsp_energy_stats, ENERGY_STATS)

enum { PACKET_ENERGY = 77, DESCRIPTOR = 1, CONSUMER = 2, TOTAL = 3, SHARES = 4 };

typedef struct consumer {
  tsp_strid name, type;
  int32_t ordinal;
} consumer;

typedef struct energy {
  tsp_probe probe;
  tsp_map consumers; /* By id. The first description is kept. */
} energy;

static tsp_row add_value(tsp_probe *probe, int64_t ts, const tsp_track_kind *kind,
                         const int64_t *dimensions, tsp_strid name, int64_t value) {
  tsp_row track = tsp_track_of(&probe->trackers->tracks, kind, dimensions, NULL);
  tsp_track_at(&probe->trackers->tracks, track)->name = name;
  tsp_draft_add_counter(&probe->trackers->draft, ts, track, (double)value);
  return track;
}

static void handle_estimate(void *module, int64_t ts, const tsp_message *estimate) {
  enum { UID = 1, SHARE = 2 };
  static const tsp_track_kind total_kind = {"android_energy_estimation_breakdown", true,
                                            .dimensions = {{"energy_consumer_id"}}};
  static const tsp_track_kind share_kind = {"android_energy_estimation_breakdown_per_uid", true,
                                            .dimensions = {{"energy_consumer_id"}, {"uid"}}};
  tsp_probe *probe = module;
  uint32_t id = (uint32_t)tsp_get_uint(estimate, CONSUMER);
  const consumer *part = tsp_map_get_pointer(&((energy *)module)->consumers, id, 0);
  if (!part || !tsp_has(estimate, CONSUMER) || !tsp_has(estimate, TOTAL)) {
    tsp_probe_problem(probe, &tsp_stat_energy_breakdown_missing_values, ts);
    return;
  }
  tsp_row track =
      add_value(probe, ts, &total_kind, (int64_t[]){id}, part->name, tsp_get_int(estimate, TOTAL));
  tsp_probe_arg(probe, "consumer_type", TSP_ARG_STRING, part->type);
  tsp_probe_arg(probe, "ordinal", TSP_ARG_INT, part->ordinal);
  tsp_probe_keep_args(probe, &tsp_track_at(&probe->trackers->tracks, track)->args);
  tsp_message share;
  TSP_EACH_MESSAGE(share, estimate, SHARES) {
    if (tsp_has(&share, UID) && tsp_has(&share, SHARE))
      add_value(probe, ts, &share_kind, (int64_t[]){id, (uint32_t)tsp_get_uint(&share, UID)},
                part->name, tsp_get_int(&share, SHARE));
    else
      tsp_probe_problem(probe, &tsp_stat_energy_uid_breakdown_missing_values, ts);
  }
}

static void add_consumer(energy *self, const tsp_packet *packet, const tsp_message *message) {
  enum { ID = 1, ORDINAL = 2, TYPE = 3, NAME = 4 };
  uint32_t id = (uint32_t)tsp_get_uint(message, ID);
  if (!tsp_has(message, ID)) {
    tsp_packet_problem(packet, &tsp_stat_energy_descriptor_invalid);
  } else if (!tsp_map_get(&self->consumers, id, 0)) {
    consumer *part = TSP_NEW(self->consumers.memory, consumer);
    part->name = tsp_probe_string(&self->probe, message, NAME);
    part->type = tsp_probe_string(&self->probe, message, TYPE);
    part->ordinal = tsp_get_int32(message, ORDINAL);
    tsp_map_set_pointer(&self->consumers, id, 0, part);
  }
}

static void read_energy(void *module, const tsp_packet *packet) {
  enum { CONSUMERS = 1 };
  tsp_message content, descriptor, entry;
  tsp_message_read(&content, packet->content);
  tsp_get_message(&content, DESCRIPTOR, &descriptor);
  TSP_EACH_MESSAGE(entry, &descriptor, CONSUMERS) add_consumer(module, packet, &entry);
  if (!tsp_has(&content, DESCRIPTOR)) tsp_probe_defer(module, packet);
}

static void *open_energy(tsp_proto *proto) {
  energy *self = TSP_PROBE_OPEN(proto, energy, handle_estimate);
  self->consumers.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_ENERGY, .read = read_energy}, {0}};

const tsp_proto_module tsp_energy_module = {claims, tsp_energy_stats, open_energy};
