/* properties.c: the modules for the state that a device was in when recording began: its system
 * properties and its display. Later changes come as atrace events, on the same tracks. */
#include <errno.h>
#include <stdlib.h>

#include "core/import/proto/probe.h"

enum { PACKET_DISPLAY_STATE = 70, PACKET_PROPERTIES = 86, NAME = 1, VALUE = 2 };

#define PREFIX "debug.tracing."

typedef enum property_use {
  TEXT_METADATA,
  DEVICE_STATE,
  /* The rest are numbers. */
  NUMBER_METADATA,
  SCREEN_STATE,
  BATTERY_STATS,
  COUNTER,
} property_use;

/* A name that ends with a dot stands for all that start with it. */
static const struct property {
  const char *name;
  property_use use;
  const char *shown_as;
} properties[] = {
    {PREFIX "wallpaper.package_name", .use = TEXT_METADATA},
    {PREFIX "wallpaper.class_name", .use = TEXT_METADATA},
    {PREFIX "device_state", .use = DEVICE_STATE},
    {PREFIX "profile_boot_classpath", NUMBER_METADATA, "android_profile_boot_classpath"},
    {PREFIX "profile_system_server", NUMBER_METADATA, "android_profile_system_server"},
    {PREFIX "screen_state", .use = SCREEN_STATE},
    {PREFIX "battery_stats.", .use = BATTERY_STATS},
    {PREFIX "battery_status", COUNTER, "BatteryStatus"},
    {PREFIX "plug_type", COUNTER, "PlugType"},
    {PREFIX "mcc", COUNTER, "mcc"},
    {PREFIX "mnc", COUNTER, "mnc"},
    {PREFIX "desktop_mode_visible_tasks", COUNTER, "desktop_mode_visible_tasks"},
};

static const struct property *find_property(tsp_str name) {
  for (size_t i = 0; i < TSP_COUNT_OF(properties); i++) {
    tsp_str known = tsp_str_of(properties[i].name);
    if (tsp_str_starts_with(name, known) &&
        (name.size == known.size || known.data[known.size - 1] == '.'))
      return &properties[i];
  }
  return NULL;
}

static bool parse_number(tsp_buffer *scratch, tsp_str text, int64_t *out) {
  scratch->size = 0;
  tsp_buffer_printf(scratch, "%.*s", TSP_STR_ARGS(text));
  const char *start = tsp_buffer_str(scratch).data;
  char *end = NULL;
  errno = 0;
  *out = strtoll(start, &end, 10);
  return end != start && !*end && !errno;
}

static void add_number(tsp_probe *probe, int64_t ts, const struct property *property, tsp_str name,
                       int64_t value) {
  static const tsp_track_kind kind = {"sysprop_counter", true,
                                      .dimensions = {{"sysprop_name", TSP_ARG_STRING}}};
  tsp_trackers *trackers = probe->trackers;
  if (property->use == NUMBER_METADATA) {
    tsp_metadata_integer(&trackers->metadata, TSP_METADATA_SINGLE, tsp_str_of(property->shown_as),
                         value);
  } else if (property->use == SCREEN_STATE) {
    tsp_probe_count(probe, ts, &tsp_screen_state_track, NULL, (double)value);
  } else if (property->use == BATTERY_STATS) {
    int64_t key = tsp_intern(&probe->scribe->strings, tsp_str_skip(name, strlen(PREFIX)));
    tsp_probe_count(probe, ts, &tsp_battery_stats_track, &key, (double)value);
  } else {
    int64_t key = tsp_intern(&probe->scribe->strings, name);
    tsp_row track = tsp_track_of(&trackers->tracks, &kind, &key, NULL);
    tsp_track_at(&trackers->tracks, track)->name = tsp_probe_word(probe, property->shown_as);
    tsp_draft_add_counter(&trackers->draft, ts, track, (double)value);
  }
}

static void add_property(tsp_probe *probe, int64_t ts, const tsp_message *message) {
  tsp_trackers *trackers = probe->trackers;
  tsp_str name = tsp_get_bytes(message, NAME), value = tsp_get_bytes(message, VALUE);
  const struct property *property = find_property(name);
  if (!property) return;
  int64_t number = 0;
  if (property->use == TEXT_METADATA) {
    tsp_metadata_text(&trackers->metadata, TSP_METADATA_SINGLE, name, value);
  } else if (property->use == DEVICE_STATE) {
    tsp_slice_event event = {ts, .name = tsp_probe_string(probe, message, VALUE)};
    event.track = tsp_probe_track(probe, &tsp_device_state_track, NULL, NULL);
    tsp_slice_complete(&trackers->slices, &event, 0, NULL);
  } else if (parse_number(&probe->text, value, &number)) {
    add_number(probe, ts, property, name, number);
  }
}

static void handle_properties(void *module, int64_t ts, const tsp_message *list) {
  enum { PROPERTIES = 1 };
  tsp_message property;
  TSP_EACH_MESSAGE(property, list, PROPERTIES) add_property(module, ts, &property);
}

static void handle_display(void *module, int64_t ts, const tsp_message *display) {
  enum { STATE = 1 };
  tsp_probe_count(module, ts, &tsp_screen_state_track, NULL, tsp_get_int32(display, STATE));
}

static void *open_properties(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, tsp_probe, handle_properties);
}

static void *open_display(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, tsp_probe, handle_display);
}

static const tsp_packet_claim property_claims[] = {{PACKET_PROPERTIES, .read = tsp_probe_defer},
                                                   {0}};
static const tsp_packet_claim display_claims[] = {{PACKET_DISPLAY_STATE, .read = tsp_probe_defer},
                                                  {0}};

const tsp_proto_module tsp_property_module = {property_claims, .open = open_properties};
const tsp_proto_module tsp_display_state_module = {display_claims, .open = open_display};
