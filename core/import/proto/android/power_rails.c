/* power_rails.c: the module for the energy that each of a device's power rails has delivered.
 *
 * A sample has a time of its own, and names its rail by an index that is unique in its session. */
#include "core/import/proto/probe.h"

#define RAIL_STATS(X)                                                               \
  X(power_rail_empty_packet, ERROR, ANALYSIS, "Power rail packets with no samples") \
  X(power_rail_unknown_index, ERROR, TRACE, "Energy samples of an unknown power rail")
TSP_DEFINE_STATS(tsp_power_rail_stats, RAIL_STATS)

enum { PACKET_POWER_RAILS = 40, RAILS = 1, SAMPLES = 2, SESSION = 3, INDEX = 1 };

typedef struct power_rails {
  tsp_probe probe;
  tsp_map tracks; /* From a session and an index to a track, plus one. */
} power_rails;

/* An event's payload. */
typedef struct rail_sample {
  uint64_t session, index, energy;
  int64_t packet_ts;
} rail_sample;

/* What the rails of Pixel phones supply, by how their names end. */
static const struct {
  const char *ending, *part;
} known_rails[] = {
    {"M_DISP", "ldo.main.a.display"},
    {"M_LLDO1", "ldo.main.a"},
    {"M_LLDO2", "ldo.main.b"},
    {"M_VDD_CPUCL0", "cpu.little"},
    {"M_VDD_CPUCL0_M", "cpu.little.mem"},
    {"M_VDD_CPUCL1", "cpu.mid"},
    {"M_VDD_CPUCL1_M", "cpu.mid.mem"},
    {"M_VDD_CPUCL2", "cpu.big"},
    {"M_VDD_INT", "system.fabric"},
    {"M_VDD_MIF", "memory.interface"},
    {"M_VDD_TPU", "tpu"},
    {"S_GNSS_CORE", "gps"},
    {"S_LLDO1", "ldo.sub"},
    {"S_PLL_MIPI_UFS", "ufs"},
    {"S_UDFPS", "udfps"},
    {"S_VDD2H_MEM", "ddr.c"},
    {"S_VDD2L", "ddr.b"},
    {"S_VDD2L_MEM", "ddr.b"},
    {"S_VDDQ_MEM", "ddr.a"},
    {"S_VDD_AOC", "aoc.logic"},
    {"S_VDD_AOC_RET", "aoc.memory"},
    {"S_VDD_CAM", "multimedia"},
    {"S_VDD_G3D", "gpu"},
    {"S_VDD_G3D_L2", "gpu.l2"},
    {"VSYS_PWR_CAMERA", "camera"},
    {"VSYS_PWR_DISP", "display"},
    {"VSYS_PWR_DISPLAY", "display"},
    {"VSYS_PWR_MMWAVE", "mmwave"},
    {"VSYS_PWR_MODEM", "modem"},
    {"VSYS_PWR_RFFE", "radio.frontend"},
    {"VSYS_PWR_WLAN_BT", "wifi.bt"},
};

static tsp_strid track_name(tsp_probe *probe, tsp_str rail) {
  for (size_t i = 0; i < TSP_COUNT_OF(known_rails); i++) {
    tsp_str ending = tsp_str_of(known_rails[i].ending);
    if (rail.size >= ending.size &&
        tsp_str_equal(tsp_str_skip(rail, rail.size - ending.size), ending))
      return tsp_probe_format(probe, "power.rails.%s", known_rails[i].part);
  }
  return tsp_probe_format(probe, "power.%.*s_uws", TSP_STR_ARGS(rail));
}

static void add_rail(power_rails *self, uint64_t session, const tsp_message *rail) {
  enum { NAME = 2, SUBSYSTEM = 3 };
  static const tsp_track_kind kind = {"power_rails", true,
                                      .dimensions = {{"name", TSP_ARG_STRING}, {"session_uuid"}}};
  tsp_probe *probe = &self->probe;
  tsp_tracks *tracks = &probe->trackers->tracks;
  tsp_strid name = tsp_probe_string(probe, rail, NAME);
  bool is_new = false;
  tsp_row id = tsp_track_of(tracks, &kind, (int64_t[]){name, (uint32_t)session}, &is_new);
  tsp_map_set(&self->tracks, session, tsp_get_uint(rail, INDEX), (uint64_t)id + 1);
  if (!is_new) return;
  tsp_track_at(tracks, id)->name = track_name(probe, tsp_get_bytes(rail, NAME));
  tsp_probe_arg(probe, "raw_name", TSP_ARG_STRING, name);
  tsp_probe_arg(probe, "subsystem_name", TSP_ARG_STRING, tsp_probe_string(probe, rail, SUBSYSTEM));
  tsp_probe_keep_args(probe, &tsp_track_at(tracks, id)->args);
}

static void add_sample(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  power_rails *self = module;
  rail_sample sample;
  memcpy(&sample, payload, size);
  uint64_t track = tsp_map_get(&self->tracks, sample.session, sample.index);
  if (!track) {
    tsp_probe_problem(&self->probe, &tsp_stat_power_rail_unknown_index, ts);
    return;
  }
  tsp_probe_arg(&self->probe, "packet_ts", TSP_ARG_UINT, sample.packet_ts);
  tsp_probe_count_with_args(&self->probe, ts, (tsp_row)(track - 1), (double)sample.energy);
}

static void read_sample(power_rails *self, const tsp_packet *packet, uint64_t session,
                        const tsp_message *message) {
  enum { TIME_MS = 2, ENERGY = 3 };
  int64_t ts = packet->ts;
  if (tsp_has(message, TIME_MS) &&
      !tsp_probe_time(packet, TSP_CLOCK_BOOTTIME, tsp_get_uint(message, TIME_MS) * 1000000, &ts))
    return;
  rail_sample sample = {session, tsp_get_uint(message, INDEX), tsp_get_uint(message, ENERGY),
                        packet->ts};
  tsp_buffer_append(tsp_event_start(&packet->chunk->events, self->probe.kind, ts, 0),
                    (tsp_str){(const char *)&sample, sizeof sample});
}

static void read_rails(void *module, const tsp_packet *packet) {
  tsp_message rails, entry;
  tsp_message_read(&rails, packet->content);
  uint64_t session = tsp_get_uint(&rails, SESSION);
  TSP_EACH_MESSAGE(entry, &rails, RAILS) add_rail(module, session, &entry);
  TSP_EACH_MESSAGE(entry, &rails, SAMPLES) read_sample(module, packet, session, &entry);
  if (!tsp_has(&rails, SAMPLES)) tsp_packet_problem(packet, &tsp_stat_power_rail_empty_packet);
}

static void *open_power_rails(tsp_proto *proto) {
  power_rails *self = TSP_PROBE_OPEN(proto, power_rails, NULL);
  self->probe.kind = tsp_sorter_add_handler(proto->import->sorter, add_sample, self);
  self->tracks.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_POWER_RAILS, .read = read_rails}, {0}};

const tsp_proto_module tsp_power_rail_module = {claims, tsp_power_rail_stats, open_power_rails};
