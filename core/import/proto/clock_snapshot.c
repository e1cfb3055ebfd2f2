/* clock_snapshot.c: the module that reads clock snapshots, and chooses the trace clock by them. */
#include "core/import/proto/module.h"

#define CLOCK_STATS(X) \
  X(invalid_clock_snapshots, ERROR, ANALYSIS, "Clock snapshots that are damaged or contradictory")
TSP_DEFINE_STATS(tsp_clock_snapshot_stats, CLOCK_STATS)

enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY = 2 };
enum { CLOCK_ID = 1, CLOCK_VALUE = 2, CLOCK_INCREMENTAL = 3, CLOCK_UNIT = 4 };

static void make_primary(tsp_proto *proto, uint32_t id) {
  proto->default_clock = tsp_clocks_get(proto->clocks, id, 0);
  if (tsp_clocks_choose(proto->clocks, proto->default_clock))
    tsp_metadata_integer(&proto->import->trackers->metadata, TSP_METADATA_SINGLE,
                         TSP_STR("trace_time_clock_id"), id);
}

static bool add_snapshot(const tsp_packet *packet) {
  tsp_message snapshot, clock;
  if (!tsp_message_read(&snapshot, packet->content)) return false;
  uint32_t primary = (uint32_t)tsp_get_uint(&snapshot, SNAPSHOT_PRIMARY);
  tsp_clock_reading readings[TSP_SNAPSHOT_MAX_CLOCKS];
  size_t count = 0;
  tsp_fields clocks = tsp_get_all(&snapshot, SNAPSHOT_CLOCK);
  for (tsp_str bytes; tsp_next_bytes(&clocks, SNAPSHOT_CLOCK, &bytes);) {
    if (count == TSP_SNAPSHOT_MAX_CLOCKS || !tsp_message_read(&clock, bytes)) return false;
    uint32_t id = (uint32_t)tsp_get_uint(&clock, CLOCK_ID);
    uint64_t unit = tsp_get_uint(&clock, CLOCK_UNIT);
    readings[count++] =
        (tsp_clock_reading){tsp_packet_clock(packet, id), tsp_get_uint(&clock, CLOCK_VALUE),
                            unit ? unit : 1, tsp_get_uint(&clock, CLOCK_INCREMENTAL) != 0};
    if (!primary && id == TSP_CLOCK_BOOTTIME) primary = id;
  }
  if (primary) make_primary(packet->proto, primary);
  return tsp_clocks_add_snapshot(packet->proto->clocks, readings, count);
}

static void read_snapshot(void *module, const tsp_packet *packet) {
  (void)module;
  if (!add_snapshot(packet)) tsp_packet_problem(packet, &tsp_stat_invalid_clock_snapshots);
}

const tsp_proto_module tsp_clock_snapshot_module = {
    .claims =
        (const tsp_packet_claim[]){{TSP_PACKET_CLOCK_SNAPSHOT, read_snapshot, .raw = true}, {0}},
    .stats = tsp_clock_snapshot_stats,
};
