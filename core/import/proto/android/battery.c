/* battery.c: the module for a battery's charge, current and voltage, and the power that follows. */
#include "core/import/proto/probe.h"

enum { PACKET_BATTERY = 38 };
enum { CHARGE = 1, PERCENT = 2, CURRENT = 3, AVERAGE = 4, NAME = 5, ENERGY = 6, VOLTAGE = 7 };

static tsp_row track_of(tsp_probe *probe, const tsp_message *battery, const char *counter) {
  int64_t dimensions[] = {tsp_probe_string(probe, battery, NAME), tsp_probe_word(probe, counter)};
  bool is_new = false;
  tsp_row track = tsp_probe_track(probe, &tsp_battery_counter_track, dimensions, &is_new);
  if (is_new && !tsp_get_bytes(battery, NAME).size)
    tsp_track_at(&probe->trackers->tracks, track)->name =
        tsp_probe_format(probe, "batt.%s", counter);
  return track;
}

/* a * b / divisor, less its fraction. The product may be too large for 64 bits. */
static double scaled(int64_t a, int64_t b, int64_t divisor) {
  __int128 whole = (__int128)a * b / divisor;
  return (double)whole;
}

static void handle_battery(void *module, int64_t ts, const tsp_message *battery) {
  static const struct {
    uint32_t field;
    const char *name;
  } readings[] = {{CHARGE, "charge_uah"},
                  {PERCENT, "capacity_pct"},
                  {CURRENT, "current_ua"},
                  {AVERAGE, "current.avg_ua"},
                  {VOLTAGE, "voltage_uv"}};
  tsp_probe *probe = module;
  tsp_draft *draft = &probe->trackers->draft;
  int64_t microvolts = tsp_get_int(battery, VOLTAGE);
  if (!tsp_has(battery, CHARGE) && tsp_has(battery, ENERGY) && tsp_has(battery, VOLTAGE)) {
    tsp_row track = track_of(probe, battery, "charge_uah");
    if (microvolts > 0)
      tsp_draft_add_counter(draft, ts, track,
                            scaled(tsp_get_int(battery, ENERGY), 1000000, microvolts));
  }
  for (size_t i = 0; i < TSP_COUNT_OF(readings); i++) {
    uint32_t field = readings[i].field;
    if (!tsp_has(battery, field)) continue;
    double value =
        field == PERCENT ? tsp_get_float(battery, field) : (double)tsp_get_int(battery, field);
    tsp_draft_add_counter(draft, ts, track_of(probe, battery, readings[i].name), value);
  }
  if (tsp_has(battery, CURRENT) && tsp_has(battery, VOLTAGE))
    tsp_draft_add_counter(draft, ts, track_of(probe, battery, "power_mw"),
                          fabs(scaled(tsp_get_int(battery, CURRENT), microvolts, 1000000000)));
}

static void *open_battery(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, tsp_probe, handle_battery);
}

static const tsp_packet_claim claims[] = {{PACKET_BATTERY, .read = tsp_probe_defer}, {0}};

const tsp_proto_module tsp_battery_module = {claims, .open = open_battery};
