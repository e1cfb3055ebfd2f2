/* chrome_metadata.c: the module for what Chrome says about itself and about a benchmark run. */
#include <inttypes.h>

#include "core/import/proto/module.h"

#define CHROME_STATS(X) X(empty_chrome_metadata, ERROR, TRACE, "Chrome metadata with no value")
TSP_DEFINE_STATS(tsp_chrome_metadata_stats, CHROME_STATS)

typedef struct chrome_metadata {
  tsp_metadata *metadata;
  tsp_event_kind bundle_kind;
  tsp_buffer name, text;
  /* Each browser in a trace has its own, so the names are prefixed by their turn. */
  unsigned packet_count, bundle_count;
} chrome_metadata;

typedef struct named_field {
  uint32_t field;
  const char *name;
  tsp_metadata_kind kind;
} named_field;

/* Records text or an integer, whichever the field is, under the prefix that is in `self->name`. */
static void record(chrome_metadata *self, tsp_metadata_kind kind, tsp_str name,
                   const tsp_field *field) {
  size_t prefix = self->name.size;
  tsp_buffer_append(&self->name, name);
  if (field->type == TSP_WIRE_BYTES)
    tsp_metadata_text(self->metadata, kind, tsp_buffer_str(&self->name), tsp_field_bytes(field));
  else
    tsp_metadata_integer(self->metadata, kind, tsp_buffer_str(&self->name), (int64_t)field->value);
  self->name.size = prefix;
}

static void record_fields(chrome_metadata *self, tsp_str message, const named_field *names) {
  for (; names->field; names++) {
    tsp_fields fields = tsp_fields_of(message);
    for (tsp_field field; tsp_find_field(&fields, names->field, &field);)
      record(self, names->kind, tsp_str_of(names->name), &field);
  }
}

static void read_benchmark(void *module, const tsp_packet *packet) {
  static const named_field names[] = {
      {1, "benchmark_start_time_us", TSP_METADATA_SINGLE},
      {2, "benchmark_story_run_time_us", TSP_METADATA_SINGLE},
      {3, "benchmark_name", TSP_METADATA_SINGLE},
      {4, "benchmark_description", TSP_METADATA_SINGLE},
      {5, "benchmark_label", TSP_METADATA_SINGLE},
      {6, "benchmark_story_name", TSP_METADATA_SINGLE},
      {7, "benchmark_story_tags", TSP_METADATA_MULTI},
      {8, "benchmark_story_run_index", TSP_METADATA_SINGLE},
      {9, "benchmark_had_failures", TSP_METADATA_SINGLE},
      {0},
  };
  chrome_metadata *self = module;
  self->name.size = 0;
  record_fields(self, packet->content, names);
}

/* Lists the field trials, two to a line. */
static void record_field_trials(chrome_metadata *self, tsp_str message) {
  enum { TRIAL = 4 };
  enum { NAME = 1, GROUP = 2 };
  self->text.size = 0;
  tsp_fields trials = tsp_fields_of(message);
  size_t count = 0;
  for (tsp_str bytes; tsp_next_bytes(&trials, TRIAL, &bytes); count++) {
    tsp_message trial;
    tsp_message_read(&trial, bytes);
    tsp_buffer_printf(&self->text, "%s{ name: %" PRIu64 ", group: %" PRIu64 " } ",
                      count && count % 2 == 0 ? "\n" : "", tsp_get_uint(&trial, NAME),
                      tsp_get_uint(&trial, GROUP));
  }
  tsp_field list = {TRIAL, TSP_WIRE_BYTES, self->text.size, (const char *)self->text.data};
  if (count) record(self, TSP_METADATA_SINGLE, TSP_STR("field_trial_hashes"), &list);
}

static void read_metadata(void *module, const tsp_packet *packet) {
  static const named_field names[] = {
      {2, "playstore_version_code", TSP_METADATA_SINGLE},
      {3, "enabled_categories", TSP_METADATA_SINGLE},
      {5, "package-name", TSP_METADATA_SINGLE},
      {6, "product-version", TSP_METADATA_SINGLE},
      {7, "channel", TSP_METADATA_SINGLE},
      {8, "os-name", TSP_METADATA_SINGLE},
      {0},
  };
  chrome_metadata *self = module;
  self->name.size = 0;
  tsp_buffer_printf(&self->name, "cr-%c-", 'a' + self->packet_count++ % 26);
  record_fields(self, packet->content, names);
  record_field_trials(self, packet->content);
}

static void handle_bundle(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  enum { METADATA = 2 };
  enum { NAME = 1, FIRST_VALUE = 2, LAST_VALUE = 5 };
  chrome_metadata *self = module;
  tsp_message bundle, entry;
  tsp_message_read(&bundle, (tsp_str){(const char *)payload, size});
  if (!tsp_has(&bundle, METADATA)) return;
  self->name.size = 0;
  tsp_buffer_append(&self->name, TSP_STR("cr-"));
  if (++self->bundle_count > 1) tsp_buffer_printf(&self->name, "%u-", self->bundle_count);
  tsp_fields entries = tsp_get_all(&bundle, METADATA);
  for (tsp_str bytes; tsp_next_bytes(&entries, METADATA, &bytes);) {
    tsp_message_read(&entry, bytes);
    uint32_t value = FIRST_VALUE;
    while (value <= LAST_VALUE && !tsp_has(&entry, value)) value++;
    if (value <= LAST_VALUE)
      record(self, TSP_METADATA_SINGLE, tsp_get_bytes(&entry, NAME), &entry.last[value]);
    else
      tsp_stats_at_time(&self->metadata->draft->scribe.stats, &tsp_stat_empty_chrome_metadata, ts);
  }
}

/* Bundles take their turns in time order. */
static void read_bundle(void *module, const tsp_packet *packet) {
  tsp_packet timed = *packet;
  timed.ts = tsp_packet_raw_time(packet, TSP_CLOCK_MONOTONIC);
  tsp_packet_to_event(&timed, ((chrome_metadata *)module)->bundle_kind);
}

static void *open_metadata(tsp_proto *proto) {
  tsp_memory *memory = proto->import->memory;
  chrome_metadata *self = TSP_NEW(memory, chrome_metadata);
  self->metadata = &proto->import->trackers->metadata;
  self->bundle_kind = tsp_sorter_add_handler(proto->import->sorter, handle_bundle, self);
  self->name.memory = self->text.memory = memory;
  return self;
}

static const tsp_packet_claim claims[] = {
    {TSP_PACKET_CHROME_BENCHMARK, read_benchmark, .raw = true},
    {TSP_PACKET_CHROME_METADATA, read_metadata, .raw = true},
    {TSP_PACKET_CHROME_EVENTS, read_bundle, .raw = true},
    {0},
};

const tsp_proto_module tsp_chrome_metadata_module = {claims, tsp_chrome_metadata_stats,
                                                     open_metadata};
