/* gpu_counters.c: the module for the counters that a GPU's driver describes and then samples.
 *
 * A sample names its counter by an id, which holds in a scope: that of an interned descriptor, or
 * the one that all descriptors written in line share. A value is usually what was counted since
 * the sample before, so it goes in that sample's row, and its own row holds 0 until the next. */
#include "core/import/proto/probe.h"

#define GPU_COUNTER_STATS(X)                                                                    \
  X(gpu_counters_invalid_spec, ERROR, ANALYSIS, "GPU counters that are not described properly") \
  X(gpu_counters_missing_timestamp, ERROR, TRACE, "GPU counter samples that have no time")
TSP_DEFINE_STATS(tsp_gpu_counter_stats, GPU_COUNTER_STATS)

enum { PACKET_GPU_COUNTERS = 52, INTERNED_DESCRIPTOR = 47, SHARED_SCOPE = 0 };
enum { DESCRIPTOR = 1, SAMPLES = 2, GPU = 3, DESCRIPTOR_IID = 4 }; /* Of the packet. */
enum { SPECS = 1, GROUPS = 6 };                                    /* Of a descriptor. */
enum { ID = 1, NAME = 2, DESCRIPTION = 3 };                        /* Of a spec or a group. */

typedef struct gpu_counter {
  tsp_row track;
  bool looks_forward;
  uint64_t descriptor; /* The number of the one that it is in. */
} gpu_counter;

typedef struct gpu_counters {
  tsp_probe probe;
  uint32_t descriptor_count;
  tsp_map counters;  /* From a scope and an id to a gpu_counter. */
  tsp_map last_rows; /* From a track to its newest row of `counter`, plus one. */
  tsp_map labels;    /* From a group of the current descriptor to its two string ids. */
} gpu_counters;

static const char *unit_name(uint64_t unit) {
  /* clang-format off */
  static const char *const names[] = {
      "", "bit", "Kb", "Mb", "Gb", "Tb", "Pb", "B", "KB", "MB", "GB", "TB", "PB",
      "Hz", "KHz", "MHz", "GHz", "THz", "PHz", "ns", "us", "ms", "s", "min", "h",
      "Vertex", "Pixel", "Triangle", "mW", "W", "kW", "J", "V", "A", "C", "F", "K", "%",
      "Primitive", "Fragment", "Instruction"};
  /* clang-format on */
  return unit < TSP_COUNT_OF(names) ? names[unit] : "Unknown";
}

/* Such as Pixel:Vertex/ms. */
static tsp_strid read_unit(tsp_probe *probe, const tsp_message *spec) {
  enum { ABOVE = 7, BELOW = 8 };
  if (!tsp_has(spec, ABOVE) && !tsp_has(spec, BELOW)) return 0;
  tsp_buffer *text = &probe->text;
  text->size = 0;
  uint64_t unit = 0;
  for (tsp_numbers all = tsp_get_numbers(spec, ABOVE, TSP_WIRE_VARINT);
       tsp_next_number(&all, &unit);)
    tsp_buffer_printf(text, "%s%s", text->size ? ":" : "", unit_name(unit));
  size_t above = text->size;
  for (tsp_numbers all = tsp_get_numbers(spec, BELOW, TSP_WIRE_VARINT);
       tsp_next_number(&all, &unit);)
    if (unit) tsp_buffer_printf(text, "%c%s", text->size > above ? ':' : '/', unit_name(unit));
  return tsp_intern(&probe->scribe->strings, tsp_buffer_str(text));
}

static tsp_row track_of(tsp_probe *probe, uint32_t gpu, const tsp_message *spec) {
  static const tsp_track_kind kind = {"gpu_counter", true, "{2}",
                                      .dimensions = {{"ugpu"}, {"gpu"}, {"name", TSP_ARG_STRING}}};
  int64_t dimensions[] = {tsp_ugpu_of(probe->trackers, gpu), gpu,
                          tsp_probe_string(probe, spec, NAME)};
  bool is_new = false;
  tsp_row id = tsp_probe_track(probe, &kind, dimensions, &is_new);
  if (!is_new) return id;
  tsp_track *track = tsp_track_at(&probe->trackers->tracks, id);
  track->unit = read_unit(probe, spec);
  tsp_probe_arg(probe, "description", TSP_ARG_STRING, tsp_probe_string(probe, spec, DESCRIPTION));
  tsp_probe_keep_args(probe, &track->args);
  return id;
}

/* The two ids as one value of a map. */
static uint64_t read_labels(tsp_probe *probe, const tsp_message *group) {
  uint64_t name = tsp_probe_string(probe, group, NAME);
  return name << 32 | tsp_probe_string(probe, group, DESCRIPTION);
}

static void join_group(tsp_probe *probe, tsp_row track, uint64_t group, uint64_t labels) {
  tsp_builder *table = &probe->trackers->draft.tables[TSP_TABLE_gpu_counter_group];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_gpu_counter_group_group_id, (int32_t)group);
  tsp_builder_set(table, row, TSP_COL_gpu_counter_group_track_id, track);
  tsp_builder_set_string(table, row, TSP_COL_gpu_counter_group_name, (tsp_strid)(labels >> 32));
  tsp_builder_set_string(table, row, TSP_COL_gpu_counter_group_description, (tsp_strid)labels);
}

/* False if the spec lacks an id or a name, or its id is taken. */
static bool add_counter(gpu_counters *self, uint32_t scope, uint32_t gpu, const tsp_message *spec) {
  enum { MEMBER_OF = 10, DIRECTION = 11, FORWARD = 2, UNCLASSIFIED = 0 };
  uint64_t id = tsp_get_uint(spec, ID);
  if (!tsp_has(spec, ID) || !tsp_has(spec, NAME) || tsp_map_get(&self->counters, scope, id))
    return false;
  gpu_counter *counter = TSP_NEW(self->counters.memory, gpu_counter);
  *counter = (gpu_counter){track_of(&self->probe, gpu, spec),
                           tsp_get_uint(spec, DIRECTION) == FORWARD, self->descriptor_count};
  tsp_map_set_pointer(&self->counters, scope, id, counter);
  if (!tsp_has(spec, MEMBER_OF)) join_group(&self->probe, counter->track, UNCLASSIFIED, 0);
  tsp_numbers groups = tsp_get_numbers(spec, MEMBER_OF, TSP_WIRE_VARINT);
  for (uint64_t group = 0; tsp_next_number(&groups, &group);)
    join_group(&self->probe, counter->track, group, tsp_map_get(&self->labels, group, 0));
  return true;
}

static void add_members(gpu_counters *self, uint32_t scope, const tsp_message *group) {
  enum { MEMBERS = 4 };
  uint64_t labels = read_labels(&self->probe, group);
  tsp_numbers members = tsp_get_numbers(group, MEMBERS, TSP_WIRE_VARINT);
  for (uint64_t id = 0; tsp_next_number(&members, &id);) {
    const gpu_counter *counter = tsp_map_get_pointer(&self->counters, scope, id);
    if (counter && counter->descriptor == self->descriptor_count)
      join_group(&self->probe, counter->track, tsp_get_uint(group, ID), labels);
  }
}

/* Returns the scope of its counters. */
static uint32_t add_descriptor(gpu_counters *self, const tsp_packet *packet,
                               const tsp_message *holder, bool interned) {
  enum { INTERNED_CONTENT = 2 };
  self->descriptor_count++;
  uint32_t scope = interned ? self->descriptor_count : SHARED_SCOPE;
  tsp_message descriptor, entry;
  tsp_get_message(holder, interned ? INTERNED_CONTENT : DESCRIPTOR, &descriptor);
  TSP_EACH_MESSAGE(entry, &descriptor, GROUPS) {
    uint64_t group = tsp_get_uint(&entry, ID);
    if (tsp_has(&entry, ID) && !tsp_map_get(&self->labels, group, 0))
      tsp_map_set(&self->labels, group, 0, read_labels(&self->probe, &entry));
  }
  TSP_EACH_MESSAGE(entry, &descriptor, SPECS) {
    if (!add_counter(self, scope, (uint32_t)tsp_get_uint(holder, GPU), &entry))
      tsp_packet_problem(packet, &tsp_stat_gpu_counters_invalid_spec);
  }
  TSP_EACH_MESSAGE(entry, &descriptor, GROUPS) {
    if (tsp_has(&entry, ID)) add_members(self, scope, &entry);
  }
  tsp_map_clear(&self->labels);
  return scope;
}

static void add_value(gpu_counters *self, int64_t ts, const gpu_counter *counter, double value) {
  tsp_draft *draft = &self->probe.trackers->draft;
  uint64_t last = tsp_map_get(&self->last_rows, counter->track, 0);
  if (last && !counter->looks_forward)
    tsp_builder_set(&draft->tables[TSP_TABLE_counter], (tsp_row)(last - 1), TSP_COL_counter_value,
                    tsp_real_cell(value));
  tsp_row row =
      tsp_draft_add_counter(draft, ts, counter->track, counter->looks_forward ? value : 0);
  tsp_map_set(&self->last_rows, counter->track, 0, (uint64_t)row + 1);
}

/* The payload is the scope, and then the packet's content. */
static void handle_samples(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  enum { INTEGER = 2, REAL = 3 };
  gpu_counters *self = module;
  uint32_t scope = 0;
  memcpy(&scope, payload, sizeof scope);
  tsp_fields all = {payload + sizeof scope, payload + size};
  for (tsp_message sample; tsp_next_message(&all, SAMPLES, &sample);) {
    bool is_integer = tsp_has(&sample, INTEGER);
    if (!tsp_has(&sample, ID) || !(is_integer || tsp_has(&sample, REAL))) continue;
    const gpu_counter *counter =
        tsp_map_get_pointer(&self->counters, scope, tsp_get_uint(&sample, ID));
    if (counter)
      add_value(self, ts, counter,
                is_integer ? (double)tsp_get_int(&sample, INTEGER) : tsp_get_double(&sample, REAL));
    else if (scope != SHARED_SCOPE)
      tsp_probe_problem(&self->probe, &tsp_stat_gpu_counters_invalid_spec, ts);
  }
}

/* False if the packet names a descriptor that was never interned. */
static bool find_scope(gpu_counters *self, const tsp_packet *packet, const tsp_message *content,
                       uint32_t *scope) {
  if (!tsp_has(content, DESCRIPTOR_IID)) {
    if (tsp_has(content, DESCRIPTOR)) add_descriptor(self, packet, content, false);
    return true;
  }
  tsp_interned_entry *entry =
      tsp_packet_entry(packet, INTERNED_DESCRIPTOR, tsp_get_uint(content, DESCRIPTOR_IID));
  if (!entry) return false;
  if (!entry->derived) {
    tsp_message holder;
    tsp_message_read(&holder, tsp_sequence_message(packet->sequence, entry));
    entry->derived = add_descriptor(self, packet, &holder, true);
  }
  *scope = entry->derived;
  return true;
}

static void read_counters(void *module, const tsp_packet *packet) {
  gpu_counters *self = module;
  tsp_message content;
  tsp_message_read(&content, packet->content);
  uint32_t scope = SHARED_SCOPE;
  if (!find_scope(self, packet, &content, &scope)) {
    tsp_packet_problem(packet, &tsp_stat_gpu_counters_invalid_spec);
  } else if (tsp_has(&content, SAMPLES) && !packet->has_ts) {
    tsp_packet_problem(packet, &tsp_stat_gpu_counters_missing_timestamp);
  } else if (tsp_has(&content, SAMPLES)) {
    tsp_buffer *payload = tsp_event_start(&packet->chunk->events, self->probe.kind, packet->ts, 0);
    tsp_buffer_append(payload, (tsp_str){(const char *)&scope, sizeof scope});
    tsp_buffer_append(payload, packet->content);
  }
}

static void *open_gpu_counters(tsp_proto *proto) {
  gpu_counters *self = TSP_PROBE_OPEN(proto, gpu_counters, NULL);
  self->probe.kind = tsp_sorter_add_handler(proto->import->sorter, handle_samples, self);
  self->counters.memory = self->last_rows.memory = self->labels.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_GPU_COUNTERS, .read = read_counters}, {0}};

const tsp_proto_module tsp_gpu_counter_module = {claims, tsp_gpu_counter_stats, open_gpu_counters};
