/* triggers.c: the module that shows what started, stopped or cloned a recording, as instants. */
#include "core/import/proto/module.h"

typedef struct triggers {
  tsp_trackers *trackers;
  tsp_event_kind service_kind, clone_kind, chrome_kind;
  bool cloned;
} triggers;

static tsp_row add_instant(tsp_trackers *trackers, int64_t ts, tsp_str name) {
  static const tsp_track_kind kind = {"triggers", .name = "Trace Triggers"};
  tsp_scribe *scribe = &trackers->draft.scribe;
  tsp_slice_event event = {ts, .name = tsp_intern(&scribe->strings, name),
                           .args = tsp_arg_take(&scribe->args)};
  event.track = tsp_track_of(&trackers->tracks, &kind, NULL, NULL);
  return tsp_slice_complete(&trackers->slices, &event, 0, NULL);
}

/* The trace's own trigger is the first that cloned it, or else the first of all. */
static void add_trigger(triggers *self, int64_t ts, tsp_str bytes, bool clones) {
  enum { NAME = 1, PRODUCER = 2, PRODUCER_UID = 3 };
  tsp_arg_writer *args = &self->trackers->draft.scribe.args;
  tsp_message trigger;
  tsp_message_read(&trigger, bytes);
  if (tsp_has(&trigger, PRODUCER))
    tsp_arg_add_text(args, tsp_arg_named(args, "producer_name"), tsp_get_bytes(&trigger, PRODUCER));
  if (tsp_has(&trigger, PRODUCER_UID))
    tsp_arg_add(args, tsp_arg_named(args, "trusted_producer_uid"), TSP_ARG_INT,
                tsp_get_int32(&trigger, PRODUCER_UID));
  add_instant(self->trackers, ts, tsp_get_bytes(&trigger, NAME));

  tsp_metadata *metadata = &self->trackers->metadata;
  tsp_str key = TSP_STR("trace_trigger");
  if (clones ? !self->cloned : !tsp_metadata_has(metadata, key))
    tsp_metadata_text(metadata, TSP_METADATA_SINGLE, key, tsp_get_bytes(&trigger, NAME));
  self->cloned |= clones;
}

static void handle_service(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  add_trigger(module, ts, (tsp_str){(const char *)payload, size}, false);
}

static void handle_clone(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  add_trigger(module, ts, (tsp_str){(const char *)payload, size}, true);
}

static void handle_chrome(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  enum { NAME = 1, NAME_HASH = 2, FLOW = 3 };
  tsp_trackers *trackers = ((triggers *)module)->trackers;
  tsp_arg_writer *args = &trackers->draft.scribe.args;
  tsp_message trigger;
  tsp_message_read(&trigger, (tsp_str){(const char *)payload, size});
  int64_t hash = tsp_get_int(&trigger, NAME_HASH);
  tsp_arg_add(args, tsp_arg_named(args, "chrome_trigger.name_hash"), TSP_ARG_UINT, hash);
  tsp_str name = TSP_STR("chrome_trigger");
  if (tsp_has(&trigger, NAME)) {
    name = tsp_get_bytes(&trigger, NAME);
    tsp_arg_add_text(args, tsp_arg_named(args, "chrome_trigger.name"), name);
  }
  tsp_row slice = add_instant(trackers, ts, name);
  uint64_t flow = tsp_get_uint(&trigger, FLOW);
  if (tsp_has(&trigger, FLOW) && tsp_flow_is_open(&trackers->flows, flow))
    tsp_flow_end(&trackers->flows, ts, flow, slice, true);
  tsp_metadata_integer(&trackers->metadata, TSP_METADATA_SINGLE,
                       TSP_STR("cr-triggered_rule_name_hash"), hash);
}

static void read_service(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((triggers *)module)->service_kind);
}

static void read_clone(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((triggers *)module)->clone_kind);
}

static void read_chrome(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((triggers *)module)->chrome_kind);
}

static void *open_triggers(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  triggers *self = TSP_NEW(import->memory, triggers);
  self->trackers = import->trackers;
  self->service_kind = tsp_sorter_add_handler(import->sorter, handle_service, self);
  self->clone_kind = tsp_sorter_add_handler(import->sorter, handle_clone, self);
  self->chrome_kind = tsp_sorter_add_handler(import->sorter, handle_chrome, self);
  return self;
}

static const tsp_packet_claim claims[] = {
    {TSP_PACKET_TRIGGER, .read = read_service},
    {TSP_PACKET_CLONE_TRIGGER, .read = read_clone},
    {TSP_PACKET_CHROME_TRIGGER, .read = read_chrome},
    {0},
};

const tsp_proto_module tsp_trigger_module = {claims, .open = open_triggers};
