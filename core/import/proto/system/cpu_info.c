/* cpu_info.c: the module that describes the CPUs, and sorts them into clusters by their speed. */
#include <stdlib.h>

#include "core/import/proto/probe.h"

#define CPU_INFO_STATS(X)                                            \
  X(cpu_info_empty, ERROR, ANALYSIS, "Lists of CPUs that are empty") \
  X(cpu_info_unknown_cpu_features, INFO, ANALYSIS, "CPUs with features that have no name")
TSP_DEFINE_STATS(tsp_cpu_info_stats, CPU_INFO_STATS)

enum { PACKET_CPU_INFO = 67, CPUS = 1 };
enum { PROCESSOR = 1, FREQUENCIES = 2, CAPACITY = 3, ARM_IDENTIFIER = 4, FEATURES = 5 };

typedef struct cpu_info {
  tsp_probe probe;
  TSP_ARRAY(tsp_cell) capacities, top_frequencies; /* Of the current packet's CPUs, or NULL. */
} cpu_info;

static void add_args(tsp_probe *probe, const tsp_packet *packet, const tsp_message *cpu) {
  static const char *const identifiers[] = {"arm_cpu_implementer", "arm_cpu_architecture",
                                            "arm_cpu_variant", "arm_cpu_part", "arm_cpu_revision"};
  static const char *const features[] = {"cpu_features.mte", "cpu_features.mte3"};
  tsp_message identifier;
  tsp_get_message(cpu, ARM_IDENTIFIER, &identifier);
  for (uint32_t i = 0; tsp_has(cpu, ARM_IDENTIFIER) && i < TSP_COUNT_OF(identifiers); i++)
    tsp_probe_arg(probe, identifiers[i], TSP_ARG_UINT, tsp_get_int(&identifier, i + 1));
  uint64_t bits = tsp_get_uint(cpu, FEATURES);
  for (size_t i = 0; i < TSP_COUNT_OF(features); i++)
    if (bits >> i & 1) tsp_probe_arg(probe, features[i], TSP_ARG_BOOL, true);
  if (bits) tsp_probe_arg(probe, "cpu_features.raw_bitmap", TSP_ARG_UINT, (int64_t)bits);
  if (bits >> TSP_COUNT_OF(features))
    tsp_packet_problem(packet, &tsp_stat_cpu_info_unknown_cpu_features);
}

/* Returns the highest of them. */
static tsp_cell add_frequencies(tsp_draft *draft, size_t number, const tsp_message *cpu) {
  tsp_builder *table = &draft->tables[TSP_TABLE_cpu_available_frequencies];
  tsp_numbers all = tsp_get_numbers(cpu, FREQUENCIES, TSP_WIRE_VARINT);
  tsp_cell top = TSP_NULL;
  for (uint64_t khz = 0; tsp_next_number(&all, &khz);) {
    tsp_row row = tsp_builder_add(table);
    tsp_builder_set(table, row, TSP_COL_cpu_available_frequencies_cpu, (tsp_cell)number);
    tsp_builder_set(table, row, TSP_COL_cpu_available_frequencies_freq, (uint32_t)khz);
    top = TSP_MAX(top, (tsp_cell)(uint32_t)khz);
  }
  return top;
}

static void add_cpu(cpu_info *self, const tsp_packet *packet, const tsp_message *message) {
  tsp_probe *probe = &self->probe;
  tsp_draft *draft = &probe->trackers->draft;
  size_t number = self->capacities.count;
  tsp_cpu *cpu = tsp_cpu_of(&probe->trackers->tracks, number);
  if (!cpu) return;
  if (tsp_get_bytes(message, PROCESSOR).size)
    cpu->processor = tsp_probe_string(probe, message, PROCESSOR);
  tsp_cell capacity = TSP_NULL;
  if (tsp_has(message, CAPACITY))
    capacity = cpu->capacity = (uint32_t)tsp_get_uint(message, CAPACITY);
  cpu->cluster_id = 0;
  add_args(probe, packet, message);
  tsp_probe_keep_args(probe, &cpu->args);
  *TSP_PUSH(draft->memory, &self->capacities) = capacity;
  *TSP_PUSH(draft->memory, &self->top_frequencies) = add_frequencies(draft, number, message);
}

static int compare_speeds(const void *a, const void *b) {
  tsp_cell x = *(const tsp_cell *)a, y = *(const tsp_cell *)b;
  return (x > y) - (x < y);
}

/* Numbers the clusters from the slowest up. False if any CPU's speed is unknown. */
static bool cluster_by(tsp_probe *probe, const tsp_cell *speeds, size_t count) {
  tsp_cell sorted[TSP_MOST_CPUS];
  memcpy(sorted, speeds, count * sizeof *speeds);
  qsort(sorted, count, sizeof *sorted, compare_speeds);
  if (sorted[0] == TSP_NULL) return false;
  size_t distinct = 1;
  for (size_t i = 1; i < count; i++)
    if (sorted[i] != sorted[i - 1]) sorted[distinct++] = sorted[i];
  for (size_t i = 0; i < count; i++) {
    const tsp_cell *found = bsearch(&speeds[i], sorted, distinct, sizeof *sorted, compare_speeds);
    tsp_cpu_of(&probe->trackers->tracks, i)->cluster_id = found - sorted;
  }
  return true;
}

static void read_cpus(void *module, const tsp_packet *packet) {
  cpu_info *self = module;
  self->capacities.count = self->top_frequencies.count = 0;
  tsp_message list, cpu;
  tsp_message_read(&list, packet->content);
  TSP_EACH_MESSAGE(cpu, &list, CPUS) add_cpu(self, packet, &cpu);
  size_t count = self->capacities.count;
  if (!count)
    tsp_packet_problem(packet, &tsp_stat_cpu_info_empty);
  else if (!cluster_by(&self->probe, self->capacities.items, count))
    cluster_by(&self->probe, self->top_frequencies.items, count);
}

static void *open_cpu_info(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, cpu_info, NULL);
}

static const tsp_packet_claim claims[] = {{PACKET_CPU_INFO, .read = read_cpus}, {0}};

const tsp_proto_module tsp_cpu_info_module = {claims, tsp_cpu_info_stats, open_cpu_info};
