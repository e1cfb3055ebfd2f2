/* system_stats.c: the module for the counters of the whole system that are polled from /proc and
 * /sys. Each field of the packet is a line of `sources`, which names the shape of its samples. */
#include "core/import/proto/probe.h"
#include "core/import/proto/system/kernel_keys.h"
#include "core/kernel/machine.h"

#define SYSTEM_STATS(X)                                                               \
  X(meminfo_unknown_keys, ERROR, ANALYSIS, "Meminfo counters of an unknown kind")     \
  X(vmstat_unknown_keys, ERROR, ANALYSIS, "Vmstat counters of an unknown kind")       \
  X(psi_unknown_resource, ERROR, ANALYSIS, "Pressure samples of an unknown resource") \
  X(invalid_cpu_times, ERROR, ANALYSIS, "CPU times that name no CPU")
TSP_DEFINE_STATS(tsp_system_stats_stats, SYSTEM_STATS)

enum { PACKET_SYSTEM_STATS = 7, KIB = 1024, KEY = 1, VALUE = 2, DISK_FIELDS = 10 };

typedef struct system_stats {
  tsp_probe probe;
  int64_t ts;    /* Of the current packet. */
  tsp_map disks; /* From a name to the DISK_FIELDS totals that it last had. */
} system_stats;

typedef struct source {
  uint32_t field;
  /* One of these is set: for the packet, or for each message in its field. */
  void (*read_packet)(system_stats *self, const struct source *from, const tsp_message *packet);
  void (*read_entry)(system_stats *self, const struct source *from, const tsp_message *entry);
  const tsp_track_kind *kind;
  uint32_t key_field; /* KEY unless stated. */
  bool in_kib;
  const char *(*key_name)(uint64_t key); /* For a key that is an enum. */
  const tsp_stat *bad_key;
} source;

static void count(system_stats *self, const source *from, const int64_t *dimensions,
                  uint64_t value) {
  tsp_probe_count(&self->probe, self->ts, from->kind, dimensions,
                  (double)value * (from->in_kib ? KIB : 1));
}

static void read_total(system_stats *self, const source *from, const tsp_message *packet) {
  if (tsp_has(packet, from->field)) count(self, from, NULL, tsp_get_uint(packet, from->field));
}

static void read_for_each_cpu(system_stats *self, const source *from, const tsp_message *packet) {
  tsp_numbers all = tsp_get_numbers(packet, from->field, TSP_WIRE_VARINT);
  int64_t cpu = 0;
  for (uint64_t value = 0; tsp_next_number(&all, &value); cpu++) count(self, from, &cpu, value);
}

static void read_for_first_gpu(system_stats *self, const source *from, const tsp_message *packet) {
  tsp_numbers all = tsp_get_numbers(packet, from->field, TSP_WIRE_VARINT);
  for (uint64_t value = 0; tsp_next_number(&all, &value);)
    count(self, from, (int64_t[]){tsp_ugpu_of(self->probe.trackers, 0), 0}, value);
}

/* A key, which is the track's one dimension, and a value. */
static void read_pair(system_stats *self, const source *from, const tsp_message *entry) {
  uint32_t field = from->key_field ? from->key_field : KEY;
  int64_t key = (uint32_t)tsp_get_uint(entry, field);
  if (from->key_name) {
    const char *name = from->key_name((uint64_t)key);
    if (!name) {
      tsp_probe_problem(&self->probe, from->bad_key, self->ts);
      return;
    }
    key = tsp_probe_word(&self->probe, name);
  } else if (from->kind->dimensions[0].type == TSP_ARG_STRING) {
    key = tsp_probe_string(&self->probe, entry, field);
  }
  count(self, from, &key, tsp_get_uint(entry, VALUE));
}

static void read_cpu_times(system_stats *self, const source *from, const tsp_message *entry) {
  static const char *const modes[] = {"user_ns",    "user_nice_ns", "system_mode_ns", "idle_ns",
                                      "io_wait_ns", "irq_ns",       "softirq_ns",     "steal_ns"};
  if (!tsp_has(entry, KEY)) {
    tsp_probe_problem(&self->probe, from->bad_key, self->ts);
    return;
  }
  uint32_t cpu = (uint32_t)tsp_get_uint(entry, KEY);
  for (uint32_t i = 0; i < TSP_COUNT_OF(modes); i++)
    count(self, from, (int64_t[]){cpu, tsp_probe_word(&self->probe, modes[i])},
          tsp_get_uint(entry, VALUE + i));
}

static void read_idle_times(system_stats *self, const source *from, const tsp_message *entry) {
  uint32_t cpu = (uint32_t)tsp_get_uint(entry, KEY);
  tsp_message state;
  TSP_EACH_MESSAGE(state, entry, VALUE) {
    count(self, from, (int64_t[]){cpu, tsp_probe_string(&self->probe, &state, KEY)},
          tsp_get_uint(&state, VALUE));
  }
}

/* The counts are of free blocks of 1, 2, 4... pages. */
static void read_free_blocks(system_stats *self, const source *from, const tsp_message *entry) {
  enum { NODE = 1, ZONE = 2, COUNTS = 3 };
  tsp_probe *probe = &self->probe;
  int64_t dimensions[3] = {tsp_probe_string(probe, entry, NODE),
                           tsp_probe_string(probe, entry, ZONE)};
  uint64_t size = tsp_machine_of(probe->trackers)->page_size;
  tsp_numbers counts = tsp_get_numbers(entry, COUNTS, TSP_WIRE_VARINT);
  for (uint64_t blocks = 0; tsp_next_number(&counts, &blocks); size *= 2) {
    dimensions[2] = (int64_t)(size / KIB);
    count(self, from, dimensions, blocks);
  }
}

static void read_slab(system_stats *self, const source *from, const tsp_message *entry) {
  enum { PAGES = 2, SLABS = 3 };
  tsp_probe *probe = &self->probe;
  tsp_row track =
      tsp_probe_track(probe, from->kind, (int64_t[]){tsp_probe_string(probe, entry, KEY)}, NULL);
  int64_t pages = tsp_get_int(entry, PAGES), slabs = tsp_get_int(entry, SLABS);
  tsp_probe_arg(probe, "pages_per_slab", TSP_ARG_UINT, pages);
  tsp_probe_arg(probe, "num_slabs", TSP_ARG_UINT, slabs);
  tsp_probe_count_with_args(
      probe, self->ts, track,
      (double)pages * (double)slabs * tsp_machine_of(probe->trackers)->page_size);
}

/* A disk's counters are how much its totals have grown since the sample before. */
static const struct disk_counter {
  const char *name, *unit;
  uint32_t field, per_unit;
  uint32_t ms_field; /* For a rate: the time that was spent. */
} disk_counters[] = {
    {"read_amount", "MB", 2, 2048, 0},    {"read_throughput", "MB/s", 2, 2048, 3},
    {"write_amount", "MB", 4, 2048, 0},   {"write_throughput", "MB/s", 4, 2048, 5},
    {"discard_amount", "MB", 6, 2048, 0}, {"discard_throughput", "MB/s", 6, 2048, 7},
    {"flush_amount", "count", 8, 1, 0},   {"flush_time", "ms", 9, 1, 0},
};

static double disk_value(const struct disk_counter *counter, const tsp_message *entry,
                         const uint64_t *before) {
  int64_t growth = (int64_t)(tsp_get_uint(entry, counter->field) - before[counter->field]);
  double amount = (double)growth / counter->per_unit;
  if (!counter->ms_field) return amount;
  int64_t ms = (int64_t)(tsp_get_uint(entry, counter->ms_field) - before[counter->ms_field]);
  return ms ? amount * 1000 / (double)ms : 0;
}

static void read_disk(system_stats *self, const source *from, const tsp_message *entry) {
  tsp_probe *probe = &self->probe;
  tsp_strid disk = tsp_probe_string(probe, entry, KEY);
  uint64_t *totals = tsp_map_get_pointer(&self->disks, disk, 0);
  for (size_t i = 0; totals && i < TSP_COUNT_OF(disk_counters); i++) {
    const struct disk_counter *counter = &disk_counters[i];
    tsp_row track = tsp_probe_track(probe, from->kind,
                                    (int64_t[]){disk, tsp_probe_word(probe, counter->name)}, NULL);
    tsp_track_at(&probe->trackers->tracks, track)->unit = tsp_probe_word(probe, counter->unit);
    tsp_draft_add_counter(&probe->trackers->draft, self->ts, track,
                          disk_value(counter, entry, totals));
  }
  if (!totals) {
    totals = tsp_alloc(self->disks.memory, DISK_FIELDS * sizeof *totals);
    tsp_map_set_pointer(&self->disks, disk, 0, totals);
  }
  for (uint32_t field = VALUE; field < DISK_FIELDS; field++)
    totals[field] = tsp_get_uint(entry, field);
}

static const char *pressure_key(uint64_t number) {
  static const char *const keys[] = {
      "resource.unspecified", "cpu.some", "cpu.full", "io.some", "io.full", "mem.some", "mem.full"};
  return number < TSP_COUNT_OF(keys) ? keys[number] : NULL;
}

#define KIND(type, name, unit, ...) \
  .kind = (&(const tsp_track_kind){type, true, name, unit, {__VA_ARGS__}})
#define TEXT(name) \
  { name, TSP_ARG_STRING }
#define NUMBER(name) \
  { name, TSP_ARG_INT }

static const source sources[] = {
    {1, .read_entry = read_pair, KIND("meminfo", "{0}", "bytes", TEXT("meminfo_key")),
     .in_kib = true, .key_name = tsp_meminfo_key, .bad_key = &tsp_stat_meminfo_unknown_keys},
    {10, .read_entry = read_pair, .kind = &tsp_clock_frequency_track},
    {11, read_for_each_cpu, .kind = &tsp_cpu_frequency_track},
    {2, .read_entry = read_pair, KIND("vmstat", "{0}", NULL, TEXT("vmstat_key")),
     .key_name = tsp_vmstat_key, .bad_key = &tsp_stat_vmstat_unknown_keys},
    {3, .read_entry = read_cpu_times,
     KIND("cpustat", "cpu.times.{1}", NULL, NUMBER("cpu"), TEXT("cpustat_key")),
     .bad_key = &tsp_stat_invalid_cpu_times},
    {6, .read_entry = read_pair, KIND("num_irq", "num_irq (id: {0})", NULL, NUMBER("irq"))},
    {8, .read_entry = read_pair, KIND("num_softirq", "num_softirq (id: {0})", NULL, NUMBER("irq"))},
    {4, read_total, KIND("num_forks", "num_forks", NULL, {0})},
    {5, read_total, KIND("num_irq_total", "num_irq_total", NULL, {0})},
    {7, read_total, KIND("num_softirq_total", "num_softirq_total", NULL, {0})},
    {12, .read_entry = read_free_blocks,
     KIND("buddyinfo", "mem.buddyinfo[{0}][{1}][{2} kB]", NULL, TEXT("buddyinfo_node"),
          TEXT("buddyinfo_zone"), NUMBER("buddyinfo_chunk_size_kb"))},
    {13, .read_entry = read_disk,
     KIND("diskstat", "diskstat.[{0}].{1}", NULL, TEXT("device_name"), TEXT("counter_name"))},
    {14, .read_entry = read_pair, KIND("psi", "psi.{0}", NULL, TEXT("psi_resource")),
     .key_name = pressure_key, .bad_key = &tsp_stat_psi_unknown_resource},
    {15, .read_entry = read_pair, KIND("thermal_temperature_sys", "{0}", "C", TEXT("thermal_zone")),
     .key_field = 3},
    {16, .read_entry = read_idle_times,
     KIND("cpu_idle_state", "cpuidle{0}.{1}", "us", NUMBER("cpu"), TEXT("state"))},
    {17, read_for_first_gpu, .kind = &tsp_gpu_frequency_track},
    {18, .read_entry = read_slab, KIND("slabinfo", "mem.slab.{0}", "bytes", TEXT("slab_name"))},
};

static void handle_stats(void *module, int64_t ts, const tsp_message *packet) {
  system_stats *self = module;
  self->ts = ts;
  tsp_message entry;
  for (const source *from = sources; from < sources + TSP_COUNT_OF(sources); from++) {
    if (from->read_packet)
      from->read_packet(self, from, packet);
    else
      TSP_EACH_MESSAGE(entry, packet, from->field) from->read_entry(self, from, &entry);
  }
}

static void *open_system_stats(tsp_proto *proto) {
  system_stats *self = TSP_PROBE_OPEN(proto, system_stats, handle_stats);
  self->disks.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_SYSTEM_STATS, .read = tsp_probe_defer}, {0}};

const tsp_proto_module tsp_system_stats_module = {claims, tsp_system_stats_stats,
                                                  open_system_stats};
