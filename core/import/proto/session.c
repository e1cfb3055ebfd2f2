/* session.c: the module for what a trace says about its own recording, which goes to `metadata`. */
#include <inttypes.h>
#include "core/base/base64.h"

#include "core/import/proto/module.h"

typedef struct session {
  tsp_metadata *metadata;
  tsp_buffer text;
} session;

static tsp_buffer *start_text(session *self) {
  self->text.size = 0;
  return &self->text;
}

static void set_uuid(session *self, uint64_t high, uint64_t low) {
  if (!high && !low) return;
  tsp_buffer_printf(start_text(self),
                    "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                    high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48, low << 16 >> 16);
  tsp_metadata_text(self->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_uuid"),
                    tsp_buffer_str(&self->text));
}

static void read_uuid(void *module, const tsp_packet *packet) {
  enum { HIGH = 1, LOW = 2 };
  tsp_message uuid;
  tsp_message_read(&uuid, packet->content);
  set_uuid(module, tsp_get_uint(&uuid, HIGH), tsp_get_uint(&uuid, LOW));
}

static void add_attributes(session *self, tsp_str attributes) {
  enum { ATTRIBUTE = 1 };
  enum { KEY = 1, INTEGER = 2, TEXT = 3 };
  tsp_fields fields = tsp_fields_of(attributes);
  for (tsp_str bytes; tsp_next_bytes(&fields, ATTRIBUTE, &bytes);) {
    tsp_message attribute;
    tsp_message_read(&attribute, bytes);
    tsp_buffer_append(start_text(self), TSP_STR("trace_attribute."));
    tsp_buffer_append(&self->text, tsp_get_bytes(&attribute, KEY));
    tsp_str name = tsp_buffer_str(&self->text);
    if (tsp_has(&attribute, INTEGER))
      tsp_metadata_integer(self->metadata, TSP_METADATA_SINGLE, name,
                           tsp_get_int(&attribute, INTEGER));
    else if (tsp_has(&attribute, TEXT))
      tsp_metadata_text(self->metadata, TSP_METADATA_SINGLE, name, tsp_get_bytes(&attribute, TEXT));
  }
}

static void read_attributes(void *module, const tsp_packet *packet) {
  add_attributes(module, packet->content);
}

static void read_config(void *module, const tsp_packet *packet) {
  enum { STATSD = 7, STATSD_SUBSCRIPTION = 4 };
  enum { SESSION_NAME = 22, UUID_HIGH = 27, UUID_LOW = 28, ATTRIBUTES = 48 };
  session *self = module;
  tsp_message config, statsd;
  tsp_message_read(&config, packet->content);
  if (!tsp_metadata_has(self->metadata, TSP_STR("trace_uuid")))
    set_uuid(self, tsp_get_uint(&config, UUID_HIGH), tsp_get_uint(&config, UUID_LOW));
  if (tsp_has(&config, SESSION_NAME))
    tsp_metadata_text(self->metadata, TSP_METADATA_SINGLE, TSP_STR("unique_session_name"),
                      tsp_get_bytes(&config, SESSION_NAME));
  add_attributes(self, tsp_get_bytes(&config, ATTRIBUTES));
  tsp_get_message(&config, STATSD, &statsd);
  if (tsp_has(&statsd, STATSD_SUBSCRIPTION))
    tsp_metadata_integer(self->metadata, TSP_METADATA_SINGLE,
                         TSP_STR("statsd_triggering_subscription_id"),
                         tsp_get_int(&statsd, STATSD_SUBSCRIPTION));
}

static void add_slow_sources(session *self, tsp_str sources) {
  enum { SOURCE = 1 };
  enum { PRODUCER = 1, NAME = 2 };
  tsp_fields fields = tsp_fields_of(sources);
  for (tsp_str bytes; tsp_next_bytes(&fields, SOURCE, &bytes);) {
    tsp_message source;
    tsp_message_read(&source, bytes);
    tsp_buffer_printf(start_text(self), "%.*s %.*s", TSP_STR_ARGS(tsp_get_bytes(&source, PRODUCER)),
                      TSP_STR_ARGS(tsp_get_bytes(&source, NAME)));
    tsp_metadata_text(self->metadata, TSP_METADATA_MULTI, TSP_STR("slow_start_data_source"),
                      tsp_buffer_str(&self->text));
  }
}

static void read_service_event(void *module, const tsp_packet *packet) {
  enum { SLOW_SOURCES = 7 };
  static const struct {
    uint32_t field;
    tsp_metadata_kind kind;
    const char *name;
  } moments[] = {
      {1, TSP_METADATA_SINGLE, "all_data_source_started_ns"},
      {2, TSP_METADATA_SINGLE, "tracing_started_ns"},
      {3, TSP_METADATA_MULTI, "all_data_source_flushed_ns"},
      {5, TSP_METADATA_SINGLE, "tracing_disabled_ns"},
  };
  session *self = module;
  /* The service keeps its own clock, whichever the trace chooses. */
  int64_t ts = tsp_packet_raw_time(packet, TSP_CLOCK_BOOTTIME);
  tsp_message event;
  tsp_message_read(&event, packet->content);
  for (size_t i = 0; i < TSP_COUNT_OF(moments); i++)
    if (tsp_get_uint(&event, moments[i].field))
      tsp_metadata_integer(self->metadata, moments[i].kind, tsp_str_of(moments[i].name), ts);
  add_slow_sources(self, tsp_get_bytes(&event, SLOW_SOURCES));
}

static void read_range_of_interest(void *module, const tsp_packet *packet) {
  enum { START_US = 1 };
  session *self = module;
  tsp_message range;
  tsp_message_read(&range, packet->content);
  if (tsp_has(&range, START_US))
    tsp_metadata_integer(self->metadata, TSP_METADATA_SINGLE, TSP_STR("range_of_interest_start_us"),
                         tsp_get_int(&range, START_US));
}

/* What a viewer should show first. It is kept as it is, in base64, for the viewer to read. */
static void read_ui_state(void *module, const tsp_packet *packet) {
  session *self = module;
  self->text.size = 0;
  tsp_buffer_base64(&self->text, packet->content);
  tsp_metadata_text(self->metadata, TSP_METADATA_SINGLE, TSP_STR("ui_state"),
                    tsp_buffer_str(&self->text));
}

static void *open_session(tsp_proto *proto) {
  session *self = TSP_NEW(proto->import->memory, session);
  *self = (session){&proto->import->trackers->metadata, {.memory = proto->import->memory}};
  return self;
}

static const tsp_packet_claim claims[] = {
    {TSP_PACKET_TRACE_UUID, read_uuid, .raw = true},
    {TSP_PACKET_TRACE_ATTRIBUTES, read_attributes, .raw = true},
    {TSP_PACKET_TRACE_CONFIG, read_config, .raw = true},
    {TSP_PACKET_SERVICE_EVENT, read_service_event, .raw = true},
    {TSP_PACKET_RANGE_OF_INTEREST, read_range_of_interest, .raw = false},
    {TSP_PACKET_UI_STATE, read_ui_state, .raw = true},
    {0},
};

const tsp_proto_module tsp_session_module = {claims, .open = open_session};
